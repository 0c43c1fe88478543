"""What the grounding network knows of each object and each pair. A quarter turn of the scene changes none of it."""

import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.models.object_batch import ObjectBatch

OBJECT_FEATURES = 78
DETAIL_FEATURES = 30
PAIR_FEATURES = 44

_HUES = torch.arange(12) * torch.pi / 6


class Geometry:
    """Features of K objects in each of B scenes.

    Args:
        half_extent: (B, 2) half the footprint of the scene before pruning, in metres.
        viewpoint: (B, 3) metres; NaN where there is none.
        kinship: (B, K, K) from 0 to 1, how surely the second object is another of the first one's kind.
    """

    def __init__(self, objects: ObjectBatch, half_extent: Tensor, viewpoint: Tensor, kinship: Tensor) -> None:
        self.objects = objects
        self.kinship = kinship
        self.kin_count = kinship.sum(-1, keepdim=True)
        self.half_extent = half_extent[:, None]
        self.scale = half_extent.norm(dim=-1)[:, None]
        self.has_viewer = viewpoint[:, None, :1].isfinite().float()
        self.xy = objects.centers[..., :2]
        self.from_viewer = (self.xy - viewpoint[:, None, :2].nan_to_num()) * self.has_viewer
        self.ahead = _unit(-viewpoint[:, None, :2].nan_to_num())
        self.bottom = objects.centers[..., 2] - objects.sizes[..., 2] / 2
        self.top = self.bottom + objects.sizes[..., 2]
        self.to_edge = self.half_extent - self.xy.abs()

    def of_objects(self) -> Tensor:
        """(B, K, OBJECT_FEATURES): measures of each object, alone and against the others of its kind."""
        objects = self.objects
        log_size = (objects.sizes + 0.02).log()
        has_color = objects.colors[..., :1].isfinite().float()
        rgb = objects.colors.nan_to_num(0.5)
        red, green, blue = rgb.unbind(-1)
        brightness = rgb.mean(-1)
        seen = _bearing(self.from_viewer, self.ahead)
        measures = torch.stack(
            [
                log_size[..., :2].amax(-1),
                log_size[..., :2].amin(-1),
                log_size[..., 2],
                log_size.sum(-1) / 2,
                _squash(self.bottom),
                _squash(self.top),
                _squash(objects.centers[..., 2]),
                _squash((self.to_edge - objects.sizes[..., :2] / 2).amin(-1)),
                self.to_edge.norm(dim=-1) / self.scale * 2,
                self.xy.norm(dim=-1) / self.scale * 2,
                (brightness - 0.5) * 4,
                (red - green) / (brightness + 0.1) * 3,
                (green - blue) / (brightness + 0.1) * 3,
                (rgb.amax(-1) - rgb.amin(-1)) * 5,
                torch.atan2(seen[..., 1], seen[..., 0] + 1e-6),
                seen[..., 0] / self.scale,
                seen[..., 1] / self.scale,
                _squash(self.from_viewer.norm(dim=-1)),
            ],
            -1,
        )
        difference = (self.kin_count * measures - self.kinship @ measures) / (self.kin_count + 0.3)
        below, above = self._kin_below_and_above(measures)
        scale = self.scale.log()[..., None].expand_as(has_color)
        others = [self.kin_count.log1p(), objects.scores[..., None], objects.name_weights[..., :1], has_color, scale]
        return torch.cat(
            [measures.clamp(-6, 6), (2 * difference).tanh(), below, above, *others, self.has_viewer + 0 * scale], -1
        )

    def of_details(self) -> Tensor:
        """(B, K, DETAIL_FEATURES): hue, shape, and each object's place in its kind's row, for the viewer."""
        rgb = self.objects.colors.nan_to_num(0.5)
        red, green, blue = rgb.unbind(-1)
        hue = torch.atan2(3**0.5 * (green - blue), 2 * red - green - blue)
        vividness = (3 * (rgb.amax(-1) - rgb.amin(-1)) / (rgb.amax(-1) + 0.15)).tanh()
        hues = (8 * (hue[..., None] - _HUES.to(hue.device)).cos() - 8).exp() * vividness[..., None] * 2

        log_size = (self.objects.sizes + 0.02).log()
        long, short = log_size[..., :2].amax(-1), log_size[..., :2].amin(-1)
        seen = _bearing(self.from_viewer, self.ahead)
        to_kin = torch.cdist(self.xy, self.xy) + 3 * self.scale[..., None] * (1 - self.kinship)
        measures = [
            long - short,
            long - log_size[..., 2],
            _squash(to_kin.amin(-1)),
            torch.atan2(seen[..., 1], seen[..., 0] + 1e-6),
        ]
        stacked = torch.stack(measures, -1)
        below, above = self._kin_below_and_above(stacked)
        ranks = -torch.stack([below[..., 3], above[..., 3]], -1).clamp(min=1e-4).log()
        places = (1 - (ranks[..., None] - torch.arange(1, 5, device=ranks.device)).abs()).clamp(min=0).flatten(2)
        shape = [stacked[..., :3], below[..., :3], above[..., :3]]
        return torch.cat([hues, vividness[..., None], *shape, 2 * places * self.has_viewer], -1)

    def of_pairs(self) -> Tensor:
        """(B, K, K, PAIR_FEATURES): entry [i, j] describes object j as it lies from object i."""
        objects = self.objects
        offset = objects.centers[:, None] - objects.centers[:, :, None]
        flat = offset[..., :2]
        size_i, size_j = objects.sizes[:, :, None] + 0.01, objects.sizes[:, None] + 0.01
        apart = offset.abs() - (size_i + size_j) / 2
        overlap = torch.minimum(-apart, torch.minimum(size_i, size_j)).clamp(min=0)
        distance, flat_distance, gap = offset.norm(dim=-1), flat.norm(dim=-1), apart.clamp(min=0).norm(dim=-1)
        scale = self.scale[..., None]

        toward_wall = _unit(self.xy.sign() * (-4 * self.to_edge / scale).mul(2).softmax(-1))
        thin_side = (-4 * (objects.sizes[..., :2] + 0.02).log()).softmax(-1)
        toward_face = _unit((4 * self.xy / scale).tanh() * thin_side)
        facings = [
            _unit(self.xy[:, None] + self.xy[:, :, None]),
            _unit(self.xy)[:, None],
            toward_wall[:, :, None],
            toward_wall[:, None],
            toward_face[:, None],
            self.ahead[:, None],
            _unit(self.from_viewer)[:, None],
        ]
        bearings = [_bearing(flat, facing) for facing in facings]
        directions = [bearing / (flat_distance[..., None] + 0.02 * scale[..., None]) for bearing in bearings]

        nearer, farther = self._kin_below_and_above(distance / scale)
        nearer_by_gap, _ = self._kin_below_and_above((gap + 0.1 * distance) / scale)
        leftward, rightward = self._kin_below_and_above(bearings[1][..., 1] / scale)
        leftward_at_wall, rightward_at_wall = self._kin_below_and_above(bearings[3][..., 1] / scale)
        j_is_nearest, j_is_farthest = self._kin_below_and_above(distance.transpose(1, 2) / scale)
        scalars = [
            *(_squash(distance), _squash(flat_distance), _squash(gap), (distance / scale).clamp(max=3), gap / scale),
            (-8 * gap / torch.minimum(size_i, size_j).amax(-1).clamp(max=1.0)).exp(),
            (overlap / size_i)[..., :2].prod(-1),
            (overlap / size_j)[..., :2].prod(-1),
            (overlap / size_i)[..., 2],
            (overlap / size_j)[..., 2],
            _squash(offset[..., 2]),
            offset[..., 2] / (distance + 0.01),
            _squash(self.bottom[:, :, None] - self.top[:, None]),
            _squash(self.bottom[:, None] - self.top[:, :, None]),
            (size_j.prod(-1) / size_i.prod(-1)).log().div(3).tanh(),
            self.kinship,
            torch.eye(offset.shape[1], device=offset.device).expand_as(gap),
            *(nearer, farther, nearer_by_gap, leftward, rightward, leftward_at_wall, rightward_at_wall),
            *(j_is_nearest.transpose(1, 2), j_is_farthest.transpose(1, 2)),
        ]
        reach = [(2 * bearings[index] / scale[..., None]).tanh() for index in (2, 3)]
        return torch.cat([torch.stack(scalars, -1), *directions, *reach], -1)

    def _kin_below_and_above(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """For `values` (B, K, C), exp(-n) where n of an object's kin have a lower value; then a higher one."""
        is_lower = torch.sigmoid(60 * (values[:, :, None] - values[:, None]))
        lower = (self.kinship[:, :, None] @ is_lower).squeeze(2)
        return (-lower).exp(), (lower - self.kin_count).exp()


def _unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1, eps=1e-3)


def _bearing(offset: Tensor, facing: Tensor) -> Tensor:
    """(..., 2) how far `offset` goes ahead and to the left, for someone who looks along `facing`."""
    ahead = offset[..., 0] * facing[..., 0] + offset[..., 1] * facing[..., 1]
    left = offset[..., 1] * facing[..., 0] - offset[..., 0] * facing[..., 1]
    return torch.stack([ahead, left], -1)


def _squash(metres: Tensor) -> Tensor:
    """Keeps centimetres on a table and metres in a room both in range."""
    return (metres / 0.08).asinh() / 2
