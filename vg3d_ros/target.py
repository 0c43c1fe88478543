"""Decide whether a newer scene still shows a target where it was found."""

import numpy as np

from vg3d_core import Box, Scene, SceneObject

MIN_OVERLAP = 0.5
# Added around both boxes, so that sensor noise does not part two views of a thin object.
MARGIN_M = 0.01


def is_still_there(target: SceneObject, scene: Scene) -> bool:
    """Whether some object fills the target's box and may go by the target's name."""
    return any(target.label in obj.names and _overlap(target.box, obj.box) >= MIN_OVERLAP for obj in scene.objects)


def _overlap(a: Box, b: Box) -> float:
    """Intersection over union of the boxes' axis-aligned bounds."""
    corners = np.stack([a.corners(), b.corners()])
    low, high = corners.min(axis=1) - MARGIN_M, corners.max(axis=1) + MARGIN_M
    intersection = np.clip(high.min(axis=0) - low.max(axis=0), 0, None).prod()
    return float(intersection / ((high - low).prod(axis=1).sum() - intersection))
