"""Subscribe to the sensors, and group their messages by time with message_filters."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from vg3d_core import Cloud, InputError
from vg3d_core.fusion.voxel_map import TIME_JUMP_NS
from vg3d_core.io.image import decode_rgbd
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_ros.diagnostics import Diagnostics, Health
from vg3d_ros.fusion.parameters import FusionParameters
from vg3d_ros.subscription import SILENT_AFTER_SEC, MatchedSubscription

# How many messages of a topic wait for the executor, and how many for their partners.
SUBSCRIPTION_DEPTH = 2
QUEUE_SIZE = 10


@dataclass(frozen=True)
class Reading:
    """What one sensor sent at one time. It is decoded only if it is not dropped."""

    topic: str
    header: Header
    decode: Callable[[], Cloud]

    @property
    def stamp_ns(self) -> int:
        return _stamp_ns(self.header)


class Inputs:
    """Calls `deliver` with one Reading of each sensor, whenever they are near enough in time.

    Depth is paired with colour first, and more strictly: with one wide slop, message_filters would pair each depth
    image with the colour image before its own. The latest CameraInfo counts, since some drivers send it only once.
    """

    def __init__(
        self, node: Node, settings: FusionParameters, diagnostics: Diagnostics, deliver: Callable[[list[Reading]], None]
    ) -> None:
        self._node, self._settings, self._diagnostics, self._deliver = node, settings, diagnostics, deliver
        self._subscriptions: dict[str, MatchedSubscription] = {}
        self._infos: dict[str, CameraInfo] = {}
        self._heard: dict[str, tuple[int, float]] = {}  # each topic's last stamp, and when that arrived
        self._delivered_sec = time.monotonic()
        self.restart()
        for setting, message_type in (("cloud_topics", PointCloud2), ("depth_topics", Image), ("color_topics", Image)):
            for topic in getattr(settings, setting):
                if topic in self._subscriptions:
                    raise InputError(f"The topic '{topic}' is given twice, the second time in the parameter {setting}.")
                self._subscribe(setting, message_type, topic, partial(self._receive, topic))
        for topic in set(settings.camera_info_topics):
            self._subscribe("camera_info_topics", CameraInfo, topic, partial(self._infos.__setitem__, topic))
        if len(self._filters) > 1:
            diagnostics.add("synchronisation", self._health)

    def restart(self) -> None:
        """Forget the messages that wait for their partners."""
        settings = self._settings
        topics = (*settings.cloud_topics, *settings.depth_topics, *settings.color_topics)
        self._filters = {topic: SimpleFilter() for topic in topics}
        self._delivered_ns = 0
        sensors = {topic: SimpleFilter() for topic in (*settings.cloud_topics, *settings.depth_topics)}
        for topic in settings.cloud_topics:
            self._filters[topic].registerCallback(partial(self._pass_cloud, sensors[topic], topic))
        for i, topic in enumerate(settings.depth_topics):
            images = [self._filters[name] for name in (topic, *settings.color_topics[i : i + 1])]
            pairs = ApproximateTimeSynchronizer(images, QUEUE_SIZE, settings.image_slop_sec)
            pairs.registerCallback(partial(self._pass_images, sensors[topic], topic, settings.camera_info_topics[i]))
        groups = ApproximateTimeSynchronizer(list(sensors.values()), QUEUE_SIZE, settings.sensor_slop_sec)
        groups.registerCallback(self._pass_group)

    def _subscribe(self, setting: str, message_type: type, topic: str, callback: Callable) -> None:
        try:
            self._subscriptions[topic] = subscription = MatchedSubscription(
                self._node,
                message_type,
                topic,
                callback,
                depth=SUBSCRIPTION_DEPTH,
                reliability=self._settings.reliability,
                setting=f"the parameter {setting}",
            )
        except (InvalidTopicNameException, RuntimeError) as error:
            raise InputError(f"Cannot subscribe to '{topic}' of the parameter {setting}: {error}") from error
        self._diagnostics.add(
            f"input {subscription.topic_name}",
            lambda: subscription.health(math.inf if topic in self._infos else SILENT_AFTER_SEC),
        )

    def _receive(self, topic: str, message: PointCloud2 | Image) -> None:
        stamp_ns = _stamp_ns(message.header)
        if message.header.stamp.sec < 0:
            raise InputError(f"A message on {self._name(topic)} has a negative stamp.")
        if topic in self._heard and stamp_ns < self._heard[topic][0] - TIME_JUMP_NS:
            # message_filters drops the oldest stamp first: after a bag loops, that would be every new message.
            self.restart()
        self._heard[topic] = stamp_ns, time.monotonic()
        self._filters[topic].signalMessage(message)

    def _pass_cloud(self, sensor: SimpleFilter, topic: str, cloud: PointCloud2) -> None:
        sensor.signalMessage(Reading(self._name(topic), cloud.header, partial(decode_pointcloud2, cloud)))

    def _pass_images(
        self, sensor: SimpleFilter, topic: str, info_topic: str, depth: Image, color: Image | None = None
    ) -> None:
        if info_topic in self._infos:
            decode = partial(decode_rgbd, depth, color, self._infos[info_topic])
            sensor.signalMessage(Reading(self._name(topic), depth.header, decode))

    def _pass_group(self, *readings: Reading) -> None:
        stamp_ns = max(reading.stamp_ns for reading in readings)
        if stamp_ns >= self._delivered_ns:
            self._delivered_ns, self._delivered_sec = stamp_ns, time.monotonic()
            self._deliver(list(readings))

    def _health(self) -> Health:
        since_sec = time.monotonic() - SILENT_AFTER_SEC
        if self._delivered_sec > since_sec:
            return Health(Health.OK, "The inputs are synchronised." if self._delivered_ns else "Waiting for inputs.")
        heard = {topic: stamp_ns for topic, (stamp_ns, arrival_sec) in self._heard.items() if arrival_sec > since_sec}
        silent = [self._name(topic) for topic in self._subscriptions if topic not in heard and topic not in self._infos]
        if silent:
            return Health(Health.WARN, f"Nothing is fused until all inputs arrive. Silent: {', '.join(silent)}.")
        newest_ns = max(heard.values())
        lags = ", ".join(f"{self._name(topic)} {(newest_ns - ns) / 1e9:.3f} s" for topic, ns in sorted(heard.items()))
        return Health(
            Health.WARN,
            f"All inputs arrive, but they never synchronise. Their last stamps lag the newest by: {lags}. Give the "
            f"publishers one clock, or raise the parameter image_slop_sec ({self._settings.image_slop_sec:g}) "
            f"or sensor_slop_sec ({self._settings.sensor_slop_sec:g}).",
        )

    def _name(self, topic: str) -> str:
        return self._subscriptions[topic].topic_name


def _stamp_ns(header: Header) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec
