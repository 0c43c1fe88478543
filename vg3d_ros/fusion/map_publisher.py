"""Publish the map, and just before it the camera views behind it."""

import array

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from vg3d_core import CameraView
from vg3d_core.fusion import VoxelMap
from vg3d_msgs import msg
from vg3d_ros.conversions import matrix_to_pose, points_to_message


class MapPublisher:
    """Both topics are volatile: a subscriber that joins later must not take an old map for a new one."""

    def __init__(self, node: Node) -> None:
        self._points = node.create_publisher(PointCloud2, "fused_points", 1)
        self._views = node.create_publisher(msg.CameraViews, "fused_views", 1)

    def publish(self, voxel_map: VoxelMap, frame_id: str, stamp_ns: int) -> None:
        wants_points, wants_views = self._points.get_subscription_count(), self._views.get_subscription_count()
        if not (wants_points or wants_views):
            return
        cloud, header = voxel_map.cloud(), _header(frame_id, stamp_ns)
        if wants_views:
            self._views.publish(msg.CameraViews(header=header, views=[_view_to_message(view) for view in cloud.views]))
        if wants_points:
            self._points.publish(points_to_message(cloud.xyz, cloud.rgb, header))


def _view_to_message(view: CameraView) -> msg.CameraView:
    header = _header(view.frame_id, view.stamp_ns)
    message = msg.CameraView(header=header, pose=matrix_to_pose(view.pose))
    if view.K is not None:
        message.k = view.K.astype(np.float64).ravel()
    if view.image is not None:
        height, width, _ = view.image.shape
        data = array.array("B", view.image.tobytes())
        message.image = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data)
    return message


def _header(frame_id: str, stamp_ns: int) -> Header:
    return Header(frame_id=frame_id, stamp=Stamp(sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9))
