"""Decide which fresh segment is which known object. In doubt an object is lost: it must never become its twin."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vg3d_core.evaluation.overlap import aligned_iou, bounds_of
from vg3d_core.scene import Box
from vg3d_core.tracking.evidence import Evidence
from vg3d_core.tracking.grid import same_color

MAX_MOVE_M = 1.0
NOISE_M = 0.01

_SAME_PLACE_IOU = 0.5
_SAME_POINTS = 0.7
_GROWN_IOU = 0.25
_SAME_SIZE = 0.3
_IN_SIGHT = 0.2
_GONE = 0.2
_VACATED = 0.25
_TURNED_RAD = np.radians(10)


def stays(known: Evidence) -> bool:
    """Whether the points alone show the object where it was."""
    return known.present >= _IN_SIGHT and not is_gone(known)


def is_gone(known: Evidence) -> bool:
    return known.absent >= _GONE and (known.differs or known.absent > known.present)


def pair_up(known: list[Evidence], fresh: list[Evidence], max_move_m: float) -> dict[Evidence, Evidence]:
    """The fresh segment of each known object that has one."""
    if not known or not fresh:
        return {}
    by_key = {new.trace.key: new for new in fresh if new.trace.key}
    pairs = {
        old: new
        for old in known
        if (new := by_key.get(old.trace.key))
        and old.trace.kinds & new.trace.kinds
        and _distance(old, new) <= max_move_m + NOISE_M
    }
    keyed = set(pairs)
    pairs |= _in_place([old for old in known if old not in pairs], _unpaired(fresh, pairs))

    left = [old for old in known if old not in pairs and not stays(old)]
    for old, new in list(pairs.items()):
        # What looks like a nudge may be a twin that has taken its place.
        if old not in keyed and has_moved(old, new, NOISE_M) and _twins(old, new, filter(is_gone, left), max_move_m):
            del pairs[old]
            old.present, old.absent = 0.0, 1.0
            left.append(old)
    arrivals = [new for new in _unpaired(fresh, pairs) if new.present < 1 - _GONE]
    tree = cKDTree(np.reshape([new.obj.box.center for new in arrivals], (-1, 3)))
    for old in left:
        near = (arrivals[at] for at in sorted(tree.query_ball_point(old.obj.box.center, max_move_m)))
        alike = [new for new in near if _may_pair(old, new) and is_twin(old, new)]
        best = max(alike, key=lambda new: new.obj.score, default=None)
        if (
            best is not None
            and best not in pairs.values()
            and not _twins(best, best, alike, np.inf)
            and not _twins(old, best, left, max_move_m)
            and _has_changed_places(old, best)
        ):
            pairs[old] = best
    return pairs


def has_moved(old: Evidence, new: Evidence, least_m: float) -> bool:
    """Whether the object has shifted or turned since that was last reported, and the points bear it out."""
    before, after = old.trace.place, new.obj.box
    is_borne_out = is_gone(old) or (old.differs and (new.differs or old.displaced))
    if not (is_borne_out and _has_same_size(before, after)):
        return False
    turn = (Rotation.from_quat(before.orientation).inv() * Rotation.from_quat(after.orientation)).as_rotvec()[2]
    is_long = [box.size[:2].max() > 1.3 * box.size[:2].min() for box in (before, after)]
    turn += np.pi / 2 * ((before.size[0] > before.size[1]) != (after.size[0] > after.size[1]))
    has_turned = all(is_long) and abs(np.sin(turn)) > np.sin(_TURNED_RAD) and (old.displaced or new.displaced)
    # An object that is only seen more or less fully keeps one of its sides.
    axes = Rotation.from_quat(before.orientation).as_matrix()
    steps = bounds_of(after.corners() @ axes) - bounds_of(before.corners() @ axes)
    shift = np.abs(steps).min(0) * (steps[0] * steps[1] > 0)
    return bool(has_turned or np.linalg.norm(shift) > least_m)


def is_twin(first: Evidence, second: Evidence) -> bool:
    return (
        bool(first.trace.kinds & second.trace.kinds)
        and _looks_alike(first, second)
        and _has_same_size(first.obj.box, second.obj.box)
    )


def overlap(first: Box, second: Box) -> float:
    """IoU along the axes of `first`, with a margin so that noise does not part two views of a thin object."""
    axes = Rotation.from_quat(first.orientation).as_matrix()
    margin = np.array([[-NOISE_M], [NOISE_M]])
    return float(aligned_iou(*(bounds_of(box.corners() @ axes) + margin for box in (first, second))))


def _in_place(known: list[Evidence], fresh: list[Evidence]) -> dict[Evidence, Evidence]:
    if not fresh:
        return {}
    tree = cKDTree([new.obj.box.center for new in fresh])
    fits = [
        (fit, old, fresh[near])
        for old in known
        for near in tree.query_ball_point(old.obj.box.center, np.linalg.norm(old.obj.box.size) + NOISE_M)
        if (fit := _fit(old, fresh[near])) >= _SAME_PLACE_IOU
    ]
    pairs: dict[Evidence, Evidence] = {}
    taken = set()
    for _, old, new in sorted(fits, key=lambda fit: -fit[0]):
        if old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _fit(old: Evidence, new: Evidence) -> float:
    """From 0 to 1, how well a segment is a known object in its place: by the points that both hold, or by the boxes."""
    if not _may_pair(old, new):
        return 0.0
    if stays(old):
        shared = np.searchsorted(new.points, old.points[:: len(old.points) // 200 + 1]).clip(max=len(new.points) - 1)
        share = np.mean(new.points[shared] == old.points[:: len(old.points) // 200 + 1]) if len(new.points) else 0.0
        # Of a segment that holds two known objects, neither is the whole.
        own = share * len(old.points) / max(new.present * len(new.points), 1)
        is_a_part = not old.displaced and new.obj.box.size.prod() < old.obj.box.size.prod()
        if min(share, own) > _SAME_POINTS and (is_a_part or overlap(old.obj.box, new.obj.box) > _GROWN_IOU):
            return float(min(share, own))
        if not old.displaced:
            return 0.0
    is_near = _distance(old, new) < np.linalg.norm(old.obj.box.size) / 2 + NOISE_M
    return overlap(old.obj.box, new.obj.box) if is_near and _looks_alike(old, new) else 0.0


def _has_changed_places(old: Evidence, new: Evidence) -> bool:
    """Segments come and go in a still world, so the points must show it. After a nudge, part of each place is full."""
    shared = overlap(old.obj.box, new.obj.box)
    return all(one.absent > _VACATED * (1 - shared) and one.present < 0.3 + 2 * shared for one in (old, new))


def _twins(one: Evidence, arrival: Evidence, others: Iterable[Evidence], reach_m: float) -> bool:
    """Whether one of `others` is like `one` without being another outline of it, and within reach of `arrival`."""
    return any(
        other is not one
        and _distance(other, arrival) <= reach_m
        and is_twin(one, other)
        and overlap(one.obj.box, other.obj.box) < _SAME_PLACE_IOU
        for other in others
    )


def _unpaired(fresh: list[Evidence], pairs: dict[Evidence, Evidence]) -> list[Evidence]:
    taken = set(pairs.values())
    return [new for new in fresh if new not in taken]


def _may_pair(old: Evidence, new: Evidence) -> bool:
    return not (old.trace.key and new.trace.key)


def _looks_alike(first: Evidence, second: Evidence) -> bool:
    """By colour where there is one, since an object's name may change from one cloud to the next."""
    if first.color is None or second.color is None:
        return bool(first.trace.kinds & second.trace.kinds)
    colors = np.array([first.color, second.color], np.uint8)
    return same_color(colors, 0, colors, 1)


def _has_same_size(first: Box, second: Box) -> bool:
    sizes = np.array([(*sorted(box.size[:2]), box.size[2]) for box in (first, second)])
    return bool((np.abs(sizes[0] - sizes[1]) <= _SAME_SIZE * sizes.max(0) + NOISE_M).all())


def _distance(first: Evidence, second: Evidence) -> float:
    return math.dist(first.obj.box.center, second.obj.box.center)
