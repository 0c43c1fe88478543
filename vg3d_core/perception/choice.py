"""Choose, among pooled candidates, the objects of the scene and the likeliest other readings of it."""

import numpy as np
from scipy import sparse

from vg3d_core.evaluation.overlap import aligned_iou
from vg3d_core.perception.pool import Pool

_MOST_TAKEN = 0.2
_OWN_SAY = 0.2
_CARVING_SCORE = 0.2
_CARVED_SHARE = 0.3
_LIKE_IOU = 0.4
_LEAST_VOTE = 0.4
_COVERING_IOU = (0.15, 0.7)
_LEAST_GAIN = 0.002


def choose_objects(pool: Pool, min_score: float) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The candidates (K,) that are objects, surest first, and their atoms (K, A). No two share an atom.

    A wall scores well with or without its picture, so a fairly sure thing may take its atoms from a background.
    """
    sizes = pool.members @ pool.voxels
    # For each atom: 0 if it is free, the size of the background that holds it, or -1 if a thing does.
    holder = np.zeros(len(pool.voxels))
    atoms_of = np.split(pool.members.indices, pool.members.indptr[1:-1])
    surest = []
    for candidate in np.argsort(-pool.scores - _OWN_SAY * pool.quality, kind="stable"):
        atoms = atoms_of[candidate]
        if pool.scores[candidate] < min_score:
            continue
        is_taken = holder[atoms] != 0
        if pool.scores[candidate] >= _CARVING_SCORE and not pool.is_background[candidate]:
            is_taken &= _CARVED_SHARE * holder[atoms] < sizes[candidate]
        if pool.voxels[atoms] @ is_taken <= _MOST_TAKEN * sizes[candidate]:
            holder[atoms[holder[atoms] >= 0]] = sizes[candidate] if pool.is_background[candidate] else -1
            surest.append(candidate)
    chosen = np.array(sorted(surest, key=lambda candidate: -pool.scores[candidate]), int)

    # An atom goes to the object whose like candidates most agree on it.
    likes = pool.overlap[chosen]
    likes.data = (likes.data > _LIKE_IOU) * likes.data**3 * pool.quality[likes.indices]
    claims = (likes @ pool.members).tocoo()
    shares = claims.data / (likes @ np.ones(likes.shape[1]))[claims.row]
    standing = 0.5 + pool.scores[chosen] + 2 * (~pool.is_background[chosen] & (pool.scores[chosen] >= _CARVING_SCORE))
    order = np.argsort(shares * standing[claims.row], kind="stable")
    order = order[shares[order] >= _LEAST_VOTE]
    owner = np.full(len(pool.voxels), -1)
    owner[claims.col[order]] = claims.row[order]
    atoms = np.flatnonzero(owner >= 0)
    kept, row = np.unique(owner[atoms], return_inverse=True)
    return chosen[kept], sparse.csr_matrix((np.ones(len(atoms)), (row, atoms)), (len(kept), len(owner)))


def choose_alternatives(pool: Pool, objects: np.ndarray, worth: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` more candidates, each the one that gives a box to most of what may exist and has none yet.

    `objects` (K,) are the candidates already chosen; `worth` (C,) is how much each matters if it is a real object.
    """
    bounds, pairs = pool.bounds(pool.members), pool.overlap.tocoo()
    fit = np.interp(aligned_iou(bounds[pairs.row], bounds[pairs.col]), _COVERING_IOU, (0, 1))
    fits = sparse.csr_matrix((fit, (pairs.row, pairs.col)), pairs.shape)
    chance = worth * pool.quality / np.bincount(pairs.row, np.interp(pairs.data, (0.3, 0.8), (0, 1)))
    covered = fits[objects].max(0).toarray()[0] if len(objects) else np.zeros(len(chance))

    def gain(candidate: int) -> float:
        own = slice(*fits.indptr[candidate : candidate + 2])
        return chance[fits.indices[own]] @ (fits.data[own] - covered[fits.indices[own]]).clip(0)

    # Gains only fall, so a gain need be renewed only when it leads.
    gains = np.bincount(pairs.row, chance[pairs.col] * (fit - covered[pairs.col]).clip(0))
    chosen: list[int] = []
    while len(chosen) < count and gains[best := int(gains.argmax())] > _LEAST_GAIN:
        gains[best] = gain(best)
        if gains.argmax() == best and gains[best] > _LEAST_GAIN:
            own = slice(*fits.indptr[best : best + 2])
            covered[fits.indices[own]] = np.maximum(covered[fits.indices[own]], fits.data[own])
            gains[best] = 0
            chosen.append(best)
    return np.array(chosen, int)
