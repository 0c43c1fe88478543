"""Find the level frame: which way is up, and which way the walls run.

The cloud itself fixes the frame, so the segmenter sees the same numbers however the cloud is turned and moved.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.perception.gravity import TRUSTED_TILT, floor_normal, looks_like_a_view, up_in_map, up_in_view
from vg3d_core.perception.surface import Surface, sample_surface
from vg3d_core.scene import CameraView, as_up
from vg3d_core.upright import common_heading

_SAMPLES = 70_000
# Directions are rounded to this in the cloud's principal axes, so that rounding errors do not turn the voxel grid.
_STEP_RAD = np.radians(0.2)


class Level(NamedTuple):
    """A cloud's level frame.

    Attributes:
        axes: (3, 3) as in Scene.
        is_view: whether the cloud is a camera's, in its own frame.
        own_axes: (3, 3) the same, but with z square to the floor or the table, which may be a few degrees off up.
    """

    axes: np.ndarray
    is_view: bool
    own_axes: np.ndarray


def level(
    xyz: np.ndarray, origin: np.ndarray, optical: bool, up: ArrayLike | None, views: Sequence[CameraView] = ()
) -> Level:
    """`xyz` (N, 3) are measured from `origin` (3,) of the cloud's frame. `up` (3,) is estimated if it is None."""
    direction = None if up is None else as_up(up)
    sample = np.ascontiguousarray(xyz[:: len(xyz) // _SAMPLES + 1], float)
    principal = _principal_axes(sample)
    surface = sample_surface(sample @ principal.T, None, coarsening=2.0)
    surface = replace(surface, xyz=surface.xyz @ principal, normals=surface.normals @ principal)

    is_z_up = direction is not None and direction[2] > TRUSTED_TILT
    is_placed = any(view.position.any() for view in views)
    is_view = optical or (not is_z_up and not is_placed and looks_like_a_view(surface, -origin))
    if direction is None:
        direction = up_in_view(surface, -origin) if is_view else up_in_map(surface, views)
    own_up = np.round(principal @ floor_normal(surface, direction) / _STEP_RAD)
    own_axes = _along_walls(surface, own_up @ principal, principal)
    return Level(_axes(own_axes[0], direction), is_view, own_axes)


def _principal_axes(xyz: np.ndarray) -> np.ndarray:
    """(3, 3) rows along the points' greatest spread to their least, the first two towards their longer tails."""
    columns = xyz.T - xyz.T.mean(1, keepdims=True)
    first, second = np.linalg.eigh(columns @ columns.T)[1].T[:0:-1]
    first, second = (axis * np.copysign(1, (along := axis @ columns) ** 2 @ along) for axis in (first, second))
    return np.stack([first, second, np.cross(first, second)])


def _along_walls(surface: Surface, up: np.ndarray, principal: np.ndarray) -> np.ndarray:
    x, y, z = _axes(principal[int(abs(principal[0] @ up) > 0.8 * np.linalg.norm(up))], up)
    normals = surface.normals[np.abs(surface.normals @ z) < 0.25]
    heading = np.round(common_heading(np.arctan2(normals @ y, normals @ x)) / _STEP_RAD) * _STEP_RAD
    return _axes(np.cos(heading) * x + np.sin(heading) * y, z)


def _axes(ahead: np.ndarray, up: np.ndarray) -> np.ndarray:
    """(3, 3) rows x, y, z with z along `up` and x as near to `ahead` as that allows."""
    z = up / np.linalg.norm(up)
    y = np.cross(z, ahead)
    y /= np.linalg.norm(y)
    return np.stack([np.cross(y, z), y, z])
