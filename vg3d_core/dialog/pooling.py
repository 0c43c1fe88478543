"""Recognise several boxes as one thing: a detector's duplicates, or a segmenter's alternatives."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.scene import SceneObject

_SAME_IOU = 0.5
_INSIDE_SHARE = 0.8
_APART_SHARE = 0.2
_NEGLIGIBLE = 0.01
_MAX_COMPARED = 64


def leaders_of(objects: Sequence[SceneObject], weights: np.ndarray) -> np.ndarray:
    """(K,) for each object, the index of the weightiest box of the same thing, which is most often its own.

    A box that spans two separate ones, such as a group of pictures, joins neither and does not unite them.
    """
    leaders = np.arange(len(objects))
    order = [index for index in np.argsort(-weights, kind="stable")[:_MAX_COMPARED] if weights[index] > _NEGLIGIBLE]
    if len(order) < 2:
        return leaders
    compared = [objects[index] for index in order]
    inside = _shares_inside(compared)
    if np.count_nonzero(inside >= _SAME_IOU) <= len(order):
        return leaders

    labels, scores = np.array([obj.label for obj in compared]), np.array([obj.score for obj in compared])
    iou = inside * inside.T / (inside + inside.T - inside * inside.T + 1e-12)
    is_fragment = (inside >= _INSIDE_SHARE) & (labels[:, None] == labels) & (scores[:, None] < scores)
    is_same = (iou >= _SAME_IOU) | is_fragment | is_fragment.T
    is_apart = np.maximum(inside, inside.T) < _APART_SHARE
    spans_two = ((is_same.astype(int) @ is_apart) * is_same).any(1)
    is_same[spans_two] = is_same[:, spans_two] = False

    is_free = np.ones(len(order), bool)
    for box in range(len(order)):
        if is_free[box]:
            containers = np.flatnonzero(is_fragment[box] & is_same[box] & is_free)
            whole = containers[0] if len(containers) else box
            members = is_same[whole] & is_free
            members[whole] = True
            is_free &= ~members
            leaders[np.array(order)[members]] = order[whole]
    return leaders


def _shares_inside(objects: Sequence[SceneObject]) -> np.ndarray:
    """(M, M) the share of each row's box that lies in each column's, measured along their own axes."""
    centers = np.array([obj.box.center for obj in objects], float)
    halves = np.array([obj.box.size for obj in objects], float) / 2
    axes = Rotation.from_quat([obj.box.orientation for obj in objects]).as_matrix()
    offsets = (centers[None] - centers[:, None]) @ axes
    reaches = (np.abs(axes.transpose(0, 2, 1)[:, None] @ axes[None]) @ halves[None, :, :, None])[..., 0]
    own = halves[:, None]
    shared = (np.minimum(own, offsets + reaches) - np.maximum(-own, offsets - reaches)).clip(0).prod(-1)
    return np.minimum(shared, shared.T) / (8 * halves.prod(-1)[:, None] + 1e-12)
