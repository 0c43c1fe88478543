"""The `demo_node` executable: a generated room in place of a camera, and a few sentences about it."""

from dataclasses import dataclass

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from tf2_ros import StaticTransformBroadcaster

from vg3d_core.parameters import Parameters, parameter
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_ros.conversions import points_to_message
from vg3d_ros.parameters import declare
from vg3d_ros.run import run_node, steady_timer
from vg3d_ros.subscription import LATCHED

CLOUD_PERIOD_SEC = 3.0
SCANNER_POSITION = (0.0, -1.5, 1.5)


@dataclass(frozen=True)
class DemoParameters(Parameters):
    sentence_period_sec: float = parameter(6.0, "The time between the demo's own sentences. 0: it says nothing.")


class DemoNode(Node):
    """Says each sentence once, and then leaves the commands to the user."""

    def __init__(self) -> None:
        super().__init__("demo")
        settings = declare(DemoParameters, self)
        room = demo_scene()
        self._sentences = [sentence for sentence, _ in room.questions]
        self._cloud = points_to_message(
            room.cloud.xyz - SCANNER_POSITION, room.cloud.rgb, Header(frame_id="demo_scanner")
        )
        placed = Transform(translation=Vector3(**dict(zip("xyz", SCANNER_POSITION, strict=True))))
        self._broadcaster = StaticTransformBroadcaster(self)
        self._broadcaster.sendTransform(
            TransformStamped(header=Header(frame_id="map"), child_frame_id="demo_scanner", transform=placed)
        )

        self._clouds = self.create_publisher(PointCloud2, "points", 1)
        self._commands = self.create_publisher(String, "command", 10)
        self._names = ""
        self.create_subscription(String, "grounding/object_names", self._on_names, LATCHED)
        steady_timer(self, CLOUD_PERIOD_SEC, self._publish_cloud)
        if settings.sentence_period_sec:
            steady_timer(self, settings.sentence_period_sec, self._say_next)

    def stop(self, timeout_sec: float) -> bool:
        return True

    def _on_names(self, names: String) -> None:
        self._names = names.data

    def _publish_cloud(self) -> None:
        self._cloud.header.stamp = self.get_clock().now().to_msg()
        self._clouds.publish(self._cloud)

    def _say_next(self) -> None:
        if self._names and self._sentences:
            self._commands.publish(String(data=self._sentences.pop(0)))
            if not self._sentences:
                self.get_logger().info(f"Now ask your own sentences on ground_object. The room holds: {self._names}.")


def main() -> int:
    return run_node(DemoNode)
