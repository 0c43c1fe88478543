"""Read the messages of an SQLite bag page by page. SQLite itself loses all rows below a page that is missing."""

import math
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from vg3d_core.replay.bags.records import CutOff, Record, Topic, written_length

MAGIC = b"SQLite format 3\0"
_TABLE_LEAF = b"\x0d"
# SQLite's serial type -> the bytes of such an integer. 8 and 9 are the constants 0 and 1.
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}


def scan_sqlite(path: Path) -> Iterator[Record]:
    """For a file that SQLite refuses. Raises CutOff after the last whole message."""
    topics = _read_topics(path)
    with path.open("rb") as file:
        try:
            pages = _Pages(file, path.stat().st_size)
            for leaf in pages.leaves():
                for payload in pages.rows(leaf):
                    if (row := _as_message(payload)) and row[0] in topics:
                        yield Record(topics[row[0]], *row[1:])
        except (struct.error, IndexError) as error:
            raise CutOff("a page of its database is damaged") from error
    raise CutOff("its database lacks pages")


def _read_topics(path: Path) -> dict[int, Topic]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        try:
            database.execute("PRAGMA writable_schema = ON")  # or SQLite refuses a file that is shorter than it says
            rows = database.execute("SELECT id, name, type, serialization_format FROM topics").fetchall()
        except sqlite3.Error as error:
            raise CutOff(f"its list of topics cannot be read ({error})") from error
        try:
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
            definitions = dict(database.execute(query))
        except sqlite3.Error:
            definitions = {}
    return {key: Topic(name, kind, encoding, definitions.get(kind, "")) for key, name, kind, encoding in rows}


class _Pages:
    """By https://www.sqlite.org/fileformat.html. Pages count from 1."""

    def __init__(self, file: BinaryIO, file_bytes: int) -> None:
        self._file = file
        size, reserved = struct.unpack(">16xH2xB", file.read(21))
        self._size = 65536 if size == 1 else size
        self._usable = self._size - reserved
        self._count = min(file_bytes // self._size, math.ceil(written_length(file) / self._size))

    def leaves(self) -> list[int]:
        """The pages that hold rows, in the order of their rows. No other kind of page begins with their mark."""
        first_rows = {}
        for number in range(2, self._count + 1):
            if self._read(number, 1) == _TABLE_LEAF and (cells := _cells(page := self._read(number))):
                first_rows[number] = _varint(page, _varint(page, cells[0])[1])[0]
        return sorted(first_rows, key=first_rows.__getitem__)

    def rows(self, leaf: int) -> Iterator[bytes]:
        page = self._read(leaf)
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        for cell in _cells(page):
            length, at = _varint(page, cell)
            _, at = _varint(page, at)
            local = length if length <= most else least + (length - least) % (self._usable - 4)
            local = local if local <= most else least
            parts, link = [page[at : at + local]], page[at + local : at + local + 4]
            for _ in range(min(math.ceil((length - local) / (self._usable - 4)), self._count + 1)):
                if not 1 < (number := int.from_bytes(link, "big")) <= self._count:
                    raise CutOff("it ends inside a message")
                overflow = self._read(number)
                link = overflow[:4]
                parts.append(overflow[4:])
            yield b"".join(parts)[:length]

    def _read(self, number: int, length: int = 0) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(length or self._usable)


def _cells(leaf: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f">{int.from_bytes(leaf[3:5], 'big')}H", leaf, 8)


def _as_message(payload: bytes) -> tuple[int, int, bytes] | None:
    """The topic's id, the time and the data, if the row has the columns of the table of messages."""
    end, at = _varint(payload, 0)
    kinds = []
    while at < end:
        kind, at = _varint(payload, at)
        kinds.append(kind)
    if len(kinds) != 4 or kinds[0] or not set(kinds[1:3]) <= _INTEGER_BYTES.keys() or kinds[3] % 2:
        return None
    numbers = []
    for kind in kinds[1:3]:
        size = _INTEGER_BYTES[kind]
        numbers.append(int.from_bytes(payload[at : at + size], "big", signed=True) if size else kind - 8)
        at += size
    return numbers[0], numbers[1], payload[at:]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The value, and where the next thing begins."""
    value = 0
    while True:
        value, at = value << 7 | data[at] & 0x7F, at + 1
        if data[at - 1] < 0x80:
            return value, at
