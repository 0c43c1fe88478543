"""Describe superpoints and their neighbourhoods for the segmenter. Turning the scene about z changes little."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from vg3d_core.perception.neighbours import nearest_neighbours
from vg3d_core.perception.sides import seen_sides
from vg3d_core.perception.superpoints import Links
from vg3d_core.perception.surface import Surface
from vg3d_core.perception.voxels import group_maxima, group_means, voxelize

NODE_FEATURES = 42
EDGE_FEATURES = 28
NEAR = 12
HEADINGS = 16

_FAR_BANDS = np.geomspace(NEAR + 1, 240, 13).round().astype(int)
_LOT_CELL_M = 0.02
_SCRAMBLERS = np.array([2654435761, 2246822519, 3266489917])
_ANGLES = np.arange(HEADINGS) * 2 * np.pi / HEADINGS
DIRECTIONS = np.vstack([np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES]), [0, 0, 1], [0, 0, -1]])


@dataclass
class SuperpointGraph:
    """S superpoints, with heights measured from the lowest surface.

    Attributes:
        voxels: (S,) how many each holds.
        centers, normals: (S, 3).
        reach: (S, HEADINGS + 2) metres, how far each goes along the DIRECTIONS.
        nodes: (S, NODE_FEATURES) float16.
        neighbours: (S, 24): the NEAR that touch it or are nearest, then ever more distant ones.
        edges: (S, 24, EDGE_FEATURES) float16.
        contact: (S, NEAR) how much each near edge counts when merging; 0 for none.
    """

    voxel_size_m: float
    voxels: np.ndarray
    centers: np.ndarray
    normals: np.ndarray
    reach: np.ndarray
    nodes: np.ndarray
    neighbours: np.ndarray
    edges: np.ndarray
    contact: np.ndarray


def squash(metres: np.ndarray, unit_m: float = 0.05) -> np.ndarray:
    """Linear below `unit_m`, logarithmic above."""
    return np.arcsinh(metres / unit_m) / 2


def build_graph(surface: Surface, superpoint: np.ndarray, links: Links) -> SuperpointGraph:
    """The graph of a level surface, given each voxel's `superpoint` (V,)."""
    origin = np.append(surface.xyz[:, :2].mean(0), np.percentile(surface.xyz[:, 2], 1))
    xyz, viewpoints = surface.xyz - origin, surface.viewpoints - origin
    voxels, centers = np.bincount(superpoint), group_means(xyz, superpoint)
    reach = group_maxima((xyz @ DIRECTIONS.T).astype(np.float32), superpoint)
    offsets = xyz - centers[superpoint]
    spreads, axes = np.linalg.eigh(_mean_outer_products(offsets, superpoint))
    agreement, normal_axes = np.linalg.eigh(_mean_outer_products(surface.normals, superpoint))
    normals = normal_axes[:, :, 2]
    normals = normals * np.where((normals * ((0, 0, 1.6) - centers)).sum(1, keepdims=True) < 0, -1, 1)

    colors = np.zeros_like(xyz) if surface.colors is None else surface.colors - (0.65, 0, 0)
    mean_colors = group_means(colors, superpoint)
    color_spreads = np.sqrt((group_means(colors**2, superpoint) - mean_colors**2).clip(0))
    size = surface.voxel_size_m
    top, bottom = reach[:, -2], -reach[:, -1]
    to_hull = np.percentile(reach[:, :HEADINGS], 99, axis=0) - centers @ DIRECTIONS[:HEADINGS].T
    local = np.column_stack(
        [surface.roughness * 5, np.log(surface.distances[:, -1] / size / 2 + 0.1), _columns(xyz, size)]
    )
    known, supposed = seen_sides(xyz, size, centers, normals, viewpoints)
    sight = known + 0.3 * supposed
    facing = (sight[:, 0] - sight[:, 1]) / (sight.sum(1) + 0.003)
    rays = centers - viewpoints[0] if len(viewpoints) else np.zeros_like(centers)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True) + 1e-9
    scene_wide = [np.log(size / 0.02), surface.colors is None, squash(top.max(), 1.0), np.log(len(xyz) / 3e4) / 2]
    nodes = np.column_stack(
        [
            np.tile(np.array(scene_wide), (len(voxels), 1)),
            np.log(voxels / 20),
            np.column_stack([centers[:, 2], top, bottom]).clip(-1, 4) - 1,
            squash(centers[:, 2]) - 1,
            squash(top - bottom, size),
            squash(to_hull.min(1), 0.1),
            (normals @ DIRECTIONS[:HEADINGS].T)[np.arange(len(voxels)), to_hull.argmin(1)],
            normals[:, 2],
            np.abs(normals[:, 2]),
            np.abs(axes[:, 2, 2]),
            np.sqrt(agreement[:, :2].clip(0)) * 4,
            squash(np.sqrt(spreads.clip(0)), size / 4),
            mean_colors * (5, 12, 12),
            (mean_colors - np.median(mean_colors, axis=0)) * (5, 12, 12),
            color_spreads[:, 0] * 20,
            color_spreads[:, 1:].sum(1) * 20,
            group_means(local, superpoint),
            squash(np.linalg.norm(centers[:, :2], axis=1), 1.0),
            *(facing, np.abs(facing), facing * normals[:, 2], known.sum(1), np.abs((rays * normals).sum(1))),
            np.sqrt(np.sort(supposed, axis=1)) * 2,
            np.full(len(voxels), np.log(voxels.mean() / 25)),
        ]
    )

    neighbours, borders = _neighbours(centers, superpoint, links)
    offset = centers[neighbours] - centers[:, None]
    distance = np.linalg.norm(offset, axis=2)
    along_own, along_other = np.einsum("ski,si->sk", offset, normals), (offset * normals[neighbours]).sum(2)
    alignment = np.einsum("ski,si->sk", normals[neighbours], normals)
    color_change = mean_colors[neighbours] - mean_colors[:, None]
    gap = (-reach[:, None] - reach[:, _opposite_directions()][neighbours]).max(2)
    lengths = [distance, np.linalg.norm(offset[..., :2], axis=2), offset[..., 2], gap]
    lengths += [top[neighbours] - top[:, None], bottom[neighbours] - bottom[:, None]]
    link_count, bend, color_step, step, link_length = borders
    rise, other_rise = along_own * facing[:, None], -along_other * facing[neighbours]
    edges = np.stack(
        [
            *(squash(length, 2 * size) for length in lengths),
            *(squash(length, size / 2) for length in (along_own, along_other)),
            *(length / (distance + 1e-6) for length in (along_own, along_other, offset[..., 2])),
            *(alignment, np.sqrt(1 - np.abs(alignment).clip(max=1)) * 2),
            *(color_change[..., 0] * 6, squash(np.abs(color_change[..., 0]), 0.02)),
            squash(np.linalg.norm(color_change[..., 1:], axis=2), 0.015),
            *(np.log1p(link_count) / 2, link_count / (link_count.sum(1, keepdims=True) + 1) * 3),
            *(np.sqrt(bend.clip(0)) * 3, squash(color_step, 0.02)),
            *(squash(length, size / 2) for length in (rise, other_rise)),
            *((rise + other_rise) / (distance + 1e-6), alignment * facing[:, None] * facing[neighbours]),
            squash(np.einsum("ski,si->sk", offset, rays), 2 * size),
            *(squash(step, 0.2), (link_length - 1.3) * (link_count > 0), squash(np.abs(along_own), size / 6)),
        ],
        axis=2,
    )
    is_bridgeable = (gap < 8 * size) & (distance > 0)
    contact = np.where(link_count > 0, np.sqrt(link_count), 0.3 * is_bridgeable)[:, :NEAR]
    return SuperpointGraph(
        size, voxels, centers, normals, reach, nodes.astype(np.float16), neighbours, edges.astype(np.float16), contact
    )


def _opposite_directions() -> np.ndarray:
    return (DIRECTIONS @ DIRECTIONS.T).argmin(1)


def _mean_outer_products(vectors: np.ndarray, group: np.ndarray) -> np.ndarray:
    return group_means((vectors[:, :, None] * vectors[:, None]).reshape(-1, 9), group).reshape(-1, 3, 3)


def _columns(xyz: np.ndarray, voxel_size: float) -> np.ndarray:
    """(V, 3): how far the surface in each voxel's vertical column goes above and below it, and how full it is."""
    column, _ = voxelize(xyz * (1, 1, 0), 3 * voxel_size)
    heights = xyz[:, 2:] * (1, -1)
    return np.column_stack(
        [squash(group_maxima(heights, column)[column] - heights), np.log(np.bincount(column) / 20)[column]]
    )


def _near_and_far(centers: np.ndarray) -> np.ndarray:
    """(S, 24) the NEAR nearest superpoints, then one from each ever more distant band.

    A lot that is fixed by the pair's places picks within a band. With fixed ranks, one superpoint more or less would
    give hundreds of others new far neighbours, and rounding errors would change the scene.
    """
    ranks = np.arange(_FAR_BANDS[-1]).clip(max=len(centers) - 1)
    by_distance = nearest_neighbours(centers, ranks[-1] + 1)[1][:, ranks]
    places = (np.floor(centers / _LOT_CELL_M).astype(np.int64) @ _SCRAMBLERS).astype(np.uint32)
    lots = (places[:, None] ^ (places[by_distance] >> 7)) * np.uint32(_SCRAMBLERS[0])
    far = [first + lots[:, first:end].argmin(1) for first, end in pairwise(_FAR_BANDS)]
    return np.hstack([by_distance[:, 1 : NEAR + 1], np.take_along_axis(by_distance, np.column_stack(far), 1)])


def _neighbours(centers: np.ndarray, superpoint: np.ndarray, links: Links) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each superpoint's neighbours (S, 24); and their shared border's link count, then its links' means."""
    count = len(centers)
    own = np.arange(count)
    by_distance = _near_and_far(centers)

    first, second = superpoint[links.start], superpoint[links.end]
    crosses = np.flatnonzero(first != second)
    first, second = first[crosses], second[crosses]
    pairs, pair = np.unique(np.append(first * count + second, second * count + first), return_inverse=True)
    measures = [np.ones(len(crosses)), *(values[crosses] for values in links[2:])]
    totals = np.array([np.bincount(pair, np.tile(values, 2), len(pairs) + 1) for values in measures])
    link_counts = sparse.csr_matrix((totals[0, :-1], np.divmod(pairs, count)), (count, count))

    nearness = np.tile(1 / np.arange(2.0, NEAR + 2), count)
    nearest = sparse.csr_matrix((nearness, (np.repeat(own, NEAR), by_distance[:, :NEAR].ravel())), (count, count))
    choices = (link_counts + nearest).tocoo()
    order = np.lexsort((-choices.data, choices.row))
    row_lengths = np.bincount(choices.row)
    places = (np.cumsum(row_lengths) - row_lengths)[:, None] + np.arange(NEAR) % row_lengths[:, None]
    neighbours = np.hstack([choices.col[order][places], by_distance[:, NEAR:]]).astype(np.int64)

    wanted = own[:, None] * count + neighbours
    found = np.searchsorted(pairs, wanted)
    link_count, *sums = totals[:, np.where(np.append(pairs, -1)[found] == wanted, found, -1)]
    return neighbours, [link_count, *(total / link_count.clip(1) for total in sums)]
