"""Keep boxes in MoveIt's planning scene, where moveit_msgs is installed."""

from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from vg3d_core import Box, SceneObject
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.scene import MAX_OBJECTS
from vg3d_ros.conversions import box_to_pose
from vg3d_ros.grounding.scene_source import NoScene, Observation

try:
    from moveit_msgs import msg as moveit
except ImportError:
    moveit = None


class PlanningScene:
    """The target's id is the target frame's name. Other objects outlast a lost scene: they may still be in the way."""

    def __init__(self, node: Node, settings: GroundingParameters) -> None:
        self._which, self._target_id = settings.collision_objects, settings.target_frame
        self._publisher: Any = None
        if moveit and self._which != "none":
            self._publisher = node.create_publisher(moveit.CollisionObject, "collision_object", MAX_OBJECTS)
        self._observation: Observation | None = None
        self._target: SceneObject | None = None
        self._boxes: dict[str, Box] = {}
        self._listeners = 0

    def refresh(self, current: Observation | NoScene, target: SceneObject | None) -> None:
        observation = current if isinstance(current, Observation) else self._observation
        if not self._publisher or observation is None:
            return
        listeners = self._publisher.get_subscription_count()
        has_newcomer, self._listeners = listeners > self._listeners, listeners
        if has_newcomer or observation is not self._observation or target is not self._target:
            self._observation, self._target = observation, target
            boxes = {self._target_id: target.box} if target else {}
            for obj in observation.scene.objects if self._which == "all" else ():
                if not obj.is_alternative and not (target and _is_part_of(obj, target)):
                    boxes[f"{self._target_id}_obstacle_{obj.id}"] = obj.box
            self._replace(boxes, observation.header, resend=has_newcomer)

    def clear(self) -> None:
        if self._observation is not None:
            self._replace({}, self._observation.header, resend=False)
        self._observation = self._target = None

    def _replace(self, boxes: dict[str, Box], header: Header, resend: bool) -> None:
        for name, box in boxes.items():
            if resend or not _is_same(self._boxes.get(name), box):
                shape = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=box.size.tolist())
                placed = {"pose": box_to_pose(box), "primitives": [shape], "primitive_poses": [Pose()]}
                self._send(header, name, moveit.CollisionObject.ADD, **placed)
        for name in self._boxes.keys() - boxes.keys():
            self._send(header, name, moveit.CollisionObject.REMOVE)
        self._boxes = boxes

    def _send(self, header: Header, name: str, operation: bytes, **fields: object) -> None:
        self._publisher.publish(moveit.CollisionObject(header=header, id=name, operation=operation, **fields))


def _is_part_of(obj: SceneObject, target: SceneObject) -> bool:
    """A target that is an alternative outline holds the points of other objects."""
    if obj.id == target.id or not target.is_alternative:
        return bool(obj.id == target.id)
    return bool(np.isin(obj.indices, target.indices).sum() > len(obj.indices) / 2)


def _is_same(sent: Box | None, box: Box) -> bool:
    return sent is not None and all(np.allclose(getattr(sent, part), getattr(box, part), 0, 1e-6) for part in vars(box))
