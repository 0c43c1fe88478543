"""The segmenter: a graph network over superpoints that groups them, then scores and names each group."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vg3d_core.models.graph_attention import feed_forward
from vg3d_core.models.layout_namer import LayoutNamer
from vg3d_core.models.weights import load_weights
from vg3d_core.perception.candidates import CANDIDATE_FEATURES, MEMBER_FEATURES, Candidates, propose
from vg3d_core.perception.classes import CLASSES
from vg3d_core.perception.graph import EDGE_FEATURES, NEAR, NODE_FEATURES, SuperpointGraph


@dataclass(frozen=True)
class SegmentationConfig:
    """`layers` has an n for each pass over the near neighbours, and an f for each over the far ones.

    The network reads the first so many features of each kind. The defaults are the first training stage's.
    """

    classes: tuple[str, ...] = CLASSES
    width: int = 128
    message_width: int = 64
    layers: str = "nnfnfnfn"
    node_features: int = 34
    edge_features: int = 20
    candidate_features: int = 15
    rates_far_edges: bool = False
    has_layout_namer: bool = False


class SegmentationLogits(NamedTuple):
    """For S superpoints, C candidates and L classes.

    Attributes:
        affinity: (S, NEAR), or with the far edges (S, 24), that an edge stays within one object.
        superpoint_class: (S, L).
        quality: (C,) that the candidate is one whole object.
        candidate_class: (C, L).
    """

    affinity: Tensor
    superpoint_class: Tensor
    candidates: Candidates
    quality: Tensor
    candidate_class: Tensor


class _EdgeFunction(nn.Module):
    """(S, K, M) from the states of each edge's two ends and the edge's own features."""

    def __init__(self, width: int, message_width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.ends = nn.Linear(width, 2 * message_width)
        self.edge = nn.Linear(32, message_width, bias=False)

    def forward(self, states: Tensor, neighbours: Tensor, edges: Tensor) -> Tensor:
        own, other = self.ends(self.norm(states)).chunk(2, -1)
        return functional.embedding(neighbours, other.contiguous()).add_(self.edge(edges)).add_(own[:, None]).relu_()


class _MessagePassing(nn.Module):
    def __init__(self, width: int, message_width: int) -> None:
        super().__init__()
        self.message = _EdgeFunction(width, message_width)
        self.norm = nn.LayerNorm(width)
        self.update = feed_forward(width + message_width, width, width)

    def forward(self, states: Tensor, neighbours: Tensor, edges: Tensor) -> Tensor:
        heard = self.message(states, neighbours, edges).sum(1) / 6
        return states + self.update(torch.cat([self.norm(states).to(heard.dtype), heard], 1))


class SegmentationNetwork(nn.Module):
    def __init__(self, config: SegmentationConfig) -> None:
        super().__init__()
        self.config = config
        width, message_width = config.width, config.message_width
        self.embed_nodes = feed_forward(config.node_features, width, width)
        self.embed_edges = nn.Sequential(nn.Linear(config.edge_features, 32), nn.ReLU(inplace=True))
        self.layers = nn.ModuleList(_MessagePassing(width, message_width) for _ in config.layers)
        self.affinity_edge = _EdgeFunction(width, message_width)
        self.affinity = nn.Linear(message_width, 1)
        if config.rates_far_edges:
            self.far_affinity_edge = _EdgeFunction(width, message_width)
            self.far_affinity = nn.Linear(message_width, 1)
        self.norm = nn.LayerNorm(width)
        self.superpoint_class = nn.Linear(width, len(config.classes))
        self.member_state = nn.Linear(width, message_width)
        self.member_place = feed_forward(MEMBER_FEATURES, message_width, message_width)
        self.embed_candidate = nn.Linear(3 * width + message_width, 2 * width)
        self.embed_box = feed_forward(config.candidate_features, width, 2 * width)
        self.dropout = nn.Dropout(0.2)
        self.refine = nn.Sequential(nn.LayerNorm(2 * width), feed_forward(2 * width, 2 * width, 2 * width))
        self.judge = nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, 1 + len(config.classes)))
        self.layout_namer = LayoutNamer(len(config.classes)) if config.has_layout_namer else None

    def forward(self, graph: SuperpointGraph) -> SegmentationLogits:
        config = self.config
        edges = graph.edges[..., : config.edge_features]
        neighbourhoods = {
            kind: (self._tensor(graph.neighbours[:, slots]), self.embed_edges(self._tensor(edges[:, slots])))
            for kind, slots in {"n": slice(NEAR), "f": slice(NEAR, None)}.items()
        }
        states = self.embed_nodes(self._tensor(graph.nodes[:, : config.node_features])).float()
        for kind, layer in zip(config.layers, self.layers, strict=True):
            states = layer(states, *neighbourhoods[kind])
        affinity = self.affinity(self.affinity_edge(states, *neighbourhoods["n"]))[..., 0].float()
        if config.rates_far_edges:
            far_affinity = self.far_affinity(self.far_affinity_edge(states, *neighbourhoods["f"]))[..., 0]
            affinity = torch.cat([affinity, far_affinity.float()], 1)
        candidates = propose(graph, affinity.detach().sigmoid().cpu().numpy())

        states = self.norm(states)
        owner, member, shares = map(self._tensor, (candidates.owner, candidates.member, candidates.shares))
        starts = torch.searchsorted(owner, torch.arange(len(candidates.features), device=owner.device))
        around = functional.embedding_bag(neighbourhoods["f"][0][:, :6], states)
        pooled = functional.embedding_bag(
            member, torch.cat([states, around], 1), starts, mode="sum", per_sample_weights=shares
        )
        parts = functional.embedding(member, self.member_state(states)) + self.member_place(
            self._tensor(candidates.member_features)
        )
        shape = states.new_zeros(len(starts), parts.shape[1]).index_add(0, owner, parts.relu() * shares[:, None] * 2)
        room = states.mean(0).expand(len(starts), -1)
        described = self.embed_candidate(self.dropout(torch.cat([pooled, room, shape], 1)))
        described = described + self.embed_box(self._tensor(candidates.features[:, : config.candidate_features]))
        judged = self.judge(described + self.refine(described)).float()
        return SegmentationLogits(
            affinity, self.superpoint_class(states).float(), candidates, judged[:, 0], judged[:, 1:]
        )

    def _tensor(self, values: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(values).to(self.norm.weight.device)
        return tensor.float() if tensor.is_floating_point() else tensor.long().contiguous()


def grown(network: SegmentationNetwork) -> SegmentationNetwork:
    """A copy that also reads the later features, at first with no weight, and rates far edges as it does near ones."""
    config = replace(network.config, node_features=NODE_FEATURES, edge_features=EDGE_FEATURES, rates_far_edges=True)
    larger = SegmentationNetwork(replace(config, candidate_features=CANDIDATE_FEATURES))
    learnt = network.state_dict()
    for name, values in larger.state_dict().items():
        source = learnt[name.removeprefix("far_")]
        values.zero_()[..., : source.shape[-1]] = source
    return larger


def load_segmentation(path: Path) -> SegmentationNetwork:
    return load_weights(path, lambda config: SegmentationNetwork(SegmentationConfig(**config)))
