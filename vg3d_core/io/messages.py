"""The small parts of ROS messages, without ROS: any object that has a message's attributes will do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.errors import InputError
from vg3d_core.io.image import decode_color
from vg3d_core.scene import CameraView


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def to_matrix(position: Any, orientation: Any) -> np.ndarray:
    """The (4, 4) matrix of a Pose's or a Transform's two parts."""
    return pose_matrix([position.x, position.y, position.z], [getattr(orientation, name) for name in "xyzw"])


def pose_matrix(position: Sequence[float], quaternion: Sequence[float]) -> np.ndarray:
    q, t = np.array(quaternion), list(position)
    if not (np.isfinite([*q, *t]).all() and q.any()):
        raise InputError(f"The position {t} and the quaternion {q.tolist()} do not make a pose.")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(q).as_matrix(), t
    return matrix


def decode_views(message: Any) -> tuple[CameraView, ...]:
    """The views of a vg3d_msgs/CameraViews."""
    return tuple(map(_decode_view, message.views))


def _decode_view(view: Any) -> CameraView:
    pose = to_matrix(view.pose.position, view.pose.orientation)
    K, image = (np.reshape(view.k, (3, 3)), decode_color(view.image)) if len(view.image.data) else (None, None)
    return CameraView(pose, K, image, nanoseconds(view.header.stamp), view.header.frame_id)
