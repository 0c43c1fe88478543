"""Fit upright boxes that an arm can grasp by."""

from collections.abc import Sequence

import numba
import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vg3d_core.perception.support import Surroundings
from vg3d_core.perception.union_find import components
from vg3d_core.scene import Box

_MIN_SIDE_M = 0.01
_FITTED_POINTS = 3_000
_YAWS = np.radians(np.arange(-45, 45, 1.5))
# Two settings change between things that a hand holds and furniture, whose thin parts are no strays.
_SMALL_TO_LARGE_M = (0.3, 0.7)
_WORTH_TURNING = (0.95, 0.75)
# An end of a box must hold at least this share of the points that its length would hold on average.
_SPARSEST_END = (0.025, 0.003)
_MOST_STRAYS = 0.05
_LONELY = 2.5  # times the usual distance to the nearest points
# A scan shows only the face of a door or a picture.
_SHEET_SIDE_M = 0.25
_SHEET_DEPTH_M = 0.06


def fit_boxes(
    xyz: np.ndarray, groups: Sequence[np.ndarray], axes: np.ndarray, origin: np.ndarray, eye: np.ndarray | None
) -> list[Box]:
    """A box for each group of indices (M,) into `xyz` (N, 3), reaching down to what the object stands on.

    `xyz` and the sensor's position `eye` (3,) are in the level frame that `axes` and `origin` define. The boxes are
    in the cloud's frame.
    """
    surroundings = Surroundings(xyz, eye)
    boxes = []
    for group in groups:
        turn, low, high = _fit(xyz.take(group[:: len(group) // _FITTED_POINTS + 1], axis=0))
        low[2] = surroundings.base_height(group, turn, low, high)
        boxes.append(_placed(turn, low, high, axes, origin))
    return boxes


def fit_box(xyz: np.ndarray, axes: np.ndarray, origin: np.ndarray) -> Box:
    """As `fit_boxes`, for the points (N, 3) of one object with nothing around it."""
    return _placed(*_fit(xyz[:: len(xyz) // _FITTED_POINTS + 1]), axes, origin)


def _fit(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The box's axes as columns (3, 3), and its lowest and highest corner (3,) along them.

    It follows the level frame unless a turn makes its footprint clearly smaller.
    """
    extent = np.diff(np.percentile(xyz[:: len(xyz) // 300 + 1], [5, 95], axis=0), axis=0).max() / 0.9
    sparsest, worth_turning = (np.interp(extent, _SMALL_TO_LARGE_M, ends) for ends in (_SPARSEST_END, _WORTH_TURNING))
    if extent < _SMALL_TO_LARGE_M[0] and len(xyz) > 30:
        xyz = _without_lonely(xyz[:: len(xyz) // 1500 + 1])
    is_body = np.ones(len(xyz), bool)
    for turn in (_turn(0), _turn(np.pi / 4)):
        is_body &= _without_strays(xyz @ turn, sparsest)[0]
    body = xyz[is_body] if is_body.any() else xyz
    sample = body[:: len(body) // 1000 + 1, :2].T
    cos, sin = np.cos(_YAWS), np.sin(_YAWS)
    lengths, widths = (np.ptp(np.column_stack(side) @ sample, axis=1) for side in ((cos, sin), (-sin, cos)))
    areas = (lengths + 2 * _MIN_SIDE_M) * (widths + 2 * _MIN_SIDE_M)
    turn = _turn(_YAWS[areas.argmin()] if areas.min() < worth_turning * areas[np.abs(_YAWS).argmin()] else 0.0)
    _, low, high = _without_strays(xyz @ turn, sparsest)
    return turn, low, high


def _without_lonely(xyz: np.ndarray) -> np.ndarray:
    """Without the points that a depth camera scatters between an outline and what lies behind it, and specks."""
    distances, neighbours = cKDTree(xyz, balanced_tree=False).query(xyz, 8)
    is_dense = distances[:, -1] <= max(_LONELY * np.median(distances[:, -1]), _MIN_SIDE_M / 4)
    patch = components(len(xyz), np.repeat(np.flatnonzero(is_dense), 8), neighbours[is_dense].ravel())
    sizes = np.bincount(patch)
    return xyz[is_dense & (sizes[patch] > _MOST_STRAYS * sizes.max())]


def _without_strays(xyz: np.ndarray, sparsest: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of the points (N,) lie within their dense part, and its lowest and highest corner (3,)."""
    low, high = np.array([_dense_span(np.sort(values), sparsest, _MOST_STRAYS) for values in xyz.T]).T
    return ((xyz >= low) & (xyz <= high)).all(1), low, high


@numba.njit(cache=True)
def _dense_span(values: np.ndarray, sparsest: float, most_strays: float) -> tuple[float, float]:
    """The ends of sorted `values` (N,), without tails that are too sparse."""
    count = len(values)
    most = int(most_strays * count)
    cost = sparsest * count / max(values[count - 1 - most] - values[most], _MIN_SIDE_M)
    low = np.argmax(cost * values[: most + 1] - np.arange(most + 1))
    high = np.argmax(-cost * values[::-1][: most + 1] - np.arange(most + 1))
    return values[low], values[count - 1 - high]


def _placed(turn: np.ndarray, low: np.ndarray, high: np.ndarray, axes: np.ndarray, origin: np.ndarray) -> Box:
    size = np.maximum(high - low, _MIN_SIDE_M)
    if min(size[:2].max(), size[2]) > _SHEET_SIDE_M:
        size = np.maximum(size, _SHEET_DEPTH_M)
    sides = axes.T @ turn
    center = origin + sides @ (low + high) / 2
    # Of the four ways to name its sides, the one nearest to the cloud's own axes.
    quarters = max(range(4), key=lambda count: (sides @ _turn(count * np.pi / 2))[int(abs(axes[2, 0]) > 0.9), 0])
    orientation = Rotation.from_matrix(sides @ _turn(quarters * np.pi / 2)).as_quat()
    return Box(center, size[[1, 0, 2]] if quarters % 2 else size, orientation)


def _turn(yaw: float) -> np.ndarray:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
