"""Fit upright boxes."""

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.scene import Box

_MIN_SIDE_M = 0.01
_STRAY_PERCENT = 0.2
_FITTED_POINTS = 2_000
_YAWS = np.radians(np.arange(-45, 45, 1.5))
_WORTH_TURNING = 0.85


def fit_box(xyz: np.ndarray, axes: np.ndarray, origin: np.ndarray) -> Box:
    """The box, in the cloud's frame, around `xyz` (N, 3) in the level frame that `axes` and `origin` define.

    It follows the level frame unless a turn makes its footprint clearly smaller.
    """
    sample = xyz[:: len(xyz) // _FITTED_POINTS + 1, :2]
    cos, sin = np.cos(_YAWS), np.sin(_YAWS)
    lengths, widths = (np.ptp(sample @ np.stack(side), axis=0) + 2 * _MIN_SIDE_M for side in ((cos, sin), (-sin, cos)))
    areas = lengths * widths
    yaw = _YAWS[areas.argmin()] if areas.min() < _WORTH_TURNING * areas[np.abs(_YAWS).argmin()] else 0.0

    turn = Rotation.from_rotvec([0, 0, yaw]).as_matrix()
    low, high = np.percentile(xyz @ turn, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], axis=0)
    to_cloud = axes.T @ turn
    center = origin + to_cloud @ (low + high) / 2
    return Box(center, np.maximum(high - low, _MIN_SIDE_M), Rotation.from_matrix(to_cloud).as_quat())
