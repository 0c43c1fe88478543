"""From a surface to named segments: cut it in several ways, let the network judge each, and choose."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from vg3d_core.models.layout_namer import Layout, LayoutNamer
from vg3d_core.models.object_table import NAMES_PER_OBJECT
from vg3d_core.models.segmentation import SegmentationNetwork
from vg3d_core.perception.choice import choose_alternatives, choose_objects
from vg3d_core.perception.classes import STRUCTURE
from vg3d_core.perception.graph import build_graph
from vg3d_core.perception.pool import Opinion, Pool, pool_opinions
from vg3d_core.perception.superpoints import Cut, Links, find_superpoints, link_voxels
from vg3d_core.perception.surface import Surface

SecondOpinion = Callable[[Surface, Pool], list[Opinion]]

_CUTS = (
    Cut(1.5, 0.28, 5, 100),
    Cut(4.0, 0.5, 4, 120, 0.15, 1),
    Cut(0.5, 0.2, 4, 100, 0.3, 2),
    Cut(2.5, 0.4, 7, 90, 0.3, 3),
    Cut(1.0, 0.3, 4, 130, 0.3, 4),
    Cut(3.0, 0.35, 4, 100, 0.3, 5),
)
_ROOM_VOXEL_M = 0.017
_WORKSPACE_CUTS = 4
_ROOM_CUT_VOXELS = 300_000  # a larger surface gets fewer cuts, down to two
_MIN_SCORE = 0.05
_MIN_ROOM_SCORE = 0.12
_SURE_SCORE = 0.5
_SEGMENTS_A_ROOM = 120
_LARGEST_ROOM_VOXELS = 150_000
_LAYOUT_WEIGHT = 0.5
_LAYOUT_TILE_M = 12.0


@dataclass
class Segment:
    """`points` (M,) index the surface's input points; `names` are probabilities, best first.

    An alternative is another reading of points that other segments hold, such as a picture within a wall.
    """

    points: np.ndarray
    score: float
    names: dict[str, float]
    is_alternative: bool = False


@torch.inference_mode()
def segment(
    surface: Surface, network: SegmentationNetwork, second_opinion: SecondOpinion | None = None
) -> list[Segment]:
    """Named segments of a level surface. Those that share no point come first, then a room's alternatives."""
    links = link_voxels(surface)
    count = max(_ROOM_CUT_VOXELS // len(surface.xyz), 2) if _is_room(surface) else _WORKSPACE_CUTS
    opinions = [_opinion(surface, links, cut, network) for cut in _CUTS[:count]]
    pool = pool_opinions(opinions, surface, network.config.classes)
    if second_opinion and (others := second_opinion(surface, pool)):
        pool = pool_opinions(opinions + others, surface, network.config.classes)
    return _segments(surface, pool, network)


def _is_room(surface: Surface) -> bool:
    return surface.voxel_size_m > _ROOM_VOXEL_M


def _opinion(surface: Surface, links: Links, cut: Cut, network: SegmentationNetwork) -> Opinion:
    superpoint = find_superpoints(surface, links, cut)
    logits = network(build_graph(surface, superpoint, links))
    owner, member = logits.candidates.owner, logits.candidates.member
    shape = len(logits.quality), len(logits.affinity)
    members = sparse.csr_matrix((np.ones(len(owner), np.float32), (owner, member)), shape)
    return Opinion(
        superpoint, members, logits.quality.sigmoid().cpu().numpy(), logits.candidate_class.softmax(1).cpu().numpy()
    )


def _segments(surface: Surface, pool: Pool, network: SegmentationNetwork) -> list[Segment]:
    names = network.config.classes
    chosen, members = choose_objects(pool, _MIN_ROOM_SCORE if _is_room(surface) else _MIN_SCORE)
    if _is_room(surface):
        limit = int(_SEGMENTS_A_ROOM * max(len(surface.xyz) / _LARGEST_ROOM_VOXELS, 1))
        kept = max(limit, int(np.sum(pool.scores[chosen] >= _SURE_SCORE)))
        worth = 1 - pool.classes[:, np.isin(names, STRUCTURE)].sum(1)
        more = choose_alternatives(pool, chosen, worth, limit - len(chosen))
        more = more[np.argsort(-pool.scores[more], kind="stable")]
        chosen, members = np.append(chosen[:kept], more), sparse.vstack([members[:kept], pool.members[more]], "csr")
    if not len(chosen):
        return []

    atoms_of = np.split(members.indices, members.indptr[1:-1])
    is_taken, is_alternative = np.zeros(len(pool.voxels), bool), np.zeros(len(chosen), bool)
    for index, atoms in enumerate(atoms_of):
        is_alternative[index] = is_taken[atoms].any()
        is_taken[atoms] |= not is_alternative[index]
    scores, classes = pool.scores[chosen], pool.classes[chosen]
    if _is_room(surface) and network.layout_namer:
        classes = _renamed(
            surface, pool, members, classes, ~is_alternative & (scores > _MIN_ROOM_SCORE), network.layout_namer
        )

    atom = pool.atom[surface.voxel_of_point]
    points = members @ sparse.csr_matrix((np.ones(len(atom)), (atom, np.arange(len(atom)))))
    points_of = np.split(points.indices.astype(np.int64), points.indptr[1:-1])
    likeliest = np.argsort(-classes, axis=1)[:, :NAMES_PER_OBJECT]
    return [
        Segment(
            np.sort(points_of[index]),
            float(scores[index]),
            {names[k]: float(classes[index, k]) for k in likeliest[index]},
            bool(is_alternative[index]),
        )
        for index in np.argsort(is_alternative, kind="stable")
    ]


def _renamed(
    surface: Surface,
    pool: Pool,
    members: sparse.csr_matrix,
    classes: np.ndarray,
    is_sure: np.ndarray,
    namer: LayoutNamer,
) -> np.ndarray:
    """`classes` (K, L) joined with what the layout says. A map larger than a room is read in tiles."""
    voxels = members[:, pool.atom]
    sizes = members @ pool.voxels
    floor = np.array([0, 0, np.percentile(surface.xyz[:, 2], 1)])
    bounds, centroids = pool.bounds(members) - floor, voxels @ surface.xyz / sizes[:, None] - floor
    colors = None if surface.colors is None else voxels @ surface.colors / sizes[:, None]
    tile = (centroids[:, :2] - centroids[:, :2].min(0)) // _LAYOUT_TILE_M @ (1, 1j)
    joined = np.empty_like(classes)
    for own in (np.flatnonzero(tile == place) for place in np.unique(tile)):
        shared = (members[own] @ sparse.diags(pool.voxels) @ members[own].T).toarray()
        neighbourly = is_sure[own] & (shared < 0.5 * sizes[own])
        layout = Layout(bounds[own], centroids[own], None if colors is None else colors[own], classes[own], neighbourly)
        said = namer([layout]).softmax(1).cpu().numpy()
        joined[own] = (classes[own] + 1e-4) ** (1 - _LAYOUT_WEIGHT) * said**_LAYOUT_WEIGHT
    return joined / joined.sum(1, keepdims=True)
