"""Name the things of a room from their boxes, colours and neighbours alone.

The segmenter learns shapes mostly from generated scans. This network learns from the object tables of real rooms, so
the two err differently.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_core.models.graph_attention import feed_forward
from vg3d_core.perception.graph import squash

_NEIGHBOURS = 12
_OWN_FEATURES = 25
_PAIR_FEATURES = 17


class Layout(NamedTuple):
    """K things in a room whose floor is z = 0 and whose walls follow x and y.

    Attributes:
        bounds: (K, 2, 3) the lowest and the highest corner.
        centroids: (K, 3).
        colors: (K, 3) as in Surface, or None.
        classes: (K, L) a first guess, as probabilities.
        neighbourly: (K, K) whether the second may serve as a neighbour of the first.
    """

    bounds: np.ndarray
    centroids: np.ndarray
    colors: np.ndarray | None
    classes: np.ndarray
    neighbourly: np.ndarray


class LayoutNamer(nn.Module):
    def __init__(self, classes: int, width: int = 192, message_width: int = 96) -> None:
        super().__init__()
        self.embed_own = feed_forward(_OWN_FEATURES, width, width)
        self.embed_class = nn.Linear(classes, message_width, bias=False)
        self.embed_room = nn.Linear(classes, 32)
        self.embed_pair = feed_forward(_PAIR_FEATURES, 64, message_width)
        self.ask = nn.Linear(width, message_width)
        self.hear = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * message_width + 32, width))
        self.judge = nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1), feed_forward(width, width, classes))

    def forward(self, layouts: list[Layout]) -> Tensor:
        """Logits (K, L) for the things of all the layouts."""
        own, pairs, guesses, present, room = (
            torch.from_numpy(np.concatenate(parts, dtype=np.float32)).to(self.ask.weight.device)
            for parts in zip(*map(_describe, layouts), strict=True)
        )
        states = self.embed_own(own)
        messages = (self.embed_pair(pairs) + self.embed_class(guesses * 3) + self.ask(states)[:, None]).relu()
        messages = messages * present[..., None]
        heard = torch.cat([messages.amax(1), messages.mean(1), self.embed_room(room)], 1)
        return self.judge(states + self.hear(heard)).float()


def _describe(layout: Layout) -> tuple[np.ndarray, ...]:
    """Own features; each neighbour's pair features, class and presence; and the classes in the room."""
    low, high = layout.bounds[:, 0], layout.bounds[:, 1]
    center, size = (low + high) / 2, high - low + 0.02
    sides = np.argsort(size[:, :2], axis=1)

    def by_side(values: np.ndarray) -> np.ndarray:
        """x and y of (K, ..., 3) put in the order of each thing's short side and long side."""
        order = sides.reshape(len(sides), *[1] * (values.ndim - 2), 2)
        return np.concatenate([np.take_along_axis(values[..., :2], order, -1), values[..., 2:]], -1)

    lean = by_side((layout.centroids - center) / size) * 6
    colors = np.zeros_like(size) if layout.colors is None else (layout.colors - (0.65, 0, 0)) * (5, 12, 12)
    to_edge = by_side(np.minimum(low - low.min(0), high.max(0) - high))[:, :2]
    heights = np.column_stack([low[:, 2], high[:, 2]])
    own = np.column_stack(
        [
            *(np.log(by_side(size) / 0.4), by_side(size).clip(max=3) - 0.7),
            *(heights.clip(-1, 3) * 2 - 1.5, squash(heights, 0.1) - 1, np.sin(heights * 6)),
            *(np.abs(lean[:, :2]), lean[:, 2], colors, colors - np.median(colors, axis=0), squash(to_edge, 0.2)),
            np.full(
                (len(size), 2),
                (layout.colors is None, np.log((high.max(0) - low.min(0))[:2].prod() / 25 + 0.05).clip(max=1.5)),
            ),
        ]
    )

    gaps = np.maximum(low[None] - high[:, None], low[:, None] - high[None])
    distances = np.linalg.norm(gaps.clip(0), axis=2) + 0.1 * np.linalg.norm(center[None] - center[:, None], axis=2)
    near = np.argsort(np.where(layout.neighbourly, distances, np.inf), axis=1)
    near = near[:, np.arange(_NEIGHBOURS) % len(size)]
    rows = np.arange(len(size))[:, None]
    pairs = np.concatenate(
        [
            squash(by_side(gaps[rows, near]), 0.1),
            np.abs(np.log(by_side(size[near] / size[:, None]))) - 0.5,
            np.log(size[near].prod(2) / size.prod(1)[:, None])[..., None] / 3,
            squash(np.abs(by_side(center[near] - center[:, None])), 0.2),
            squash((heights[near][..., None] - heights[:, None, None]).reshape(*near.shape, 4), 0.1),
            np.sqrt(np.abs(colors[near] - colors[:, None])),
        ],
        axis=2,
    )
    room = np.log1p(layout.neighbourly @ layout.classes)
    return own, pairs, layout.classes[near], layout.neighbourly[rows, near], room
