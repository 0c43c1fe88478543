"""What every kind of bag file holds."""

from dataclasses import dataclass, field
from io import SEEK_END
from typing import BinaryIO, NamedTuple

# A whole message may well end in a few zeros.
_ZEROS_OF_A_MESSAGE = 64


@dataclass(frozen=True)
class Topic:
    """`type` has ROS 2's form, such as sensor_msgs/msg/Image. `definition` is its .msg text, if the bag has that."""

    name: str
    type: str
    encoding: str
    definition: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", absolute(self.name))


class Record(NamedTuple):
    """One serialised message, and when the recorder received it."""

    topic: Topic
    time_ns: int
    data: bytes


class CutOff(Exception):
    """The file ends, or stops making sense, before its proper end."""


def written_length(file: BinaryIO) -> int:
    """Without a run of zeros at the end: a file system can record a file's length before its content."""
    start = file.tell()
    length = end = file.seek(0, SEEK_END)
    while end:
        begin = file.seek(max(end - (1 << 20), 0))
        end = begin + len(file.read(end - begin).rstrip(b"\0"))
        if end > begin:
            break
    file.seek(start)
    return end if length - end > _ZEROS_OF_A_MESSAGE else length


def absolute(topic_name: str) -> str:
    """ROS 1 records a topic with or without its leading slash, as the user typed it."""
    return "/" + topic_name.strip("/")
