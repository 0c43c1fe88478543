"""Find the topics that the nodes would read in a bag, or list them where there is a choice."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from vg3d_core.errors import InputError
from vg3d_core.io.image import DEPTH_ENCODINGS
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import TF_TYPES, check_readable, is_known
from vg3d_core.replay.bags.records import absolute
from vg3d_core.replay.settings import SENSOR_PARAMETERS, Settings
from vg3d_core.speech import AUDIO_TYPES

CLOUD_TYPES = ("sensor_msgs/msg/PointCloud2",)
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPES = ("sensor_msgs/msg/CameraInfo",)
TEXT_TYPES = ("std_msgs/msg/String",)
_SENSOR_TYPES = dict(zip(SENSOR_PARAMETERS, (CLOUD_TYPES, IMAGE_TYPES, IMAGE_TYPES, INFO_TYPES), strict=True))
_OUTPUTS = re.compile(r"/(grounding/\w+|robot_description\w*)$")
_NOT_DEPTH = re.compile(r"[/_](ir|infra\w*|confidence\w*|disparity|mask\w*|label\w*)(/|_|$)")


@dataclass(frozen=True)
class Sensors:
    """The topics behind the scenes.

    Attributes:
        fusion: the parameters, with the sensors' topics as the bag names them.
        is_fused: False if the one cloud topic goes straight to perception.
        views: the camera views that belong to that topic, if a fusion node's output was recorded.
    """

    fusion: FusionParameters
    is_fused: bool
    views: str = ""
    tf: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [*self.fusion.sensor_topics, *self.fusion.camera_info_topics, *filter(None, [self.views]), *self.tf]


def find_sensors(bag: Bag, settings: Settings) -> Sensors:
    given = {
        name: tuple(named(bag, topic, _SENSOR_TYPES[name]) for topic in settings.sensors.get(name, ()))
        for name in SENSOR_PARAMETERS
    }
    clouds, depths, colors, infos = given.values()
    cameras, notes = _Cameras(bag), []
    if unknown := [f"{topic.name} ({topic.type})" for topic in bag.topics.values() if not is_known(topic)]:
        more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
        notes.append(f"Topics of unknown message types are passed over: {', '.join(unknown[:5])}{more}.")
    if not clouds and not depths:
        found = [] if colors or infos else _cloud_topics(bag)
        clouds = (_only(bag, found, "cloud", "--cloud-topic, or fuse several by repeating it"),) if found else ()
        depths = () if clouds else (cameras.only_depth(colors),)
        if clouds and cameras.depths:
            notes.append(f"Using {clouds[0]}. With --depth-topic, these could be used: {', '.join(cameras.depths)}.")
    infos = infos or tuple(map(cameras.info_of, depths))
    # A parameter file that names no colour means none.
    if depths and "color_topics" not in settings.sensors:
        colors = tuple(map(cameras.color_of, depths))
        if not all(colors):
            notes.append(
                f"No colour image has the frame of {depths[colors.index('')]}, so the points have no colour. "
                "Record depth that is registered (aligned) to the colour image."
            )
            colors = ()

    needs_fusion = bool(depths) or len(clouds) > 1
    if needs_fusion and settings.wants_fusion is False:
        raise InputError("Depth images and several cloud topics need fusion: leave out --no-fusion.")
    is_fused = needs_fusion or bool(settings.wants_fusion)
    fusion = replace(
        settings.fusion, cloud_topics=clouds, depth_topics=depths, color_topics=colors, camera_info_topics=infos
    )
    first = fusion.sensor_topics[0]
    views = re.sub("fused_points$", "fused_views", first)
    has_views = not is_fused and views in of_type(bag, ["vg3d_msgs/msg/CameraViews"])
    return Sensors(fusion, is_fused, views if has_views else "", _tf_topics(bag, first), notes)


def find_commands(bag: Bag, settings: Settings, needed: bool = True) -> str:
    """The topic of the sentences, if any. `command` comes first: it holds what the speech node heard too."""
    if settings.command_topic:
        return named(bag, settings.command_topic, TEXT_TYPES)
    if settings.speech.audio_topic:
        return named(bag, settings.speech.audio_topic, AUDIO_TYPES)
    texts = [name for name in of_type(bag, TEXT_TYPES) if not _OUTPUTS.search(name)]
    sounds = [n for n in of_type(bag, AUDIO_TYPES) if re.search("audio|mic|sound", n + bag.topics[n].type.lower())]
    found = _prefer(texts + sounds, lambda name: name.endswith("/command") and name in texts)
    if not found and not needed:
        return ""
    if not found:
        raise InputError(
            f"The bag {bag.recording.path} holds no sentences: it has no String or audio topic. Give them with "
            "--queries FILE."
        )
    return named(bag, _only(bag, found, "command", "--command-topic or --audio-topic, or use --queries"), None)


def with_audio_info(bag: Bag, audio_topic: str) -> list[str]:
    """The topic, and the one beside it that tells its format, if there is one."""
    info = f"{audio_topic.rpartition('/')[0]}/audio_info"
    return [audio_topic, info] if info in bag.topics else [audio_topic]


def of_type(bag: Bag, types: Collection[str]) -> list[str]:
    return [name for name, topic in bag.topics.items() if topic.type in types]


def named(bag: Bag, name: str, types: Sequence[str] | None) -> str:
    """The bag's name for a topic that must have one of these types. A relative name may lie in a namespace."""
    found = [other for other in bag.topics if other.endswith(absolute(name)) and not name.startswith("/")]
    found = [absolute(name)] if absolute(name) in bag.topics else found
    if len(found) != 1:
        raise InputError(f"The bag {bag.recording.path} has no messages on {name}. It has:{bag.listing()}")
    topic = bag.topics[found[0]]
    if types and topic.type not in types:
        raise InputError(
            f"The topic {topic.name} has the message type {topic.type}, which is unknown for this use. "
            f"It must be {' or '.join(types)}."
        )
    check_readable(topic)
    return topic.name


def _cloud_topics(bag: Bag) -> list[str]:
    """A fusion node's output is the last resort: its inputs let the map's settings be tried too."""
    names = [name for name in of_type(bag, CLOUD_TYPES) if not _OUTPUTS.search(name)]
    return [named(bag, name, None) for name in _prefer(names, lambda name: not name.endswith("/fused_points"))]


def _tf_topics(bag: Bag, sensor: str) -> tuple[str, ...]:
    """Those at the root, or else those in the sensor's namespace."""
    names = [name for name in of_type(bag, TF_TYPES) if name.endswith(("/tf", "/tf_static"))]
    own = [name for name in names if sensor.startswith(name.rpartition("/")[0] + "/")]
    return tuple(own or names)


class _Cameras:
    """Tells the image topics apart by their first messages."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag

    @cached_property
    def depths(self) -> list[str]:
        return [name for name in of_type(self._bag, IMAGE_TYPES) if self._is_depth(name)]

    def only_depth(self, colors: Sequence[str]) -> str:
        if not self.depths:
            raise InputError(
                f"The bag {self._bag.recording.path} has no point cloud topic (sensor_msgs/msg/PointCloud2) and no "
                f"depth image topic. It has:{self._bag.listing()}"
            )
        registered = _prefer(self.depths, lambda name: bool(self._in_frame_of(name, colors or self._colors())))
        return _only(self._bag, self._plainest(registered), "depth", "--depth-topic, or fuse several by repeating it")

    def color_of(self, depth: str) -> str:
        found = self._in_frame_of(depth, self._colors())
        found = _prefer(found, lambda name: not re.search("mono|8UC1", self._encoding(name)))
        return _only(self._bag, self._plainest(found), "colour", "--color-topic") if found else ""

    def info_of(self, depth: str) -> str:
        infos = of_type(self._bag, INFO_TYPES)
        found = self._in_frame_of(depth, infos) or [name for name in infos if not self._frame(name)]
        if not found:
            raise InputError(
                f"The bag has no CameraInfo in the frame '{self._frame(depth)}' of {depth}, so its depth cannot be "
                f"turned into points. It has:{self._bag.listing()}"
            )
        shared = {name: len(os.path.commonpath([name, depth])) for name in found}
        nearest = [name for name in found if shared[name] == max(shared.values())]
        return _only(self._bag, nearest, "CameraInfo", "--camera-info-topic")

    def _colors(self) -> list[str]:
        images = of_type(self._bag, IMAGE_TYPES)
        return [name for name in images if name not in self.depths and not _NOT_DEPTH.search(name)]

    def _plainest(self, names: list[str]) -> list[str]:
        """Of the forms in which a camera publishes one image, the rectified and uncompressed one."""
        names = [name for name in names if name.rpartition("/")[0] not in names]
        return _prefer(names, lambda name: "rect" in name) if len(set(map(self._frame, names))) == 1 else names

    def _in_frame_of(self, depth: str, names: Sequence[str]) -> list[str]:
        return [name for name in names if self._frame(name) == self._frame(depth)]

    def _is_depth(self, name: str) -> bool:
        encoding = self._encoding(name)
        is_named_so = "depth" in name.lower() and encoding in ("mono16", "png")
        return (is_named_so or encoding in DEPTH_ENCODINGS.keys() - {"mono16"}) and not _NOT_DEPTH.search(name)

    def _encoding(self, name: str) -> str:
        return self._first[name][0]

    def _frame(self, name: str) -> str:
        return self._first[name][1]

    @cached_property
    def _first(self) -> dict[str, tuple[str, str]]:
        """The encoding and the frame of each image and CameraInfo topic."""
        first = {}
        for name in of_type(self._bag, IMAGE_TYPES + INFO_TYPES):
            message = self._bag.first_message(self._bag.topics[name])
            encoding = getattr(message, "encoding", None) or getattr(message, "format", "")
            first[name] = encoding.partition(";")[0].strip(), message.header.frame_id.lstrip("/") if message else ""
        return first


def _prefer(names: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return [name for name in names if is_better(name)] or names


def _only(bag: Bag, names: Sequence[str], kind: str, option: str) -> str:
    if len(names) > 1:
        raise InputError(
            f"The bag {bag.recording.path} has several {kind} topics. Choose one with {option}:{bag.listing(names)}"
        )
    return names[0]
