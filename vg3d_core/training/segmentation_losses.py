"""The segmenter's losses on one scan."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.evaluation.overlap import aligned_iou
from vg3d_core.models.segmentation import SegmentationLogits
from vg3d_core.perception.classes import CLASSES, STRUCTURE
from vg3d_core.perception.graph import HEADINGS, NEAR
from vg3d_core.perception.voxels import group_maxima
from vg3d_core.training.segmentation_examples import LabelledGraph

_LOW_SIDES, _HIGH_SIDES = [HEADINGS // 2, 3 * HEADINGS // 4, -1], [0, HEADINGS // 4, -2]
_FAR_EDGE_WEIGHT = 0.4
_IS_STRUCTURE = np.isin(CLASSES, STRUCTURE)


def segmentation_losses(logits: SegmentationLogits, example: LabelledGraph) -> dict[str, Tensor]:
    """Unlabelled parts of the scan count for nothing. A small object counts about as much as a large one."""
    graph, candidates = example.graph, logits.candidates
    overlap = example.overlap.astype(np.float32)
    instance = overlap.argmax(1)
    is_known = instance < len(example.classes)
    instance = np.where(is_known, instance, 0)
    object_voxels = overlap[:, :-1].sum(0)
    importance = is_known * (object_voxels[instance] + 50) ** -0.5

    ends = graph.neighbours[:, : logits.affinity.shape[1]]
    is_same = instance[ends] == instance[:, None]
    edge_weights = np.sqrt(importance[:, None] * importance[ends]) * np.where(is_same, 1, 1.5)
    edge_weights[:, :NEAR] *= graph.contact > 0
    edge_weights[:, NEAR:] *= _FAR_EDGE_WEIGHT

    shared = np.add.reduceat(overlap[candidates.member], np.flatnonzero(np.diff(candidates.owner, prepend=-1)))
    voxels, known_voxels = shared.sum(1), shared[:, :-1].sum(1)
    mask_iou = shared[:, :-1] / (((voxels + known_voxels) / 2)[:, None] + object_voxels - shared[:, :-1] + 1e-6)
    match = mask_iou.argmax(1)
    unreached = np.full((len(object_voxels), graph.reach.shape[1]), -1e3)
    object_reach = group_maxima(
        np.vstack([graph.reach[is_known], unreached]), np.concatenate([instance[is_known], np.arange(len(unreached))])
    )
    pad = graph.voxel_size_m / 2
    box_iou = aligned_iou(
        *(
            np.stack([-reach[:, _LOW_SIDES] - pad, reach[:, _HIGH_SIDES] + pad], 1)
            for reach in (candidates.reach, object_reach[match])
        )
    )
    iou = (mask_iou.max(1) + box_iou) / 2
    is_judged = known_voxels > 0.5 * voxels
    match_counts = np.bincount(match, iou, len(object_voxels))[match]
    class_weights = (
        is_judged * (iou + 0.02) / np.sqrt(match_counts + 0.2) * np.where(_IS_STRUCTURE[example.classes[match]], 0.5, 1)
    )

    def tensor(values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(logits.quality.device)

    def mean(losses: Tensor, weights: np.ndarray) -> Tensor:
        return (losses * tensor((weights / (weights.sum() + 1e-6)).astype(np.float32))).sum()

    def binary(values: Tensor, wanted: np.ndarray) -> Tensor:
        return functional.binary_cross_entropy_with_logits(values, tensor(wanted).float(), reduction="none")

    def naming(values: Tensor, objects: np.ndarray) -> Tensor:
        return functional.cross_entropy(values, tensor(example.classes[objects]), reduction="none")

    return {
        "affinity": 4 * mean(binary(logits.affinity, is_same), edge_weights),
        "quality": 2 * mean(binary(logits.quality, ((iou - 0.2) / 0.65).clip(0, 1)), is_judged),
        "superpoint_class": 0.4 * mean(naming(logits.superpoint_class, instance), importance),
        "candidate_class": 0.6 * mean(naming(logits.candidate_class, match), class_weights),
    }
