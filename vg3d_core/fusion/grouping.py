"""Group the sensors' messages by their stamps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.fusion.voxel_map import TIME_JUMP_NS
from vg3d_core.io.image import decode_rgbd
from vg3d_core.io.messages import nanoseconds
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.scene import Cloud

# How many messages of a topic wait for their partners.
QUEUE_SIZE = 10


@dataclass(frozen=True)
class Reading:
    """What one sensor sent at one time. It is decoded only if it is not dropped."""

    topic: str
    header: Any
    decode: Callable[[], Cloud]

    @property
    def stamp_ns(self) -> int:
        return nanoseconds(self.header.stamp)


class Grouping:
    """Calls `deliver` with one Reading of each sensor, whenever they are near enough in time.

    Depth is paired with colour first, and more strictly: with one wide slop, message_filters would pair each depth
    image with the colour image before its own.

    Args:
        filters: the module message_filters, or one with its SimpleFilter and ApproximateTimeSynchronizer.
        full_name: what a message to the user calls a topic.

    Attributes:
        infos: each topic's latest CameraInfo. Some drivers send it only once.
        delivered_ns: the newest stamp of the last group, or 0.
    """

    def __init__(
        self,
        settings: FusionParameters,
        filters: Any,
        deliver: Callable[[list[Reading]], None],
        full_name: Callable[[str], str] = str,
    ) -> None:
        self.infos: dict[str, Any] = {}
        self._settings, self._filters, self._deliver, self._name = settings, filters, deliver, full_name
        self._last_stamps_ns: dict[str, int] = {}
        self.restart()

    def restart(self) -> None:
        """Forget the messages that wait for their partners."""
        settings = self._settings
        Filter, Synchronizer = self._filters.SimpleFilter, self._filters.ApproximateTimeSynchronizer
        self.delivered_ns = 0
        self._without_info: dict[str, Callable[[], None]] = {}
        self._inlets = {topic: Filter() for topic in settings.sensor_topics}
        sensors = {topic: Filter() for topic in (*settings.cloud_topics, *settings.depth_topics)}
        for topic in settings.cloud_topics:
            self._inlets[topic].registerCallback(partial(self._pass_cloud, sensors[topic], topic))
        for i, topic in enumerate(settings.depth_topics):
            images = [self._inlets[name] for name in (topic, *settings.color_topics[i : i + 1])]
            pairs = Synchronizer(images, QUEUE_SIZE, settings.image_slop_sec)
            pairs.registerCallback(partial(self._pass_images, sensors[topic], topic, settings.camera_info_topics[i]))
        Synchronizer(list(sensors.values()), QUEUE_SIZE, settings.sensor_slop_sec).registerCallback(self._pass_group)

    def receive(self, topic: str, message: Any) -> None:
        """Take a cloud or an image of one of the settings' `sensor_topics`."""
        stamp_ns = nanoseconds(message.header.stamp)
        if stamp_ns < 0:
            raise InputError(f"A message on {self._name(topic)} has a negative stamp.")
        if stamp_ns < self._last_stamps_ns.get(topic, 0) - TIME_JUMP_NS:
            # message_filters drops the oldest stamp first: after a bag loops, that would be every new message.
            self.restart()
        self._last_stamps_ns[topic] = stamp_ns
        self._inlets[topic].signalMessage(message)

    def receive_info(self, topic: str, info: Any) -> None:
        """Take a CameraInfo. The first one lets the images pass that came just before it."""
        self.infos[topic] = info
        if pass_images := self._without_info.pop(topic, None):
            pass_images()

    def _pass_cloud(self, sensor: Any, topic: str, cloud: Any) -> None:
        sensor.signalMessage(Reading(self._name(topic), cloud.header, partial(decode_pointcloud2, cloud)))

    def _pass_images(self, sensor: Any, topic: str, info_topic: str, depth: Any, color: Any = None) -> None:
        if info_topic in self.infos:
            decode = partial(decode_rgbd, depth, color, self.infos[info_topic])
            sensor.signalMessage(Reading(self._name(topic), depth.header, decode))
        else:
            self._without_info[info_topic] = partial(self._pass_images, sensor, topic, info_topic, depth, color)

    def _pass_group(self, *readings: Reading) -> None:
        stamp_ns = max(reading.stamp_ns for reading in readings)
        if stamp_ns >= self.delivered_ns:
            self.delivered_ns = stamp_ns
            self._deliver(list(readings))
