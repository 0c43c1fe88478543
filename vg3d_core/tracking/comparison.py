"""Compare a cloud with the remembered points. Unlike segments, points change only when the world does."""

from dataclasses import dataclass, replace

import numba
import numpy as np

from vg3d_core.perception.sight import Sight
from vg3d_core.tracking.grid import Grid, area_around, build_grid, find_partners
from vg3d_core.tracking.memory import Points

# What the other cloud shows at a point: the same; another colour; empty space; something in front; nothing at all.
SAME, RECOLORED, EMPTY, HIDDEN, UNSEEN = range(5)

_TOLERANCES_M = 0.008 * 1.5 ** np.arange(6)
_POSE_ERROR_M = 0.015
_NOISE_DOUBLES_AT_M = 1.5
_NOISIEST_FROM_M = 4.0
_CLOSE = 0.3  # tolerances
_SOLID_CELLS = 3.5
_SAMPLES = 2_000


@dataclass(frozen=True, eq=False)
class Side:
    """N points as the other cloud shows them.

    Attributes:
        verdict: (N,) from SAME to UNSEEN.
        is_solid: (N,) whether the point differs together with a patch around it, as noise does not.
    """

    grid: Grid
    verdict: np.ndarray
    is_solid: np.ndarray

    def shares(self, points: np.ndarray) -> np.ndarray:
        """(5,) each verdict's share of `points` (M,)."""
        return np.bincount(self.verdict[points], minlength=5) / max(len(points), 1)

    def has_solid(self, points: np.ndarray, *verdicts: int) -> bool:
        return bool(np.isin(self.verdict[points][self.is_solid[points]], verdicts).any())


class Comparison:
    """The `old` and the `new` Side of two sets of points.

    Attributes:
        tolerance_m: how far two readings of one spot may differ, close to the sensor.
        partner: (N,) for each new point an old one at its place, or -1.
        light: (3,) the factors from old colours to new ones.
        is_still, has_sensor_moved: whether both are views from one place, and whether they are views from two.
    """

    def __init__(self, before: Points, after: Points) -> None:
        self.before, self.after = before, after
        self.shift = (before.origin - after.origin).astype(np.float32)
        self.is_still = before.is_view and after.is_view and bool(np.linalg.norm(self.shift) < _TOLERANCES_M[0])
        self.has_sensor_moved = before.is_view and after.is_view and not self.is_still
        self.has_color = before.rgb is not None and after.rgb is not None
        old_rgb, new_rgb = (
            side.rgb if side.rgb is not None and self.has_color else np.zeros(side.xyz.shape, np.uint8)
            for side in (before, after)
        )
        for self.tolerance_m in _TOLERANCES_M:
            old = build_grid(_in_units(before.xyz, self.shift, self.tolerance_m, after.is_view), old_rgb)
            new = build_grid(_in_units(after.xyz, 0 * self.shift, self.tolerance_m, after.is_view), new_rgb)
            sample, partner = _sample_partners(new, old)
            matched = [np.sum(found >= 0) / max(len(found), 1) for found in (partner, _sample_partners(old, new)[1])]
            # Two samplings of a sparse cloud lie further apart than their noise. So do views by inexact poses.
            is_sparse = len(new.xyz) < 2 * len(new.keys)
            is_loose = self.has_sensor_moved and self.tolerance_m < _POSE_ERROR_M
            if (matched[0] > 0.95 and matched[1] > 0.85) or not (is_sparse or is_loose):
                break

        self.light = _light(old_rgb[partner[partner >= 0]], new_rgb[sample][partner >= 0])
        if (self.light != 1).any():
            old = old._replace(rgb=(old_rgb * self.light).clip(0, 255).round().astype(np.uint8))
        self.partner, is_alike = find_partners(new.xyz, new.rgb, old, _CLOSE)
        self.new = self._judge(new, self.partner, is_alike, after.xyz, -self.shift, before)
        self.old = self._judge(old, *find_partners(old.xyz, old.rgb, new, 1.0), before.xyz, self.shift, after)

    def changed_places(self, ignored: np.ndarray) -> np.ndarray:
        """(K, 3) the points that have come, and those that have gone but for the old points `ignored` (M,)."""
        gone = (RECOLORED, EMPTY) if self.after.is_view else (RECOLORED, UNSEEN)
        differing = np.flatnonzero(self.old.is_solid)
        differing = differing[np.isin(self.old.verdict[differing], gone) & ~np.isin(differing, ignored)]
        return np.concatenate([self.after.xyz[self.new.is_solid], self.before.xyz[differing] + self.shift])

    def merged(self, keeps_old: np.ndarray, keeps_new: np.ndarray) -> tuple[Points, np.ndarray, np.ndarray]:
        """The marked points of both sides; and the place among them of each old and each new point, or -1.

        A new point that is not kept has its partner's place.
        """
        old, new = np.flatnonzero(keeps_old), np.flatnonzero(keeps_new)
        of_old = np.full(len(keeps_old) + 1, -1)
        of_old[old] = np.arange(len(old))
        of_new = of_old[self.partner]
        of_new[new] = len(old) + np.arange(len(new))
        xyz = np.concatenate([self.before.xyz.take(old, axis=0) + self.shift, self.after.xyz.take(new, axis=0)])
        rgb = None
        if self.has_color:
            rgb = np.concatenate([self.old.grid.rgb.take(old, axis=0), self.new.grid.rgb.take(new, axis=0)])
        return replace(self.after, xyz=xyz, rgb=rgb), of_old[:-1], of_new

    def offset(self, new_points: np.ndarray) -> float:
        """How far `new_points` (M,) lie from their partners on average, in tolerances. Noise cancels out."""
        sample = new_points[:: len(new_points) // _SAMPLES + 1]
        steps = self.new.grid.xyz[sample] - self.old.grid.xyz[self.partner[sample]]
        return float(np.linalg.norm(steps.sum(0)) / (len(sample) + 20))

    def _judge(
        self, grid: Grid, partner: np.ndarray, is_alike: np.ndarray, xyz: np.ndarray, shift: np.ndarray, other: Points
    ) -> Side:
        verdict = np.where(is_alike, np.int8(SAME), np.where(partner >= 0, np.int8(RECOLORED), np.int8(UNSEEN)))
        if other.is_view and len(alone := np.flatnonzero(partner < 0)) and len(other.xyz):
            seen = xyz[alone] + shift
            clearance = Sight(other.xyz).clearance(seen)
            ranges = np.linalg.norm(seen, axis=1).clip(max=_NOISIEST_FROM_M)
            is_empty = clearance > self.tolerance_m * (1 + (ranges / _NOISE_DOUBLES_AT_M) ** 2)
            verdict[alone] = np.where(is_empty, EMPTY, np.where(np.isnan(clearance), UNSEEN, HIDDEN))
        is_solid = np.zeros(len(verdict), bool)
        for differs in ((verdict == RECOLORED) | (verdict == EMPTY), verdict >= HIDDEN):
            points = np.flatnonzero(differs)
            is_solid[points] = area_around(grid, points) > _SOLID_CELLS
        return Side(grid, verdict, is_solid)


def _sample_partners(grid: Grid, other: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Some of a grid's points (M,), and their partners (M,) in the other."""
    sample = np.arange(0, len(grid.xyz), len(grid.xyz) // _SAMPLES + 1)
    return sample, find_partners(grid.xyz[sample], grid.rgb[sample], other, 0.0)[0]


def _light(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(3,) how exposure and white balance have changed between the colours (M, 3) of the same spots."""
    factors = np.median((new + 4.0) / (old + 4.0), axis=0) if len(old) > _SAMPLES / 4 else np.ones(3)
    return (factors if np.abs(np.log(factors)).max() > 0.1 else np.ones(3)).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _in_units(xyz: np.ndarray, shift: np.ndarray, tolerance_m: float, is_view: bool) -> np.ndarray:
    """(N, 3) the shifted points in a space where noise is one unit wide. In a view it grows with the range squared."""
    units = np.empty_like(xyz)
    far_slope = 1 / (1 + (_NOISIEST_FROM_M / _NOISE_DOUBLES_AT_M) ** 2)
    for i in range(len(xyz)):
        x, y, z = xyz[i, 0] + shift[0], xyz[i, 1] + shift[1], xyz[i, 2] + shift[2]
        scale = 1 / tolerance_m
        if is_view:
            distance = np.sqrt(x * x + y * y + z * z) + 1e-6
            near = _NOISE_DOUBLES_AT_M * np.arctan(np.float32(min(distance, _NOISIEST_FROM_M) / _NOISE_DOUBLES_AT_M))
            scale *= (near + far_slope * max(distance - _NOISIEST_FROM_M, 0)) / distance
        units[i, 0], units[i, 1], units[i, 2] = x * scale, y * scale, z * scale
    return units
