"""Merge superpoints into candidate objects, at several levels of doubt, and describe each candidate."""

from dataclasses import dataclass

import numba
import numpy as np

from vg3d_core.perception.graph import DIRECTIONS, HEADINGS, NEAR, SuperpointGraph, squash
from vg3d_core.perception.union_find import components
from vg3d_core.perception.voxels import group_maxima

CANDIDATE_FEATURES = 21
MEMBER_FEATURES = 10

_MERGE_THRESHOLDS = (0.97, 0.93, 0.88, 0.82, 0.75, 0.67, 0.58, 0.5, 0.42, 0.34, 0.26, 0.18, 0.11, 0.05)
_HIGHEST_PROPOSING_THRESHOLD = 0.88
_MIN_VOXELS = 6
_FAR_CONTACT = 0.2


@dataclass
class Candidates:
    """C candidates, any two of them disjoint or nested, with M memberships in all, sorted by candidate.

    Attributes:
        owner, member: (M,) the candidate and the superpoint of each membership.
        shares: (M,) the member's part of its candidate's voxels.
        reach: (C, HEADINGS + 2) as in SuperpointGraph.
        features: (C, CANDIDATE_FEATURES).
        member_features: (M, MEMBER_FEATURES) where the member lies in its candidate's box.
    """

    owner: np.ndarray
    member: np.ndarray
    shares: np.ndarray
    reach: np.ndarray
    features: np.ndarray
    member_features: np.ndarray

    def members(self) -> list[np.ndarray]:
        return np.split(self.member, np.bincount(self.owner).cumsum()[:-1])


class _Borders:
    """The mean affinity between each two groups that touch, listed in both directions and sorted by `start`."""

    def __init__(
        self, start: np.ndarray, end: np.ndarray, affinity: np.ndarray, weights: np.ndarray, groups: int
    ) -> None:
        outer = start != end
        pairs, pair = np.unique(start[outer] * groups + end[outer], return_inverse=True)
        self.groups = groups
        self.start, self.end = np.divmod(pairs, groups)
        self.weights = np.bincount(pair, weights[outer])
        self.means = np.bincount(pair, (affinity * weights)[outer]) / self.weights
        self.affinity = self.means * np.minimum(0.4 + self.weights, 1)  # a far edge or two prove little
        self.strongest = np.zeros(groups)
        if len(pairs):
            firsts = np.flatnonzero(np.diff(self.start, prepend=-1))
            self.strongest[self.start[firsts]] = np.maximum.reduceat(self.affinity, firsts)

    def merge(self, threshold: float) -> tuple[np.ndarray, "_Borders"]:
        """Join each group to its most akin neighbour, if that passes `threshold`. Returns each group's new number."""
        joins = (self.affinity == self.strongest[self.start]) & (self.affinity > threshold)
        merged = components(self.groups, self.start[joins], self.end[joins])
        return merged, _Borders(merged[self.start], merged[self.end], self.means, self.weights, merged.max() + 1)


def propose(graph: SuperpointGraph, affinity: np.ndarray) -> Candidates:
    """Candidates from `affinity` (S, NEAR or more), the probability that each edge stays within one object."""
    neighbours = np.ascontiguousarray(graph.neighbours[:, : affinity.shape[1]])
    contact = np.hstack([graph.contact, np.full((len(affinity), affinity.shape[1] - NEAR), _FAR_CONTACT)])
    touches = contact > 0
    start, end = np.nonzero(touches)[0], neighbours[touches]
    group = np.arange(len(graph.voxels))
    both_ways = (
        np.append(start, end),
        np.append(end, start),
        np.tile(affinity[touches], 2),
        np.tile(contact[touches], 2),
    )
    borders = _Borders(*both_ways, len(group))

    previous_sizes = np.zeros_like(group)
    owners, members, margins = [], [], []
    count = 0
    for threshold in _MERGE_THRESHOLDS:
        while borders.strongest.max() > threshold:
            merged, borders = borders.merge(threshold)
            group = merged[group]
        if threshold > _HIGHEST_PROPOSING_THRESHOLD:
            continue
        sizes, voxels = np.bincount(group)[group], np.bincount(group, graph.voxels)[group]
        is_new = np.flatnonzero((sizes != previous_sizes) & (voxels >= min(_MIN_VOXELS, voxels.max())))
        previous_sizes = sizes
        is_new = is_new[np.argsort(group[is_new], kind="stable")]
        new_groups, owner = np.unique(group[is_new], return_inverse=True)
        owners.append(owner + count)
        members.append(is_new)
        margins.append(np.column_stack([np.full(len(new_groups), threshold), borders.strongest[new_groups]]))
        count += len(new_groups)
    owner, member = np.concatenate(owners), np.concatenate(members)
    cohesion = _cohesion(owner, member, neighbours, affinity, contact)
    return _describe(graph, owner, member, np.hstack([np.concatenate(margins), cohesion]))


@numba.njit(cache=True, nogil=True)
def _cohesion(
    owner: np.ndarray, member: np.ndarray, neighbours: np.ndarray, affinity: np.ndarray, contact: np.ndarray
) -> np.ndarray:
    """(C, 6) for near edges, then far: the mean affinity inside, that going out, and the share of it that stays in."""
    cohesion = np.empty((owner[-1] + 1, 6))
    holder = np.full(len(neighbours), -1)
    bounds = np.searchsorted(owner, np.arange(len(cohesion) + 1))
    for candidate in range(len(cohesion)):
        own = member[bounds[candidate] : bounds[candidate + 1]]
        holder[own] = candidate
        sums, weights = np.full((2, 2), 0.05), np.full((2, 2), 0.1)
        for node in own:
            for slot in range(neighbours.shape[1]):
                is_far, leaves = int(slot >= NEAR), int(holder[neighbours[node, slot]] != candidate)
                sums[is_far, leaves] += contact[node, slot] * affinity[node, slot]
                weights[is_far, leaves] += contact[node, slot]
        for is_far in range(2):
            cohesion[candidate, 3 * is_far : 3 * is_far + 2] = sums[is_far] / weights[is_far]
            cohesion[candidate, 3 * is_far + 2] = sums[is_far, 0] / sums[is_far].sum()
    return cohesion


def _describe(graph: SuperpointGraph, owner: np.ndarray, member: np.ndarray, margins: np.ndarray) -> Candidates:
    voxels = np.bincount(owner, graph.voxels[member])
    reach = group_maxima(graph.reach[member], owner)
    half, quarter = HEADINGS // 2, HEADINGS // 4
    widths = reach[:, :half] + reach[:, half:HEADINGS] + graph.voxel_size_m
    rows = np.arange(len(reach))
    tightest = (widths[:, :quarter] * widths[:, quarter:]).argmin(1)
    long_side = tightest + quarter * (widths[rows, tightest] < widths[rows, tightest + quarter])
    sides = np.column_stack([long_side, (long_side + quarter) % half])
    top, bottom = reach[:, -2], -reach[:, -1]
    size = np.column_stack([np.take_along_axis(widths, sides, 1), top - bottom + graph.voxel_size_m])
    middle = (np.take_along_axis(reach, sides, 1) - np.take_along_axis(reach, sides + half, 1)) / 2
    area = voxels * graph.voxel_size_m**2
    features = np.column_stack(
        [
            np.log(size / 0.4),
            size.clip(max=3) - 0.7,
            np.column_stack([top, bottom]).clip(-1, 4) - 1,
            squash(bottom) - 1,
            np.log(area / 0.3) / 2,
            np.log(area / (size * np.roll(size, 1, axis=1)).sum(1)),
            np.log(voxels / 200) / 2,
            np.log(widths.max(1) / size[:, 0]) * 5,
            margins * 4 - 2,
        ]
    )

    axes = DIRECTIONS[sides[owner]]
    flat = (np.einsum("mai,mi->ma", axes, graph.centers[member]) - middle[owner]) / size[owner, :2] * 2
    facing = np.einsum("mai,mi->ma", axes, graph.normals[member])
    heights = np.column_stack([graph.centers[member, 2], graph.reach[member, -2], -graph.reach[member, -1]])
    member_features = np.column_stack(
        [
            np.abs(flat) * 2 - 1,
            np.abs(facing),
            flat * facing * 2,
            (heights - bottom[owner, None]) / size[owner, 2:] * 2 - 1,
            np.linalg.norm(flat, axis=1) - 1,
        ]
    )
    return Candidates(owner, member, graph.voxels[member] / voxels[owner], reach, features, member_features)
