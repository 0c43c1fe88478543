"""Find an answer's objects again in a later scene. In doubt an object is lost: it must never become its twin."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.answer import Answer
from vg3d_core.evaluation.overlap import aligned_iou, bounds_of
from vg3d_core.handover.axes import turned_like
from vg3d_core.handover.evidence import NOISE_M, SAME_COLOR, same_points, vacant_share
from vg3d_core.scene import Box, Scene, SceneObject

MAX_MOVE_M = 1.0

_SAME_PLACE_IOU = 0.5
_SAME_SIZE = 0.3
_VACANT_SHARE = 0.6


def follow_answer(answer: Answer, before: Scene, after: Scene, max_move_m: float = MAX_MOVE_M) -> Answer | None:
    """The answer about `before` with its objects as `after` shows them, or None if it has lost a found target.

    The objects keep their ids. Anchors and other candidates stay only while they are in their places.
    """
    found = {}
    for obj in (answer.target, answer.destination):
        if obj is not None and answer.status == "found":
            found[obj.id] = follow(obj, before, after, max_move_m)
    if answer.target and answer.status == "found" and found[answer.target.id] is None:
        return None
    for obj in (*answer.anchors, *(candidate for candidate, _ in answer.candidates)):
        if obj.id not in found:
            same = _in_same_place(obj, after)
            found[obj.id] = same and _continued(obj, same)
    return replace(
        answer,
        target=answer.target and found.get(answer.target.id),
        destination=answer.destination and found.get(answer.destination.id),
        anchors=[now for obj in answer.anchors if (now := found[obj.id])],
        candidates=[(now, probability) for obj, probability in answer.candidates if (now := found[obj.id])],
    )


def follow(obj: SceneObject, before: Scene, after: Scene, max_move_m: float = MAX_MOVE_M) -> SceneObject | None:
    """An object of `before` as `after` shows it, with its own id and label; None if it is gone."""
    if same := _in_same_place(obj, after):
        return _continued(obj, same)
    if (points := same_points(obj, before, after)) is not None:
        return replace(obj, indices=points)  # only the segmentation has changed
    moved = _moved_to(obj, before, after, max_move_m)
    return moved and _continued(obj, moved)


def _continued(obj: SceneObject, now: SceneObject) -> SceneObject:
    # The colour and the names stay those of the answer, so that small changes cannot add up to another object.
    return replace(obj, box=turned_like(now.box, obj.box), indices=now.indices)


def _in_same_place(obj: SceneObject, scene: Scene) -> SceneObject | None:
    reach = np.linalg.norm(obj.box.size) / 2 + NOISE_M
    near = [other for other in scene.objects if _distance(obj, other) < reach and _looks_alike(obj, other)]
    overlaps = [_overlap(obj.box, other.box) for other in near]
    return near[int(np.argmax(overlaps))] if near and max(overlaps) >= _SAME_PLACE_IOU else None


def _moved_to(obj: SceneObject, before: Scene, after: Scene, max_move_m: float) -> SceneObject | None:
    """The one newcomer like `obj`, if nothing else like it has left, and both places were once seen empty."""

    def are_alike(other: SceneObject) -> bool:
        return _looks_alike(obj, other) and _has_same_size(obj, other) and bool(obj.names.keys() & other.names.keys())

    def is_only_in(scene: Scene, other: SceneObject, other_scene: Scene) -> bool:
        return _in_same_place(other, other_scene) is None and same_points(other, scene, other_scene) is None

    arrivals = [other for other in after.objects if are_alike(other) and is_only_in(after, other, before)]
    if len(arrivals) != 1 or _distance(obj, arrivals[0]) > max_move_m:
        return None
    twins = [other for other in before.objects if are_alike(other) and _overlap(obj.box, other.box) < _SAME_PLACE_IOU]
    if any(is_only_in(before, twin, after) for twin in twins):
        return None
    # Segments come and go in a still world, so the points must show it too. After a nudge, part of each place is full.
    needed = _VACANT_SHARE * (1 - _overlap(obj.box, arrivals[0].box))
    has_moved = vacant_share(obj, before, after) > needed and vacant_share(arrivals[0], after, before) > needed
    return arrivals[0] if has_moved else None


def _looks_alike(obj: SceneObject, other: SceneObject) -> bool:
    """By colour where there is one, since an object's name may change from one cloud to the next."""
    if obj.color is None or other.color is None:
        return obj.label in other.names
    return bool(np.linalg.norm(obj.color.astype(float) - other.color) < SAME_COLOR)


def _has_same_size(obj: SceneObject, other: SceneObject) -> bool:
    first, second = (np.r_[np.sort(box.size[:2]), box.size[2]] for box in (obj.box, other.box))
    return bool((np.abs(first - second) <= _SAME_SIZE * np.maximum(first, second) + NOISE_M).all())


def _distance(obj: SceneObject, other: SceneObject) -> float:
    return float(np.linalg.norm(obj.box.center - other.box.center))


def _overlap(first: Box, second: Box) -> float:
    """IoU along the axes of `first`, with a margin so that noise does not part two views of a thin object."""
    axes = Rotation.from_quat(first.orientation).as_matrix()
    margin = np.array([[-NOISE_M], [NOISE_M]])
    return float(aligned_iou(*(bounds_of(box.corners() @ axes) + margin for box in (first, second))))
