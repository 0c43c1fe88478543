"""Pool the candidates of several cuts of one surface, and let them confirm one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vg3d_core.perception.classes import STRUCTURE, SUPPORTS
from vg3d_core.perception.surface import Surface
from vg3d_core.perception.voxels import group_maxima

_MIN_QUALITY = 0.01
_AGREEMENT_IOU = (0.3, 0.8)


class Opinion(NamedTuple):
    """C candidate objects on a surface of V voxels, which is cut into P parts.

    Attributes:
        part: (V,) each voxel's part.
        members: (C, P) sparse, 1 for the parts of each candidate.
        quality: (C,) from 0 to 1, that it is one whole object.
        classes: (C, L) probabilities.
        weights: (V,) how much it counts at each voxel; 1 if None.
    """

    part: np.ndarray
    members: sparse.csr_matrix
    quality: np.ndarray
    classes: np.ndarray
    weights: np.ndarray | None = None


@dataclass
class Pool:
    """C candidates, made of the A atoms that no opinion divides.

    Attributes:
        atom: (V,) each voxel's atom.
        voxels: (A,) how many each atom holds.
        reach: (A, 6) metres, how far each atom goes along -x, -y, -z, x, y and z.
        members: (C, A) sparse.
        overlap: (C, C) sparse, the IoU of the candidates' voxels.
        quality: (C,) as its own opinion has it.
        scores, classes: (C,) and (C, L), as all the opinions have them.
        is_background: (C,) whether it seems a part of the building, or something that things stand on.
    """

    atom: np.ndarray
    voxels: np.ndarray
    reach: np.ndarray
    members: sparse.csr_matrix
    overlap: sparse.csr_matrix
    quality: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    is_background: np.ndarray

    def bounds(self, members: sparse.csr_matrix) -> np.ndarray:
        """(K, 2, 3) the boxes around the sets of atoms `members` (K, A), none of them empty."""
        reach = np.maximum.reduceat(self.reach[members.indices], members.indptr[:-1])
        return np.stack([-reach[:, :3], reach[:, 3:]], 1)


def pool_opinions(opinions: list[Opinion], surface: Surface, names: Sequence[str]) -> Pool:
    """A candidate's score is the mean, over the opinions, of what each thinks of its own likest candidate.

    `names` are those of the L classes.
    """
    xyz = surface.xyz
    atom = np.zeros(len(xyz), np.int64)
    for opinion in opinions:
        _, first, atom = np.unique(atom * len(xyz) + opinion.part, return_index=True, return_inverse=True)
    voxels = np.bincount(atom).astype(np.float32)
    kept = [opinion.quality >= min(_MIN_QUALITY, opinion.quality.max()) for opinion in opinions]
    members = sparse.vstack([o.members[k][:, o.part[first]] for o, k in zip(opinions, kept, strict=True)], "csr")
    quality = np.concatenate([o.quality[k] for o, k in zip(opinions, kept, strict=True)])
    classes = np.concatenate([o.classes[k] for o, k in zip(opinions, kept, strict=True)])
    source = np.repeat(np.arange(len(opinions)), [k.sum() for k in kept])

    sizes = members @ voxels
    shared = (members @ sparse.diags(voxels) @ members.T).tocoo()
    iou = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)
    is_close = iou > 0.1
    own, other, iou = shared.row[is_close], shared.col[is_close], iou[is_close]
    overlap = sparse.csr_matrix((iou, (own, other)), shared.shape)

    support = np.interp(iou, _AGREEMENT_IOU, (0, 1)) * quality[other]
    verdicts = np.zeros((len(quality), len(opinions)))
    np.maximum.at(verdicts, (own, source[other]), support)
    votes = sparse.csr_matrix((support * iou**2 + 1e-9, (own, other)), shared.shape)
    says = np.column_stack([voxels if o.weights is None else np.bincount(atom, o.weights) for o in opinions])
    scores = np.average(verdicts, axis=1, weights=members @ says)
    classes = votes @ classes
    classes /= classes.sum(1, keepdims=True)
    is_background = classes[:, np.isin(names, STRUCTURE + SUPPORTS)].sum(1) > 0.5
    reach = group_maxima(np.hstack([-xyz, xyz]), atom) + surface.voxel_size_m / 4
    return Pool(atom, voxels, reach, members, overlap, quality, scores, classes, is_background)
