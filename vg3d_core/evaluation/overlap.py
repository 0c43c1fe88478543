"""How much two boxes overlap."""

import numpy as np

from vg3d_core.scene import Box


def aligned_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of axis-aligned boxes (..., 2, 3), each its lowest corner and its highest."""
    shared = (
        (np.minimum(first[..., 1, :], second[..., 1, :]) - np.maximum(first[..., 0, :], second[..., 0, :]))
        .clip(0)
        .prod(-1)
    )
    volumes = [np.diff(box, axis=-2)[..., 0, :].clip(0).prod(-1) for box in (first, second)]
    return shared / (volumes[0] + volumes[1] - shared + 1e-12)


def bounds_of(points: np.ndarray) -> np.ndarray:
    """(2, 3) the axis-aligned box around `points` (N, 3)."""
    return np.stack([points.min(0), points.max(0)])


def box_iou(first: Box, second: Box) -> float:
    """The IoU of the axis-aligned boxes around two boxes, as the ScanNet benchmarks measure it."""
    return float(aligned_iou(bounds_of(first.corners()), bounds_of(second.corners())))
