"""What the points say about each known object and each fresh segment."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from vg3d_core.scene import Box, SceneObject
from vg3d_core.tracking.comparison import EMPTY, RECOLORED, SAME, UNSEEN, Comparison, Side
from vg3d_core.tracking.memory import NO_POINTS, Points, Trace

_SHIFTED = 0.35  # tolerances
_RIM = 0.1  # the share of an object that an inexact pose puts into empty space
_AROUND_M = 0.15
_SLACK_M = 0.02


@dataclass(eq=False)
class Evidence:
    """An object of one scene, as the points of the other show it. The defaults are for a box without points.

    Attributes:
        points: (M,) its points in the new cloud.
        color: (3,) in the new cloud's light, or None.
        present, absent: the shares of its points that the other cloud confirms, and contradicts. It has not seen
            the rest.
        differs: whether any part of it differs by more than noise.
        is_shifted: whether its points as a whole have moved, if only by less than their noise.
        is_quiet: whether it neither differs nor has any part out of sight, noise aside.
        displaced: whether any part of it lies in space that the other cloud has empty.
    """

    obj: SceneObject
    trace: Trace
    points: np.ndarray = field(default_factory=lambda: NO_POINTS)
    color: np.ndarray | None = None
    present: float = 0.0
    absent: float = 1.0
    differs: bool = True
    is_shifted: bool = False
    is_quiet: bool = False
    displaced: bool = True


def of_known(objects: list[SceneObject], traces: dict[int, Trace], comparison: Comparison | None) -> list[Evidence]:
    known = [Evidence(obj, traces[obj.id], color=obj.color) for obj in objects]
    if comparison is None:
        return known
    old, partner = comparison.old, comparison.partner
    for one, points in zip(known, _heirs([one.trace.points for one in known], partner, len(old.verdict)), strict=True):
        if len(own := one.trace.points):
            one.points = points
            _weigh(one, own, old, comparison.after, comparison.has_color)
            one.is_shifted = not comparison.has_sensor_moved and comparison.offset(points) > _SHIFTED
            one.displaced = one.is_shifted or old.has_solid(own, EMPTY if comparison.after.is_view else UNSEEN)
            if comparison.has_sensor_moved and old.shares(own)[EMPTY] < _RIM:
                one.displaced = False
            one.differs = one.displaced or old.has_solid(own, RECOLORED, EMPTY)
            one.is_quiet = not (one.differs or old.is_solid[own].any())
            if one.is_shifted and one.obj.box.size.min() < 2 * comparison.tolerance_m:
                one.present, one.absent = 0.0, 1.0  # the surface behind a thin object would pass for it
    return known


def of_fresh(obj: SceneObject, points: np.ndarray, key: str, comparison: Comparison | None) -> Evidence:
    one = Evidence(obj, Trace(NO_POINTS, frozenset(obj.names), obj.box, key), points, obj.color)
    if comparison is not None and len(points):
        _weigh(one, points, comparison.new, comparison.before, comparison.has_color)
        one.differs = bool(comparison.new.is_solid[points].any())
        one.displaced = comparison.new.has_solid(points, EMPTY)
    return one


def _weigh(one: Evidence, points: np.ndarray, side: Side, other: Points, has_color: bool) -> None:
    shares = side.shares(points)
    one.present, one.absent = shares[SAME], shares[RECOLORED] + shares[EMPTY]
    if not other.is_view and shares[UNSEEN] > 0.05 and _is_mapped(one.obj.box, other):
        one.absent += shares[UNSEEN]
    if has_color:
        one.color = side.grid.rgb[points[:: len(points) // 500 + 1]].mean(0)


def _is_mapped(box: Box, cloud: Points) -> bool:
    """A map does not tell what was out of sight, but it covers a place if it has points on all sides of it."""
    center, reach = (box.center - cloud.origin).astype(np.float32), box.size / 2 + _AROUND_M
    near = cloud.xyz[np.abs(cloud.xyz[:, 0] - center[0]) < np.linalg.norm(reach)]
    local = (near - center) @ Rotation.from_quat(box.orientation).as_matrix()
    around = local[(np.abs(local) < reach).all(1), :2]
    return bool(len(around) and (around.min(0) < _SLACK_M).all() and (around.max(0) > -_SLACK_M).all())


def _heirs(owned: list[np.ndarray], partner: np.ndarray, count: int) -> list[np.ndarray]:
    """For each set of old points, the new points whose partners are in it. The sets may overlap."""
    paired = np.flatnonzero(partner >= 0)
    heirs = sparse.csr_matrix((np.ones(len(paired), bool), (partner[paired], paired)), (count, len(partner)))
    return [np.sort(heirs[own].indices) for own in owned]
