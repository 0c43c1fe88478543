"""Subscribe to the sensors, and group their messages by time with message_filters."""

import math
import time
from collections.abc import Callable
from functools import partial

import message_filters
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from vg3d_core import InputError
from vg3d_core.fusion.grouping import Grouping, Reading
from vg3d_core.io.messages import nanoseconds
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_ros.diagnostics import Diagnostics, Health
from vg3d_ros.subscription import SILENT_AFTER_SEC, MatchedSubscription

# How many messages of a topic wait for the executor.
SUBSCRIPTION_DEPTH = 2
# image_transport's names for the topics that carry a CompressedImage.
COMPRESSED_TOPICS = ("/compressed", "/compressedDepth")


class Inputs:
    """Calls `deliver` with one Reading of each sensor, whenever they are near enough in time."""

    def __init__(
        self, node: Node, settings: FusionParameters, diagnostics: Diagnostics, deliver: Callable[[list[Reading]], None]
    ) -> None:
        self._node, self._settings, self._diagnostics, self._deliver = node, settings, diagnostics, deliver
        self._subscriptions: dict[str, MatchedSubscription] = {}
        self._grouping = Grouping(settings, message_filters, self._pass_group, self._name)
        self._infos = self._grouping.infos
        self._heard: dict[str, tuple[int, float]] = {}  # each topic's last stamp, and when that arrived
        self._delivered_sec = time.monotonic()
        for setting, message_type in (("cloud_topics", PointCloud2), ("depth_topics", Image), ("color_topics", Image)):
            for topic in getattr(settings, setting):
                is_compressed = message_type is Image and topic.endswith(COMPRESSED_TOPICS)
                receive = partial(self._receive, topic)
                self._subscribe(setting, CompressedImage if is_compressed else message_type, topic, receive)
        for topic in set(settings.camera_info_topics):
            self._subscribe("camera_info_topics", CameraInfo, topic, partial(self._grouping.receive_info, topic))
        if len(settings.sensor_topics) > 1:
            diagnostics.add("synchronisation", self._health)

    def restart(self) -> None:
        """Forget the messages that wait for their partners."""
        self._grouping.restart()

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

    def _receive(self, topic: str, message: PointCloud2 | Image | CompressedImage) -> None:
        self._grouping.receive(topic, message)
        self._heard[topic] = nanoseconds(message.header.stamp), time.monotonic()

    def _pass_group(self, readings: list[Reading]) -> None:
        self._delivered_sec = time.monotonic()
        self._deliver(readings)

    def _health(self) -> Health:
        since_sec = time.monotonic() - SILENT_AFTER_SEC
        if self._delivered_sec > since_sec:
            has_begun = self._grouping.delivered_ns
            return Health(Health.OK, "The inputs are synchronised." if has_begun else "Waiting for inputs.")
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
