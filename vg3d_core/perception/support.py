"""Find what an object stands on. Its lowest part is often out of sight, or was segmented with the table."""

from functools import cached_property

import numpy as np

from vg3d_core.perception.sight import Sight

_SAMPLES = 80_000
_TOUCHING_M = 0.025
_SMALL_GAP_M = 0.12
_SMALL_GAP_SHARE = 0.2
_HIDDEN_GAP_M = 0.5
_RIM_M = 0.006
_BESIDE_M = 0.02
_NEARBY_M = 0.15
_LAYER_M = 0.01
_LEAST_POINTS = 5


class Surroundings:
    """A level cloud `xyz` (N, 3), seen from `eye` (3,) if that is known."""

    def __init__(self, xyz: np.ndarray, eye: np.ndarray | None) -> None:
        self._xyz, self._eye = xyz, eye
        self._stride = len(xyz) // _SAMPLES + 1
        self._columns = np.ascontiguousarray(xyz[:: self._stride].T, np.float32)

    def base_height(self, own: np.ndarray, turn: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
        """Where the object with the points `own` (M,) ends below: on its support, or as it is if it hangs.

        `low` and `high` (3,) are its box's corners along the columns of `turn` (3, 3).
        """
        bottom, size = float(low[2]), high - low
        outside, drop = self._beneath(own, turn, low, high)
        beside_m = max(_BESIDE_M, 0.1 * size[:2].mean())
        small_gap = np.clip(_SMALL_GAP_SHARE * size[2], _TOUCHING_M, _SMALL_GAP_M)
        is_apart = np.abs(outside) > _RIM_M  # the rest may be the object's own rim
        gap = _highest_layer(drop[is_apart & (outside < beside_m)], small_gap)
        if gap is None and self._eye is not None:
            gap = _highest_layer(drop[is_apart & (outside < _NEARBY_M)], min(_HIDDEN_GAP_M, 4 * size.max()))
        if gap is None or gap <= 0:
            return bottom
        if gap > small_gap:
            return bottom - gap if self._is_unseen(own, bottom, gap) else bottom
        if gap > _TOUCHING_M:
            # A wall behind it or a thing under it fills the gap.
            in_gap = (outside < _BESIDE_M / 2) & (drop > _LAYER_M) & (drop < gap - _LAYER_M)
            as_dense = len(own) / self._stride * gap / (gap + size[:2].min() + size[2])
            if in_gap.sum() > max(_LEAST_POINTS, 0.3 * as_dense):
                return bottom
        return bottom - gap

    def _beneath(
        self, own: np.ndarray, turn: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far (K,) the other points near the box's bottom lie outside its footprint, and below it."""
        (x, y, z), half = self._columns, (high - low)[:2] / 2
        center, reach = (turn @ (low + high) / 2).tolist(), (np.abs(turn[:2, :2]) @ (half + _NEARBY_M)).tolist()
        is_near = (np.abs(x - center[0]) < reach[0]) & (np.abs(y - center[1]) < reach[1])
        is_near &= (z < float(low[2]) + _LAYER_M) & (z > float(low[2]) - _HIDDEN_GAP_M - _LAYER_M)
        is_near[own[own % self._stride == 0] // self._stride] = False
        near = np.flatnonzero(is_near)
        along = np.abs(turn[:2, :2].T @ np.stack([x[near] - center[0], y[near] - center[1]])) - half[:, None]
        return along.max(0), low[2] - z[near]

    def _is_unseen(self, own: np.ndarray, bottom: float, gap: float) -> bool:
        """Whether the sensor sees the object, but hardly any of the space between it and its support."""
        if self._eye is None:
            return False
        points = self._xyz[own[:: len(own) // 100 + 1]]
        lowered = points.copy()
        lowered[:, 2] = bottom - gap * np.resize([0.3, 0.5, 0.7], len(points))
        seen, below = np.split(self._sight.clearance(np.vstack([points, lowered]) - self._eye), 2)
        return bool(np.mean(seen > -_TOUCHING_M) > 0.5 and np.mean(below > -_LAYER_M) < 0.15)

    @cached_property
    def _sight(self) -> Sight:
        return Sight(self._xyz - self._eye)


def _highest_layer(drops: np.ndarray, deepest: float) -> float | None:
    """The least drop, up to `deepest`, at which `drops` (K,) crowd as they do on a level surface."""
    layers = np.bincount(((drops + _LAYER_M) / _LAYER_M).clip(0).astype(int), minlength=60)
    crowd = np.convolve(layers, np.ones(2))[1:]
    # The side of a neighbour fills all layers evenly.
    around = np.convolve(layers, np.ones(10))[5 : 5 + len(crowd)]
    is_level = (crowd >= max(_LEAST_POINTS, 0.1 * len(drops))) & (crowd > 0.45 * around)
    is_level &= (crowd >= np.roll(crowd, -1)) & (np.arange(len(crowd)) * _LAYER_M <= deepest + _LAYER_M)
    if not is_level.any():
        return None
    gap = float(np.median(drops[np.abs(drops - is_level.argmax() * _LAYER_M) < 1.5 * _LAYER_M]))
    return gap if gap <= deepest else None
