"""A subscription that takes its quality of service from the topic's publishers, and can explain its silence."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from vg3d_ros.diagnostics import Health
from vg3d_ros.run import steady_timer

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CHECK_PERIOD_SEC = 0.2
SILENT_AFTER_SEC = 5.0


class MatchedSubscription:
    """Asks for the most that every publisher offers.

    No fixed choice works: a reliable subscriber hears nothing from a best-effort publisher, a best-effort one
    loses many large messages, and a volatile one misses a map that was published once.

    Args:
        reliability: auto, reliable or best_effort.
        latched: whether to take the messages that a latched publisher sent before this subscription began.
        raw: pass the serialised bytes to the callback, which is cheaper for messages that may be dropped.
        setting: what the user changes to choose another topic, such as "the parameter audio_topic".
        on_lost: called when DDS notices that a message is missing.
    """

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        callback: Callable[[Any], object],
        *,
        depth: int = 1,
        reliability: str = "auto",
        latched: bool = True,
        raw: bool = False,
        setting: str = "",
        on_lost: Callable[[], object] | None = None,
    ) -> None:
        self._node, self._type, self._topic, self._callback = node, message_type, topic, callback
        self._depth, self._reliability, self._latched, self._raw = depth, reliability, latched, raw
        self._setting = setting or f"the remapping of '{topic}'"
        self._on_lost = on_lost
        self._type_name = f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
        self.topic_name: str = node.resolve_topic_name(topic)
        self.count = 0
        self._heard_sec = time.monotonic()
        self._subscribe(self._wanted_qos(self._offers()))
        self._timer = steady_timer(node, CHECK_PERIOD_SEC, self._follow_publishers)

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def health(self, silent_after_sec: float = SILENT_AFTER_SEC) -> Health:
        """A warning once nothing has arrived for that long, unless the topic is latched and has been heard."""
        silent_sec = time.monotonic() - self._heard_sec
        values = {"topic": self.topic_name, "messages": self.count, "silent_sec": round(silent_sec, 1)}
        heard_latched = self.count and self._qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        if silent_sec > silent_after_sec and not heard_latched:
            return Health(Health.WARN, self.explain_silence(), values)
        return Health(Health.OK, f"{'Receiving' if self.count else 'Waiting for'} {self.topic_name}.", values)

    def explain_silence(self) -> str:
        """The likely reason why nothing arrives, and what to do about it."""
        publishers = self._node.get_publishers_info_by_topic(self.topic_name)
        offers = self._offers()
        if not publishers:
            advice = f"Nothing publishes there: check {self._setting}."
        elif not offers:
            advice = f"It carries {publishers[0].topic_type}, not {self._type_name}: check {self._setting}."
        elif all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers):
            advice = "It has a publisher, which sends nothing."
        elif self._reliability == "reliable":
            advice = "Its publisher is best effort, but the parameter reliability is 'reliable'."
        else:
            advice = (
                "Its publisher is best effort, and DDS can lose every large message of such a publisher. Make it "
                "reliable, or start it with FASTRTPS_DEFAULT_PROFILES_FILE set to this package's "
                "config/fastdds_large_clouds.xml."
            )
        since = f" for {time.monotonic() - self._heard_sec:.0f} s" if self.count else ""
        return f"Nothing has arrived on {self.topic_name}{since}. {advice}"

    def _offers(self) -> list[QoSProfile]:
        publishers = self._node.get_publishers_info_by_topic(self.topic_name)
        return [publisher.qos_profile for publisher in publishers if publisher.topic_type == self._type_name]

    def _wanted_qos(self, offers: list[QoSProfile]) -> QoSProfile:
        offered = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        reliable = offered if self._reliability == "auto" else self._reliability == "reliable"
        latched = offers and all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        return QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched and self._latched else DurabilityPolicy.VOLATILE,
        )

    def _follow_publishers(self) -> None:
        if (offers := self._offers()) and (qos := self._wanted_qos(offers)) != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(qos)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        on_lost = self._on_lost
        events = SubscriptionEventCallbacks(message_lost=(lambda _: on_lost()) if on_lost else None)
        self._subscription = self._node.create_subscription(
            self._type, self._topic, self._receive, qos, raw=self._raw, event_callbacks=events
        )
        policies = f"{qos.reliability.short_key}, {qos.durability.short_key}"
        self._node.get_logger().info(f"Listening to {self.topic_name} ({policies}).")

    def _receive(self, message: Any) -> None:
        self.count += 1
        self._heard_sec = time.monotonic()
        self._callback(message)
