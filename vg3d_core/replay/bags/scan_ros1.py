"""Read a ROS 1 bag from its start, without the index that only a clean end gives it."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from vg3d_core.replay.bags.decompressing import readable_part
from vg3d_core.replay.bags.records import CutOff, Record, Topic, written_length

MAGIC = b"#ROSBAG V2.0\n"
# A chunk is 768 kB and one message. This bounds the reading of one whose size was never written.
_MAX_OPEN_CHUNK_BYTES = 1 << 28


def scan_ros1(path: Path) -> Iterator[Record]:
    """Raises CutOff after the last whole message, if the index does not follow it."""
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        try:
            for kind, header, body in _records(file, written_length(file)):
                if kind == RecordType.CHUNK_INFO:
                    return
                if kind == RecordType.MSGDATA:
                    yield Record(topics[header.get_uint32("conn")], header.get_time("time"), body)
                elif kind == RecordType.CONNECTION:
                    about = Header.read(BytesIO(len(body).to_bytes(4, "little") + body))
                    type_name, definition = about.get_string("type"), about.get_string("message_definition")
                    topic = Topic(header.get_string("topic"), normalize_msgtype(type_name), "ros1", definition)
                    topics[header.get_uint32("conn")] = topic
        except (ReaderError, KeyError, UnicodeError) as error:
            raise CutOff("a record is damaged or unfinished") from error
    raise CutOff("it has no index")


def _records(stream: BinaryIO, end: int) -> Iterator[tuple[int, Header, bytes]]:
    """Each record's kind, header and body, with the chunks opened."""
    while stream.tell() < end:
        header = Header.read(stream)
        kind, length = header.get_uint8("op"), read_uint32(stream)
        if kind == RecordType.CHUNK:
            # The recorder fills in a chunk's size when it closes the chunk.
            data = stream.read(min(length or _MAX_OPEN_CHUNK_BYTES, max(end - stream.tell(), 0)))
            content, fault = readable_part(data, header.get_string("compression"))
            yield from _records(BytesIO(content), len(content))
            if fault:
                raise fault
        elif length > end - stream.tell():
            raise CutOff("it ends inside a message")
        else:
            yield kind, header, stream.read(length)
