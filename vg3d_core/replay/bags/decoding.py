"""Turn serialised messages into objects with the attributes of ROS 2's."""

from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from vg3d_core.errors import InputError
from vg3d_core.replay.bags.decompressing import ZSTD_MAGIC, readable_part
from vg3d_core.replay.bags.records import Record, Topic

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

# Humble's SQLite bags hold no definitions. These are the types outside ROS's core that the nodes read.
_DEFINITIONS = {
    **dict.fromkeys(TF_TYPES, "geometry_msgs/TransformStamped[] transforms"),
    "audio_common_msgs/msg/AudioData": "uint8[] data",
    "audio_common_msgs/msg/AudioDataStamped": "std_msgs/Header header\nAudioData audio",
    "audio_common_msgs/msg/AudioInfo": (
        "uint8 channels\nuint32 sample_rate\nstring sample_format\nuint32 bitrate\nstring coding_format"
    ),
    "vg3d_msgs/msg/CameraView": (
        "std_msgs/Header header\ngeometry_msgs/Pose pose\nfloat64[9] k\nsensor_msgs/Image image"
    ),
    "vg3d_msgs/msg/CameraViews": "std_msgs/Header header\nCameraView[] views",
}


@cache
def standard_types(encoding: str = "cdr") -> Typestore:
    """The layouts of these types are the same from Humble to Jazzy."""
    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_JAZZY)
    for name, definition in _DEFINITIONS.items():
        store.register(get_types_from_msg(definition, name))
    return store


def is_known(topic: Topic) -> bool:
    """Whether its type is one of ROS's own, or one that the nodes read or write."""
    package = topic.type.partition("/")[0]
    is_ours = package in ("vg3d_msgs", "audio_common_msgs")
    return is_ours or topic.type in standard_types("ros1" if topic.encoding == "ros1" else "cdr").types


def check_readable(topic: Topic) -> None:
    """Raise an InputError if the topic's messages cannot be decoded."""
    _types_for(topic, topic.definition)


def decode(record: Record) -> Any:
    """Arrays are views of the record's data, so a large message costs no more than a small one."""
    topic, store = record.topic, _types_for(record.topic, record.topic.definition)
    try:
        if topic.encoding == "cdr":
            return store.deserialize_cdr(_plain(record), topic.type)
        if topic.type == _CAMERA_INFO:  # ROS 1 spells its matrices in capitals
            return standard_types().deserialize_cdr(to_cdr(record), topic.type)
        return store.deserialize_ros1(record.data, topic.type)
    except (SerdeError, AssertionError, IndexError) as error:
        raise _damaged(topic) from error


def to_cdr(record: Record) -> bytes:
    """The message as ROS 2 sends it."""
    if record.topic.encoding == "cdr":
        return bytes(_plain(record))
    try:
        return bytes(standard_types().ros1_to_cdr(record.data, record.topic.type))
    except (SerdeError, AssertionError) as error:
        raise _damaged(record.topic) from error


def _damaged(topic: Topic) -> InputError:
    return InputError(f"A message on {topic.name} is damaged: it is not a whole {topic.type}.")


def _plain(record: Record) -> memoryview:
    """rosbag2 can compress each message on its own."""
    is_compressed = record.data[:4] == ZSTD_MAGIC
    return memoryview(readable_part(record.data, "zstd")[0] if is_compressed else record.data)


@cache
def _types_for(topic: Topic, definition: str) -> Typestore:
    if topic.encoding not in ("cdr", "ros1"):
        raise InputError(f"The messages on {topic.name} are encoded as {topic.encoding}, not as ROS messages.")
    standard = standard_types(topic.encoding)
    # Two packages are called audio_common_msgs, so for their types the bag's own definition counts.
    if topic.type in standard.types and not (definition and topic.type.startswith("audio_common_msgs/")):
        return standard
    store = get_typestore(Stores.EMPTY)
    try:
        store.register(get_types_from_msg(definition, topic.type) if definition else {})
        store.get_msgdef(topic.type)
    except (TypesysError, KeyError) as error:
        raise InputError(
            f"The topic {topic.name} has the unknown message type {topic.type}, and the bag holds no usable "
            "definition of it. Record it as MCAP, which keeps the definitions."
        ) from error
    return store
