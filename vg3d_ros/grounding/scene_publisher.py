"""Publish all the objects of the current scene: their names, their points and, with vision_msgs, their boxes."""

import colorsys

import numpy as np
from geometry_msgs.msg import PoseWithCovariance
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String

from vg3d_core import Cloud, Scene, SceneObject
from vg3d_core.handover.axes import long_side_first
from vg3d_ros.conversions import box_to_pose, box_to_size, points_to_message
from vg3d_ros.grounding.scene_source import NoScene, Observation
from vg3d_ros.subscription import LATCHED

try:
    from vision_msgs import msg as vision
except ImportError:
    vision = None

MAX_SHOWN_POINTS = 200_000
NO_OBJECTS = Scene([])
NO_CLOUD = Cloud(np.empty((0, 3)))


class ScenePublisher:
    """Its topics are latched, and empty while there is no scene."""

    def __init__(self, node: Node) -> None:
        self._names = node.create_publisher(String, "~/object_names", LATCHED)
        self._segments = node.create_publisher(PointCloud2, "~/segmented_points", LATCHED)
        self._detections = vision and node.create_publisher(vision.Detection3DArray, "~/detections", LATCHED)
        self._scene, self._header = NO_OBJECTS, Header()
        self._listed_names = ""
        self._segmented = NO_OBJECTS

    def refresh(self, current: Observation | NoScene) -> None:
        scene = NO_OBJECTS if isinstance(current, NoScene) else current.scene
        if scene is not self._scene:
            self._scene, self._header = scene, self._header if isinstance(current, NoScene) else current.header
            objects = [obj for obj in scene.objects if not obj.is_alternative]
            names = ", ".join(sorted({obj.label for obj in objects}))
            if names != self._listed_names:
                self._listed_names = names
                self._names.publish(String(data=names))
            if self._detections:
                detections = [_detection(long_side_first(obj), self._header) for obj in objects]
                self._detections.publish(vision.Detection3DArray(header=self._header, detections=detections))
        if scene is not self._segmented and self._segments.get_subscription_count():
            self._segmented = scene
            self._segments.publish(_segmented_points(scene, self._header))


def _detection(obj: SceneObject, header: Header) -> "vision.Detection3D":
    pose = box_to_pose(obj.box)
    posed = PoseWithCovariance(pose=pose)
    results = [
        vision.ObjectHypothesisWithPose(hypothesis=vision.ObjectHypothesis(class_id=name, score=float(p)), pose=posed)
        for name, p in obj.names.items()
    ]
    box = vision.BoundingBox3D(center=pose, size=box_to_size(obj.box))
    return vision.Detection3D(header=header, id=str(obj.id), bbox=box, results=results)


def _segmented_points(scene: Scene, header: Header) -> PointCloud2:
    """The cloud, thinned and dimmed so that the markers stand out, with each object in a hue of its own."""
    cloud = scene.cloud or NO_CLOUD
    shown = slice(None, None, len(cloud) // MAX_SHOWN_POINTS + 1)
    owner = np.full(len(cloud), -1, np.int32)
    for number, obj in enumerate(scene.objects):
        if not obj.is_alternative:
            owner[obj.indices] = number
    # Steps of the golden ratio keep the hues of neighbouring ids far apart. The last tint is for no object.
    tints = [colorsys.hsv_to_rgb(obj.id * 0.618 % 1, 0.6, 72) for obj in scene.objects]
    rgb = np.array([*tints, (8, 8, 8)], np.uint8)[owner[shown]] + (60 if cloud.rgb is None else cloud.rgb[shown] // 3)
    finite = np.isfinite(cloud.xyz[shown]).all(axis=1)
    return points_to_message(cloud.xyz[shown][finite], rgb[finite], header)
