"""Perceive a sensor's cloud in a robot's frame. The frames' names, by REP 103 and 105, say what is known of them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.fusion.frame import is_sensor_frame
from vg3d_core.io.pointcloud2 import is_optical
from vg3d_core.scene import Box, CameraView, Cloud, Scene, SceneObject
from vg3d_core.tracking import MAX_MOVE_M
from vg3d_core.upright import stand_upright

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder

_CAMERA_BODY = re.compile(r"camera(?!.*odom)(\w*_(link|frame))?$")
_BODY_TO_OPTICAL = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def perceive_in_frame(
    grounder: Grounder,
    cloud: Cloud,
    source: str,
    working_frame: str,
    transform: np.ndarray,
    previous: Scene | None = None,
    max_move_m: float = MAX_MOVE_M,
) -> Scene:
    """The scene of a cloud from the frame `source`, with upright boxes and the sensor as its viewpoint.

    Args:
        working_frame: its z is taken to point up, unless it is a camera's. Empty means `source`, with up unknown.
        transform: (4, 4) from `source` into the working frame.
        previous: what this function gave for an earlier cloud, in the same working frame.
    """
    frame = working_frame or source
    moved = move_cloud(cloud, transform, optical=is_optical(frame))
    if not moved.views and _is_sensor(source, working_frame):
        moved.views = (CameraView(transform, frame_id=source),)
    if moved.optical or not _CAMERA_BODY.search(frame):
        up = (0, 0, 1) if working_frame and not moved.optical else None
        return grounder.perceive(moved, up, previous, max_move_m)
    # A camera tilts. Up is estimated from a view, which the library expects in optical axes.
    turn = _BODY_TO_OPTICAL[:3, :3]
    in_view = move_cloud(moved, _BODY_TO_OPTICAL, optical=True)
    view = grounder.perceive(in_view, None, previous and _turned(previous, turn), max_move_m)
    return replace(_turned(view, turn.T), cloud=moved)


def detections_in_frame(
    objects: Sequence[SceneObject], source: str, working_frame: str, transform: np.ndarray
) -> Scene:
    """As `perceive_in_frame`, for another detector's objects, whose boxes may be turned in any way."""
    rotation = Rotation.from_matrix(transform[:3, :3])
    turns = [rotation * Rotation.from_quat(obj.box.orientation) for obj in objects]
    level = _level_of(np.array([turn.apply([0, 0, 1]) for turn in turns]).reshape(-1, 3), working_frame or source)
    boxes, axes = stand_upright(
        [Box(level.apply(rotation.apply(obj.box.center) + transform[:3, 3]), obj.box.size) for obj in objects],
        np.array([(level * turn).as_quat() for turn in turns]).reshape(-1, 4),
    )
    scene = Scene([replace(obj, box=box) for obj, box in zip(objects, boxes, strict=True)], axes)
    is_camera = is_optical(source) or _CAMERA_BODY.search(source)
    viewpoint = transform[:3, 3] if is_camera or _is_sensor(source, working_frame) else None
    return replace(_turned(scene, level.as_matrix().T), viewpoint=viewpoint)


def _level_of(tops: np.ndarray, frame: str) -> Rotation:
    """The turn that puts up along z. A camera is taken to be level, unless the boxes' z axes (N, 3) agree on up."""
    if not is_optical(frame) and not _CAMERA_BODY.search(frame):
        return Rotation.identity()
    ahead, right, up = np.array([(0.0, 0, 1), (1, 0, 0), (0, -1, 0)] if is_optical(frame) else np.diag([1.0, -1, 1]))
    if len(tops):
        common = np.median(tops, axis=0)
        if np.mean(tops @ common > 0.95) > 0.6 and common @ up > -0.1 and common @ ahead < 0.5 > abs(common @ right):
            up = common / np.linalg.norm(common)
    x = right - (right @ up) * up
    x /= np.linalg.norm(x)
    return Rotation.from_matrix([x, np.cross(up, x), up])


def _is_sensor(source: str, working_frame: str) -> bool:
    return source != working_frame and is_sensor_frame(source)


def move_cloud(cloud: Cloud, transform: np.ndarray, optical: bool) -> Cloud:
    """The cloud and its views after a (4, 4) rigid transform. Points without a reading become NaN."""
    if np.array_equal(transform, np.eye(4)):
        return Cloud(cloud.xyz, cloud.rgb, optical=optical, views=cloud.views, up=cloud.up)
    with np.errstate(invalid="ignore"):
        xyz = cloud.xyz @ transform[:3, :3].T
    xyz += transform[:3, 3]
    x, y, z = cloud.xyz.T
    xyz[(x == 0) & (y == 0) & (z == 0)] = np.nan  # some drivers write that for no reading
    views = [
        CameraView(transform @ view.pose, view.K, view.image, view.stamp_ns, view.frame_id) for view in cloud.views
    ]
    up = None if cloud.up is None else transform[:3, :3] @ cloud.up
    return Cloud(xyz, cloud.rgb, optical=optical, views=views, up=up)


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
