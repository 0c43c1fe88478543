"""One file of a bag: read through its index by rosbags or, where that is missing, from its start."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rosbags import rosbag1
from rosbags.interfaces import MessageDefinitionFormat
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from vg3d_core.errors import InputError
from vg3d_core.replay.bags import scan_mcap, scan_ros1, scan_sqlite
from vg3d_core.replay.bags.decompressing import PIECE_BYTES, ZSTD_MAGIC, decompressed
from vg3d_core.replay.bags.records import CutOff, Record, Topic

_FORMATS: dict[bytes, tuple[Any, Callable[[Path], Iterator[Record]]]] = {
    scan_mcap.MAGIC: (McapReader, scan_mcap.scan_mcap),
    scan_ros1.MAGIC: (rosbag1.Reader, scan_ros1.scan_ros1),
    # This reader puts the path into a URI as it is.
    scan_sqlite.MAGIC: (lambda path: Sqlite3Reader(Path(quote(bytes(path)))), scan_sqlite.scan_sqlite),
}


class BagFile:
    """Never writes to the file or beside it. Closing `resources` frees its reader and any temporary copy.

    Attributes:
        counts: the messages of each topic.
        start_ns, end_ns: the times of its first and last message.
        damage: why it cannot be read to a proper end, or None. Reading may bring it to light.
    """

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path, self._resources = path, resources
        self.counts: Counter[Topic] = Counter()
        self.start_ns = self.end_ns = 0
        self.damage: str | None = None
        self._reader: Any = None
        try:
            self._open()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        if not any(self.counts[topic] for topic in topics):
            return
        if self._reader is None:
            yield from (record for record in self._scan() if record.topic in topics)
            return
        topic_of = {connection.id: _topic_of(connection) for connection in self._reader.connections}
        wanted = [connection for connection in self._reader.connections if topic_of[connection.id] in topics]
        last_ns = self.start_ns
        try:
            for connection, last_ns, data in self._reader.messages(wanted):
                yield Record(topic_of[connection.id], last_ns, data)
        except Exception as error:  # each decompressor and database has its own
            self.damage, self.end_ns = f"it is damaged ({error})", last_ns

    def _open(self) -> None:
        self._plain = self._unpacked()
        head = _head(self._plain)
        known = [readers for magic, readers in _FORMATS.items() if head.startswith(magic)]
        if not known:
            if head.strip(b"\0") and not any(magic.startswith(head) for magic in _FORMATS):
                raise InputError(f"{self.path} is not a bag: it is neither MCAP, nor SQLite, nor a ROS 1 bag.")
            self.damage = "it is empty"
            return
        make_reader, self._scanner = known[0]
        try:
            self._read_index(make_reader(self._plain))
        except Exception:  # a broken index fails in many ways
            for record in self._scan():
                self.start_ns = min(self.start_ns, record.time_ns) if self.counts else record.time_ns
                self.end_ns = max(self.end_ns, record.time_ns)
                self.counts[record.topic] += 1

    def _read_index(self, reader: Any) -> None:
        if isinstance(reader, Sqlite3Reader) and self._plain.stat().st_size % 512:
            raise CutOff("SQLite would fill the last page with zeros")
        reader.open()
        self._resources.callback(reader.close)
        if isinstance(reader, McapReader) and not any(chunk.channel_count for chunk in reader.chunks):
            raise CutOff("it was written without an index")
        times = getattr(reader, "metadata", reader)
        counts: Counter[Topic] = Counter()
        for connection in reader.connections:
            counts[_topic_of(connection)] += connection.msgcount
        self._reader, self.counts, self.start_ns, self.end_ns = reader, counts, times.start_time, times.end_time - 1

    def _scan(self) -> Iterator[Record]:
        try:
            yield from self._scanner(self._plain)
        except CutOff as error:
            self.damage = self.damage or str(error)

    def _unpacked(self) -> Path:
        """The file itself, or a copy that is decompressed or has SQLite's write-ahead log worked in."""
        log = self.path.with_name(f"{self.path.name}-wal")
        is_compressed = _head(self.path).startswith(ZSTD_MAGIC)
        if not is_compressed and not (log.exists() and log.stat().st_size):
            return self.path
        copy = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="vg3d-"))) / "bag"
        if is_compressed:
            with self.path.open("rb") as source, copy.open("wb") as target:
                try:
                    target.writelines(decompressed(iter(partial(source.read, PIECE_BYTES), b""), "zstd"))
                except CutOff as error:
                    self.damage = str(error)
            return copy
        shutil.copyfile(self.path, copy)
        shutil.copyfile(log, f"{copy}-wal")
        self.damage = "its database was never closed"
        try:
            with closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error:
            return self.path
        return copy


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _topic_of(connection: Any) -> Topic:
    encoding = getattr(connection.ext, "serialization_format", "ros1")
    definition = connection.msgdef.data if connection.msgdef.format == MessageDefinitionFormat.MSG else ""
    return Topic(connection.topic, connection.msgtype, encoding, definition)
