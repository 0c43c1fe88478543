"""Perceive a sensor's cloud in a robot's frame. The frames' names, by REP 103 and 105, say what is known of them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.fusion.frame import is_sensor_frame
from vg3d_core.io.pointcloud2 import is_optical
from vg3d_core.scene import Box, CameraView, Cloud, Scene

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder

_CAMERA_BODY = re.compile(r"camera(?!.*odom)(\w*_(link|frame))?$")
_BODY_TO_OPTICAL = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def perceive_in_frame(
    grounder: Grounder, cloud: Cloud, source: str, working_frame: str, transform: np.ndarray
) -> Scene:
    """The scene of a cloud from the frame `source`, with upright boxes and the sensor as its viewpoint.

    Args:
        working_frame: its z is taken to point up, unless it is a camera's. Empty means `source`, with up unknown.
        transform: (4, 4) from `source` into the working frame.
    """
    frame = working_frame or source
    moved = move_cloud(cloud, transform, optical=is_optical(frame))
    if moved.optical or not _CAMERA_BODY.search(frame):
        scene = grounder.perceive(moved, up=(0, 0, 1) if working_frame and not moved.optical else None)
    else:
        # A camera tilts. Up is estimated from a view, which the library expects in optical axes.
        view = grounder.perceive(move_cloud(moved, _BODY_TO_OPTICAL, optical=True))
        scene = replace(_turned(view, _BODY_TO_OPTICAL[:3, :3].T), cloud=moved)

    if moved.views:
        return replace(scene, viewpoint=moved.views[0].position)
    if source != working_frame and is_sensor_frame(source):
        return replace(scene, viewpoint=transform[:3, 3])
    return scene


def move_cloud(cloud: Cloud, transform: np.ndarray, optical: bool) -> Cloud:
    """The cloud and its views after a (4, 4) rigid transform. Points without a reading become NaN."""
    if np.array_equal(transform, np.eye(4)):
        return Cloud(cloud.xyz, cloud.rgb, optical=optical, views=cloud.views)
    with np.errstate(invalid="ignore"):
        xyz = cloud.xyz @ transform[:3, :3].T + transform[:3, 3]
    xyz[~cloud.xyz.any(axis=1)] = np.nan  # some drivers write (0, 0, 0) for no reading
    views = [
        CameraView(transform @ view.pose, view.K, view.image, view.stamp_ns, view.frame_id) for view in cloud.views
    ]
    return Cloud(xyz, cloud.rgb, optical=optical, views=views)


def _turned(scene: Scene, rotation: np.ndarray) -> Scene:
    def turn(box: Box) -> Box:
        orientation = Rotation.from_matrix(rotation) * Rotation.from_quat(box.orientation)
        return Box(rotation @ box.center, box.size, orientation.as_quat())

    return replace(
        scene,
        objects=[replace(obj, box=turn(obj.box)) for obj in scene.objects],
        axes=scene.axes @ rotation.T,
        viewpoint=None if scene.viewpoint is None else rotation @ scene.viewpoint,
    )
