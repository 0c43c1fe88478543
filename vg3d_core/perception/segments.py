"""Choose, among the segmenter's candidates, the objects of the scene."""

from dataclasses import dataclass

import numpy as np
import torch

from vg3d_core.models.object_table import NAMES_PER_OBJECT
from vg3d_core.models.segmentation import SegmentationNetwork
from vg3d_core.perception.graph import build_graph
from vg3d_core.perception.superpoints import find_superpoints
from vg3d_core.perception.surface import Surface

_MIN_SCORE = 0.02


@dataclass
class Segment:
    """`points` (M,) index the surface's input points; `names` are probabilities, best first."""

    points: np.ndarray
    score: float
    names: dict[str, float]


@torch.inference_mode()
def segment(surface: Surface, network: SegmentationNetwork) -> list[Segment]:
    """Named segments of a level surface, surest first. No two share a point."""
    superpoint, links = find_superpoints(surface)
    logits = network(build_graph(surface, superpoint, links))
    scores = logits.quality.sigmoid().cpu().numpy()
    probabilities, classes = (top.tolist() for top in logits.candidate_class.softmax(1).topk(NAMES_PER_OBJECT))

    members = logits.candidates.members()
    chosen: list[int] = []
    owner = np.full(superpoint.max() + 1, -1)
    for candidate in np.argsort(-scores):
        if scores[candidate] >= _MIN_SCORE and (owner[members[candidate]] < 0).all():
            owner[members[candidate]] = len(chosen)
            chosen.append(candidate)

    owner_of_point = owner[superpoint][surface.voxel_of_point]
    counts = np.bincount(owner_of_point + 1, minlength=len(chosen) + 1)
    points = np.split(np.argsort(owner_of_point, kind="stable"), counts.cumsum())[1:-1]
    names = network.config.classes
    return [
        Segment(own, float(scores[c]), {names[k]: p for k, p in zip(classes[c], probabilities[c], strict=True)})
        for c, own in zip(chosen, points, strict=True)
    ]
