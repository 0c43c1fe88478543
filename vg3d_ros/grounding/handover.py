"""Publish the last answer for the arm and for RViz, for as long as it holds."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_ros import TransformBroadcaster
from visualization_msgs.msg import MarkerArray

from vg3d_core import Answer, SceneObject
from vg3d_core.handover.following import follow_answer
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_ros.conversions import box_to_pose, box_to_transform, points_to_message
from vg3d_ros.grounding.markers import answer_to_markers, no_markers
from vg3d_ros.grounding.scene_source import NoScene, Observation
from vg3d_ros.subscription import LATCHED


class Handover:
    """Only a found answer has frames, poses and points. A frame that has ended never resumes."""

    def __init__(self, node: Node, settings: GroundingParameters) -> None:
        self._node = node
        self._frames = {"target": settings.target_frame, "destination": settings.destination_frame}
        # Latched topics are emptied when the answer ends. A pose cannot be, so it is not latched.
        self._poses = {role: node.create_publisher(PoseStamped, f"~/{role}_pose", 1) for role in self._frames}
        self._points = node.create_publisher(PointCloud2, "~/target_points", LATCHED)
        self._markers = node.create_publisher(MarkerArray, "~/markers", LATCHED)
        self._broadcaster = TransformBroadcaster(node)
        self._shown: tuple[Answer, Observation] | None = None
        self._broadcast_ns = -1

    @property
    def target(self) -> SceneObject | None:
        return self._certain().get("target")

    def show(self, answer: Answer, observation: Observation) -> None:
        """Replace the previous answer."""
        self.begin(answer, observation)
        self.publish()

    def begin(self, answer: Answer, observation: Observation) -> None:
        """The half of `show` that cannot wait: the frames."""
        self._shown = answer, observation
        self._broadcast()

    def publish(self) -> None:
        """The other half: the poses, points and markers."""
        if self._shown is None:
            return
        answer, observation = self._shown
        for role, obj in self._certain().items():
            self._poses[role].publish(PoseStamped(header=observation.header, pose=box_to_pose(obj.box)))
        self._publish_points(observation)
        self._markers.publish(answer_to_markers(answer, observation.header.frame_id))

    def clear(self) -> None:
        """End the frames, and erase the markers and the points."""
        shown, self._shown = self._shown, None
        if shown is not None:
            self._publish_points(shown[1])
            self._markers.publish(no_markers())

    def refresh(self, current: Observation | NoScene) -> None:
        """Broadcast the frames again, after following their objects if the scene is a new one."""
        if self._shown is None:
            return
        answer, observation = self._shown
        if isinstance(current, NoScene):
            self._withdraw(current.reason)
        elif current is observation:
            if self._node.get_clock().now().nanoseconds != self._broadcast_ns:  # simulated time may stand still
                self._broadcast()
        elif current.header.frame_id != observation.header.frame_id:
            self._withdraw(f"The clouds now come in the frame '{current.header.frame_id}'.")
        elif followed := follow_answer(answer, current.scene):
            if answer.destination and not followed.destination:
                self._report_end("destination", f"A newer cloud no longer shows that {answer.destination.label}.")
            self.show(followed, current)
        elif answer.target:
            self._withdraw(f"A newer cloud no longer shows that {answer.target.label}.")

    def _certain(self) -> dict[str, SceneObject]:
        if self._shown is None or self._shown[0].status != "found":
            return {}
        return {role: obj for role in self._frames if (obj := getattr(self._shown[0], role))}

    def _broadcast(self) -> None:
        if self._shown and (objects := self._certain()):
            now = self._node.get_clock().now()
            self._broadcast_ns = now.nanoseconds
            header = Header(frame_id=self._shown[1].header.frame_id, stamp=now.to_msg())
            frames = [box_to_transform(obj.box, header, self._frames[role]) for role, obj in objects.items()]
            self._broadcaster.sendTransform(frames)

    def _publish_points(self, observation: Observation) -> None:
        cloud, target = observation.scene.cloud, self.target
        if cloud is not None:
            own = np.empty(0, int) if target is None else target.indices
            rgb = None if cloud.rgb is None else cloud.rgb[own]
            self._points.publish(points_to_message(cloud.xyz[own], rgb, observation.header))

    def _withdraw(self, reason: str) -> None:
        for role in self._certain():
            self._report_end(role, reason)
        self.clear()

    def _report_end(self, role: str, reason: str) -> None:
        self._node.get_logger().warning(f"The frame '{self._frames[role]}' has ended. {reason}")
