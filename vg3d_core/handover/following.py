"""Find an answer's objects again in a later scene. In doubt an object is lost: it must never become its twin."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vg3d_core.evaluation.overlap import aligned_iou, bounds_of
from vg3d_core.handover.axes import turned_like
from vg3d_core.scene import Answer, Box, Cloud, Scene, SceneObject

MAX_MOVE_M = 1.0

_SAME_PLACE_IOU = 0.5
_NOISE_M = 0.01
_SAME_POINT_M = 0.015
_SAME_COLOR = 60  # distance in RGB, each from 0 to 255
_SAME_SIZE = 0.3
_MOST_POINTS = 0.8
_SAMPLED_POINTS = 200
_SUPPORT_M = 0.05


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
    if (points := _same_points(obj, before, after)) is not None:
        return replace(obj, indices=points)  # only the segmentation has changed
    moved = _moved_to(obj, before, after, max_move_m)
    return moved and _continued(obj, moved)


def _continued(obj: SceneObject, now: SceneObject) -> SceneObject:
    # The colour and the names stay those of the answer, so that small changes cannot add up to another object.
    return replace(obj, box=turned_like(now.box, obj.box), indices=now.indices)


def _in_same_place(obj: SceneObject, scene: Scene) -> SceneObject | None:
    reach = np.linalg.norm(obj.box.size) / 2 + _NOISE_M
    near = [other for other in scene.objects if _distance(obj, other) < reach and _looks_alike(obj, other)]
    overlaps = [_overlap(obj.box, other.box) for other in near]
    return near[int(np.argmax(overlaps))] if near and max(overlaps) >= _SAME_PLACE_IOU else None


def _moved_to(obj: SceneObject, before: Scene, after: Scene, max_move_m: float) -> SceneObject | None:
    """The one newcomer like `obj`, if nothing else like it has left, and neither place was merely out of sight."""

    def are_alike(other: SceneObject) -> bool:
        return _looks_alike(obj, other) and _has_same_size(obj, other) and bool(obj.names.keys() & other.names.keys())

    def is_only_in(scene: Scene, other: SceneObject, other_scene: Scene) -> bool:
        return _in_same_place(other, other_scene) is None and _same_points(other, scene, other_scene) is None

    arrivals = [other for other in after.objects if are_alike(other) and is_only_in(after, other, before)]
    if len(arrivals) != 1 or _distance(obj, arrivals[0]) > max_move_m:
        return None
    twins = [other for other in before.objects if are_alike(other) and _overlap(obj.box, other.box) < _SAME_PLACE_IOU]
    if any(is_only_in(before, twin, after) for twin in twins):
        return None
    return arrivals[0] if _is_in_sight(obj.box, after.cloud) and _is_in_sight(arrivals[0].box, before.cloud) else None


def _looks_alike(obj: SceneObject, other: SceneObject) -> bool:
    """By colour where there is one, since an object's name may change from one cloud to the next."""
    if obj.color is None or other.color is None:
        return obj.label in other.names
    return bool(np.linalg.norm(obj.color.astype(float) - other.color) < _SAME_COLOR)


def _has_same_size(obj: SceneObject, other: SceneObject) -> bool:
    first, second = (np.r_[np.sort(box.size[:2]), box.size[2]] for box in (obj.box, other.box))
    return bool((np.abs(first - second) <= _SAME_SIZE * np.maximum(first, second) + _NOISE_M).all())


def _same_points(obj: SceneObject, scene: Scene, other_scene: Scene) -> np.ndarray | None:
    """The indices (M,) of the points in the box of `obj` in another scene, if nearly all its own have one there."""
    own, other = scene.cloud, other_scene.cloud
    if own is None or other is None or not len(obj.indices):
        return None
    if obj.box.size.min() < 2 * _SAME_POINT_M:
        return None  # the surface behind a thin object would pass for it
    inside = _points_in(obj.box, obj.box.size / 2 + _NOISE_M, other)
    if not len(inside):
        return None
    sample = obj.indices[:: len(obj.indices) // _SAMPLED_POINTS + 1]
    distances, nearest = cKDTree(other.xyz[inside], balanced_tree=False).query(own.xyz[sample])
    same = distances < _SAME_POINT_M
    if own.rgb is not None and other.rgb is not None:
        same &= np.linalg.norm(own.rgb[sample].astype(float) - other.rgb[inside[nearest]], axis=1) < _SAME_COLOR
    if same.mean() < _MOST_POINTS:
        return None
    # Without the table or the wall that the box touches.
    distances, _ = cKDTree(own.xyz[obj.indices], balanced_tree=False).query(
        other.xyz[inside], distance_upper_bound=_SAME_POINT_M
    )
    return inside[np.isfinite(distances)]


def _is_in_sight(box: Box, cloud: Cloud | None) -> bool:
    """Whether the cloud shows the surface under the middle of the box. Boxes without a cloud see everywhere."""
    half_size = np.r_[np.maximum(0.35 * box.size[:2], _SAME_POINT_M), box.size[2] / 2 + _SUPPORT_M]
    return cloud is None or len(_points_in(box, half_size, cloud)) > 0


def _points_in(box: Box, half_size: np.ndarray, cloud: Cloud) -> np.ndarray:
    near = np.flatnonzero(np.abs(cloud.xyz[:, 0] - float(box.center[0])) <= np.linalg.norm(half_size))
    with np.errstate(invalid="ignore"):
        local = (cloud.xyz[near] - box.center) @ Rotation.from_quat(box.orientation).as_matrix()
    return near[(np.abs(local) <= half_size).all(axis=1)]


def _distance(obj: SceneObject, other: SceneObject) -> float:
    return float(np.linalg.norm(obj.box.center - other.box.center))


def _overlap(first: Box, second: Box) -> float:
    """IoU along the axes of `first`, with a margin so that noise does not part two views of a thin object."""
    axes = Rotation.from_quat(first.orientation).as_matrix()
    margin = np.array([[-_NOISE_M], [_NOISE_M]])
    return float(aligned_iou(*(bounds_of(box.corners() @ axes) + margin for box in (first, second))))
