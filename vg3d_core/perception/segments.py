"""From a surface to named segments: cut it in several ways, let the network judge each, and choose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from vg3d_core.models.object_table import NAMES_PER_OBJECT
from vg3d_core.models.segmentation import SegmentationNetwork
from vg3d_core.perception.choice import choose_alternatives, choose_objects
from vg3d_core.perception.classes import STRUCTURE
from vg3d_core.perception.close_up import close_up
from vg3d_core.perception.graph import build_graph
from vg3d_core.perception.layout_names import renamed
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
_VIEW_CUTS, _CLOSE_UP_CUTS, _BACKGROUND_CUTS = 4, 3, 1
_JOINING_SHARE = 0.2
_ROOM_CUT_VOXELS = 300_000  # a larger surface gets fewer cuts, down to two
_MIN_SCORE = 0.1
_MIN_ROOM_SCORE = 0.12
_SURE_SCORE = 0.5
_ALTERNATIVE_SHARE = 0.3  # of its score, since a surer reading of its points speaks against it
_SEGMENTS_A_ROOM = 120
_LARGEST_ROOM_VOXELS = 150_000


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
    if found := close_up(surface):
        inside, near = found
        wide = _segment(surface, _BACKGROUND_CUTS, network, None)
        return _spliced(wide, _segment(near, _CLOSE_UP_CUTS, network, second_opinion), inside, surface)
    is_scan = _is_room(surface) and len(surface.viewpoints) != 1
    cuts = max(_ROOM_CUT_VOXELS // len(surface.xyz), 2) if is_scan else _VIEW_CUTS
    return _segment(surface, cuts, network, second_opinion)


def _segment(
    surface: Surface, cuts: int, network: SegmentationNetwork, second_opinion: SecondOpinion | None
) -> list[Segment]:
    links = link_voxels(surface)
    opinions = [_opinion(surface, links, cut, network) for cut in _CUTS[:cuts]]
    pool = pool_opinions(opinions, surface, network.config.classes)
    if second_opinion and (others := second_opinion(surface, pool)):
        pool = pool_opinions(opinions + others, surface, network.config.classes)
    return _chosen(surface, pool, network)


def _spliced(wide: list[Segment], near: list[Segment], inside: np.ndarray, surface: Surface) -> list[Segment]:
    """The `near` segments, whose points index `inside` (M,), continued and completed by the `wide` ones."""
    outside, unowned = -2, -1
    near = [replace(part, points=inside[part.points]) for part in near]
    owner = np.full(len(surface.points), outside)
    owner[inside] = unowned
    for index, part in enumerate(near):
        owner[part.points] = index
    far = []
    for part in wide:
        owners = owner[part.points]
        beyond, holders = part.points[owners == outside], owners[owners >= 0]
        if part.is_alternative or not len(beyond):
            far += [part] if len(beyond) == len(owners) else []
            continue
        voxels_beyond, voxels = (len(np.unique(surface.voxel_of_point[own])) for own in (beyond, part.points))
        holder = np.bincount(holders, minlength=1).argmax()
        if np.sum(holders == holder) > _JOINING_SHARE * min(len(owners), len(near[holder].points) if near else 0):
            namer = part if 2 * voxels_beyond > voxels else near[holder]
            near[holder] = replace(namer, points=np.union1d(near[holder].points, beyond))
        elif 2 * voxels_beyond > voxels:
            far.append(replace(part, points=beyond))
    spliced = sorted(near + far, key=lambda part: (part.is_alternative, -part.score))
    return spliced[: max(_SEGMENTS_A_ROOM, len(wide), sum(not part.is_alternative for part in spliced))]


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


def _chosen(surface: Surface, pool: Pool, network: SegmentationNetwork) -> list[Segment]:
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
        classes = renamed(
            surface, pool, members, classes, ~is_alternative & (scores > _MIN_ROOM_SCORE), network.layout_namer
        )

    atom = pool.atom[surface.voxel_of_point]
    points = members @ sparse.csr_matrix((np.ones(len(atom)), (atom, np.arange(len(atom)))))
    points_of = np.split(points.indices.astype(np.int64), points.indptr[1:-1])
    likeliest = np.argsort(-classes, axis=1)[:, :NAMES_PER_OBJECT]
    return [
        Segment(
            np.sort(points_of[index]),
            float(scores[index] * (_ALTERNATIVE_SHARE if is_alternative[index] else 1)),
            {names[k]: float(classes[index, k]) for k in likeliest[index]},
            bool(is_alternative[index]),
        )
        for index in np.argsort(is_alternative, kind="stable")
    ]
