"""A PointCloud2 subscription that takes its quality of service from the topic's publishers."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2

CHECK_PERIOD_SEC = 0.2


class CloudSubscriber:
    """Asks for the most that every publisher offers.

    No fixed choice works: a reliable subscriber hears nothing from a best-effort publisher, a best-effort one
    loses many large clouds, and a volatile one misses a map that was published once.
    """

    def __init__(self, node: Node, topic: str, callback: Callable[[PointCloud2], None]) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._subscribe(self._offered_qos() or QoSProfile(depth=1))
        # The steady clock also ticks while simulated time stands still.
        node.create_timer(CHECK_PERIOD_SEC, self._follow_publishers, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def topic_name(self) -> str:
        """The topic's full name, after remapping."""
        return self._node.resolve_topic_name(self._topic)

    def explain_silence(self) -> str:
        """The likely reason why no cloud has arrived, and what to do about it."""
        qos = self._offered_qos()
        if qos is None:
            advice = "Nothing publishes there: set the launch argument cloud_topic, or remap 'points'."
        elif qos.reliability == ReliabilityPolicy.BEST_EFFORT:
            advice = (
                "Its publisher is best effort, and DDS can lose every large cloud of such a publisher. Make it "
                "reliable, or start it with FASTRTPS_DEFAULT_PROFILES_FILE set to this package's "
                "config/fastdds_large_clouds.xml."
            )
        else:
            advice = "It has a publisher: check that it sends sensor_msgs/PointCloud2."
        return f"No cloud has arrived on {self.topic_name}. {advice}"

    def _offered_qos(self) -> QoSProfile | None:
        offers = [publisher.qos_profile for publisher in self._node.get_publishers_info_by_topic(self._topic)]
        if not offers:
            return None
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        return QoSProfile(
            depth=1,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )

    def _follow_publishers(self) -> None:
        qos = self._offered_qos()
        if qos is not None and qos != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(qos)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        self._subscription = self._node.create_subscription(PointCloud2, self._topic, self._callback, qos)
        policies = f"{qos.reliability.short_key}, {qos.durability.short_key}"
        self._node.get_logger().info(f"Listening to {self.topic_name} ({policies}).")
