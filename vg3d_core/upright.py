"""Make another detector's turned boxes upright, and find which way their scene runs."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.errors import InputError
from vg3d_core.scene import Box

_UPRIGHT = np.cos(np.radians(0.1))


def stand_upright(boxes: Sequence[Box], orientations: np.ndarray) -> tuple[list[Box], np.ndarray]:
    """The upright boxes around `boxes` turned by `orientations` (N, 4), and their scene's axes (3, 3). Up is z."""
    if not orientations.any(axis=1).all():
        raise InputError("orientations must be quaternions xyzw, and (0, 0, 0, 0) is none. No turn is (0, 0, 0, 1).")
    upright, yaws = [], []
    for box, orientation in zip(boxes, orientations, strict=True):
        sides = Rotation.from_quat(orientation).as_matrix()
        lying = 0 if abs(sides[2, 2]) > _UPRIGHT else np.abs(sides[2]).argmin()
        yaws.append(np.arctan2(sides[1, lying], sides[0, lying]))
        turn = Rotation.from_rotvec([0, 0, yaws[-1]])
        upright.append(Box(box.center, np.abs(turn.as_matrix().T @ sides) @ box.size, turn.as_quat()))
    heading = common_heading(np.array(yaws), np.array([box.size[:2].max() for box in upright]))
    return upright, Rotation.from_rotvec([0, 0, -heading]).as_matrix()


def common_heading(angles: np.ndarray, weights: np.ndarray | float = 1.0) -> float:
    """The angle, within 45 degrees of zero, that most of `angles` (N,) share apart from quarter-turns. In radians."""
    # Multiplying the angle by four makes the four sides of a room agree.
    votes = weights * np.exp(4j * angles)
    consensus = votes.sum()
    for _ in range(4):
        consensus = (votes * np.exp(6 * np.cos(4 * angles - np.angle(consensus)))).sum()
    return float(np.angle(consensus) / 4)
