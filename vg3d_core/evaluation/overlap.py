"""How much two boxes, or two sets of masks, overlap."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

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


def mask_overlap(found: Sequence[np.ndarray], truth: np.ndarray) -> tuple[float, float, float]:
    """One image's overlap precision, recall and F-measure, as UOIS-Net (Xie et al. 2021) defines them.

    `found` holds each predicted object's pixel indices; `truth` (N,) is each pixel's object, or -1. The Hungarian
    method pairs the masks by their own F-measure. Every pixel of an unpaired mask counts as an error.
    """
    true_sizes, found_sizes = np.bincount(truth + 1)[1:], np.array([len(mask) for mask in found])
    if not len(found) or not len(true_sizes):
        return float(not len(found)), float(not len(true_sizes)), float(len(found) == len(true_sizes))
    shared = np.array([np.bincount(truth[mask] + 1, minlength=len(true_sizes) + 1)[1:] for mask in found])
    hits = shared[linear_sum_assignment(shared / (found_sizes[:, None] + true_sizes + 1e-9), maximize=True)].sum()
    return hits / found_sizes.sum(), hits / true_sizes.sum(), 2 * hits / (found_sizes.sum() + true_sizes.sum())
