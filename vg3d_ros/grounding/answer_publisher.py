"""Publish the last answer's markers and target frame, for as long as the answer holds."""

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from tf2_ros import TransformBroadcaster
from visualization_msgs.msg import MarkerArray

from vg3d_core import Answer, SceneObject
from vg3d_msgs.srv import GroundObject
from vg3d_ros.conversions import box_to_transform
from vg3d_ros.grounding.markers import no_markers, response_to_markers
from vg3d_ros.grounding.perception_worker import NoScene, Observation
from vg3d_ros.target import is_still_there


class AnswerPublisher:
    """Only a found answer has a target frame. A frame that has ended never resumes."""

    def __init__(self, node: Node, target_frame: str) -> None:
        self._node, self._target_frame = node, target_frame
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._markers = node.create_publisher(MarkerArray, "~/markers", latched)
        self._broadcaster = TransformBroadcaster(node)
        self._target: SceneObject | None = None
        self._confirmed_by: Observation | None = None

    def show(self, answer: Answer, response: GroundObject.Response, observation: Observation) -> None:
        """Replace the previous answer."""
        self._target = answer.target if answer.status == "found" else None
        self._confirmed_by = observation
        self._markers.publish(response_to_markers(response))
        self.refresh(observation)

    def clear(self) -> None:
        """Erase the markers and end the target frame."""
        self._target = self._confirmed_by = None
        self._markers.publish(no_markers())

    def refresh(self, latest: Observation | NoScene) -> None:
        """Broadcast the target frame again, or withdraw the answer if `latest` no longer supports it."""
        if self._confirmed_by is None:
            return
        if isinstance(latest, NoScene):
            self._withdraw(latest.reason)
        elif latest.header.frame_id != self._confirmed_by.header.frame_id:
            self._withdraw(f"The clouds now come in the frame '{latest.header.frame_id}'.")
        elif self._target is None:
            self._confirmed_by = latest
        elif latest is self._confirmed_by or is_still_there(self._target, latest.scene):
            self._confirmed_by = latest
            header = Header(frame_id=latest.header.frame_id, stamp=self._node.get_clock().now().to_msg())
            self._broadcaster.sendTransform(box_to_transform(self._target.box, header, self._target_frame))
        else:
            self._withdraw(f"A newer cloud shows no {self._target.label} there.")

    def _withdraw(self, reason: str) -> None:
        if self._target is not None:
            self._node.get_logger().warning(f"The frame '{self._target_frame}' has ended. {reason}")
        self.clear()
