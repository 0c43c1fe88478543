"""Read an MCAP file from its start, without the index that only a clean end gives it."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from vg3d_core.replay.bags.decompressing import readable_part
from vg3d_core.replay.bags.records import CutOff, Record, Topic, written_length

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 3, 4, 5, 6, 15
_PREFIX = struct.Struct("<BQ")
_MESSAGE_FIELDS = struct.Struct("<HIQQ")
_CHUNK_FIELDS = struct.Struct("<QQQI")


def scan_mcap(path: Path) -> Iterator[Record]:
    """Raises CutOff after the last whole message, if the data has no proper end."""
    schemas = {0: ("", "")}
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        try:
            for kind, body in _records(file, written_length(file)):
                if kind == _DATA_END:
                    return
                if kind == _MESSAGE:
                    channel, _, time_ns, _ = _MESSAGE_FIELDS.unpack_from(body)
                    yield Record(topics[channel], time_ns, body[_MESSAGE_FIELDS.size :])
                elif kind == _SCHEMA:
                    name, encoding, text = _strings(body, 2, 3)
                    schemas[int.from_bytes(body[:2], "little")] = name, text if encoding == "ros2msg" else ""
                elif kind == _CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    name, encoding = _strings(body, 4, 2)
                    type_name, definition = schemas[schema]
                    if encoding == "ros1":
                        type_name = type_name.replace("/", "/msg/")
                    topics[channel] = Topic(name, type_name, encoding, definition)
        except (struct.error, KeyError) as error:
            raise CutOff("a record is damaged") from error
    raise CutOff("it has no proper end")


def _records(stream: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Each record's kind and body, with the chunks opened."""
    while stream.tell() < end:
        kind, length = _PREFIX.unpack(stream.read(_PREFIX.size))
        if not kind:
            raise CutOff("the rest was never written")
        body = stream.read(min(length, max(end - stream.tell(), 0)))
        if kind == _CHUNK:
            yield from _open_chunk(body, is_whole=len(body) == length)
        if len(body) < length:
            raise CutOff("it ends inside a message")
        yield kind, body


def _open_chunk(body: bytes, is_whole: bool) -> Iterator[tuple[int, bytes]]:
    *_, checksum = _CHUNK_FIELDS.unpack_from(body)
    (method,) = _strings(body, _CHUNK_FIELDS.size, 1)
    content, fault = readable_part(body[_CHUNK_FIELDS.size + 4 + len(method) + 8 :], method)
    if is_whole and checksum and zlib.crc32(content) != checksum:
        raise CutOff("a chunk fails its checksum")
    yield from _records(BytesIO(content), len(content))
    if fault:
        raise fault


def _strings(body: bytes, at: int, count: int) -> list[str]:
    strings = []
    for _ in range(count):
        (length,) = struct.unpack_from("<I", body, at)
        strings.append(body[at + 4 : at + 4 + length].decode(errors="replace"))
        at += 4 + length
    return strings
