"""The default grounding network: prune, encode, relate, decode."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from vg3d_core.models.geometry import DETAIL_FEATURES, OBJECT_FEATURES, PAIR_FEATURES, Geometry
from vg3d_core.models.graph_attention import MemoryGraphAttention, WordAttention, feed_forward, padding_bias
from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.pruning import TargetNameHead, prune
from vg3d_core.models.reviser import LabelReviser
from vg3d_core.models.text_encoder import DEFAULT_TEXT_ENCODER, Names, TextEncoder
from vg3d_core.models.weights import load_weights

_MAY_BE_TARGET = 0.1


@dataclass(frozen=True)
class GroundingConfig:
    text_encoder: str = DEFAULT_TEXT_ENCODER
    text_layers: int = 3
    width: int = 192
    heads: int = 6
    layers: int = 4
    pair_width: int = 32
    memory_slots: int = 8
    known_labels: tuple[str, ...] = ("",)


class GroundingLogits(NamedTuple):
    """For B sentences, L names and the K objects that pruning kept.

    Attributes:
        kept: (B, K) their indices in the scene.
        left_out: (B,) how many relevant objects there was no room for.
        target, destination: (B, K + 1); the last stands for "none".
        anchor: (B, K) that the sentence leans on the object.
        kind: (B, K) that the object is of the target's kind.
        fits: (B, K) that it fits the whole description.
        name: (B, L) that the name is the target's.
        several, request: (B,) that the sentence asks for all that fit; that it asks for an object at all.
        roles: (B, T, 4) that a token names nothing, the target, an anchor or the destination.
        likeness: (B, K, T) up to 1, how like each token is to the object's names. Not a logit.
    """

    kept: Tensor
    left_out: Tensor
    target: Tensor
    destination: Tensor
    anchor: Tensor
    kind: Tensor
    fits: Tensor
    name: Tensor
    several: Tensor
    request: Tensor
    roles: Tensor
    likeness: Tensor


class GroundingNetwork(nn.Module):
    def __init__(self, config: GroundingConfig) -> None:
        super().__init__()
        self.config = config
        width, heads, layers = config.width, config.heads, config.layers
        self.text = TextEncoder(config.text_encoder, config.text_layers)
        self.target_name = TargetNameHead(self.text.width)
        self.embed_words = nn.Sequential(nn.Linear(self.text.width, width), nn.LayerNorm(width))
        self.embed_meaning = nn.Linear(self.text.width, width)
        self.embed_objects = feed_forward(OBJECT_FEATURES + 4 + DETAIL_FEATURES, 2 * width, width)
        self.embed_pairs = feed_forward(PAIR_FEATURES, 2 * config.pair_width, config.pair_width)
        self.read = nn.ModuleList(WordAttention(width, heads) for _ in range(layers + 1))
        self.relate = nn.ModuleList(
            MemoryGraphAttention(width, heads, config.pair_width, config.memory_slots) for _ in range(layers)
        )
        self.think = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), feed_forward(width, 2 * width, width)) for _ in range(layers + 1)
        )
        self.dropout = nn.Dropout(0.1)
        self.decide = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 5))
        self.decide_none = feed_forward(2 * width + 4, width, 4)
        self.tag = nn.Linear(self.text.width, 4)
        self.reviser = LabelReviser(config.known_labels)

    def forward(
        self, tokens: Tensor, scene: ObjectBatch, names: Names, viewpoint: Tensor, spare: Tensor | None = None
    ) -> GroundingLogits:
        """Ground `tokens` (B, T), seen from `viewpoint` (B, 3; NaN for none).

        `spare` (B, N) marks other outlines of the same things. They count only if they may be the target.
        """
        text = self.text(tokens, names)
        name_logits = self.target_name(text, names)

        mentioned = (text.match.amax(-1) + text.coverage) / 2
        named = scene.expect(torch.stack([name_logits.detach().sigmoid(), mentioned, text.coverage], -1))
        if spare is not None:
            scene = scene._replace(present=scene.present & ~(spare & (named[..., 0] < _MAY_BE_TARGET)))
        kept, left_out = prune(scene, named[..., 0], named[..., 1], widen=not self.training)
        objects, named = scene.take(kept), named.take_along_dim(kept[..., None], 1)

        with torch.autocast(tokens.device.type, enabled=False):
            meanings = objects.expect(names.meanings.expand(len(kept), -1, -1))
            geometry = Geometry(objects, scene.half_extent(), viewpoint, _kinship(objects, meanings, named[..., 0]))
            features = torch.cat(
                [geometry.of_objects(), named, (named[..., :1] + 1e-4).log() / 4, geometry.of_details()], -1
            )
            pair_features = geometry.of_pairs()
        states = (self.dropout(self.embed_meaning(8 * meanings)) + self.embed_objects(features)).float()
        pairs = self.embed_pairs(pair_features)

        words, match = self.embed_words(text.states), objects.expect(text.match)
        word_bias, object_bias = padding_bias(text.present), padding_bias(objects.present)
        for read, relate, think in zip(self.read, self.relate, self.think, strict=False):
            states = states + read(states, words, word_bias, match)
            states = states + relate(states, words[:, 0], pairs, object_bias)
            states = states + self.dropout(think(states))

        states = states + self.read[-1](states, words, word_bias, match)
        states = states + self.think[-1](states)
        decided = self.decide(states).float() + object_bias[:, 0, 0, :, None]
        target, destination, anchor, kind, fits = decided.unbind(-1)
        roles = self.tag(text.states).float()
        best = functional.layer_norm((target.detach().softmax(1)[..., None] * states).sum(1), states.shape[-1:])
        unmatched = _unmatched(roles.detach(), text.present, match, objects)
        overall = self.decide_none(
            torch.cat([words[:, 0], best, unmatched, fits.amax(1, keepdim=True).tanh()], -1)
        ).float()
        return GroundingLogits(
            kept,
            left_out,
            torch.cat([target, overall[:, :1]], 1),
            torch.cat([destination, overall[:, 1:2]], 1),
            anchor,
            kind,
            fits,
            name_logits,
            overall[:, 2],
            overall[:, 3],
            roles,
            match,
        )


def load_grounding(path: Path, text_encoder: str | None = None) -> GroundingNetwork:
    override: dict[str, Any] = {"text_encoder": text_encoder} if text_encoder else {}
    return load_weights(path, lambda config: GroundingNetwork(GroundingConfig(**config | override)))


def _kinship(objects: ObjectBatch, meanings: Tensor, is_target_kind: Tensor) -> Tensor:
    """(B, K, K) how surely the second object is another of the first one's kind: by name, or as a rival target."""
    unit = functional.normalize(meanings, dim=-1)
    alike = ((unit @ unit.transpose(1, 2) - 0.7) / 0.3).clamp(0, 1)
    rival = (is_target_kind / is_target_kind.amax(1, keepdim=True).clamp(min=0.05)).sqrt()
    is_other = 1 - torch.eye(unit.shape[1], device=unit.device)
    is_object = (objects.scores / 0.7).clamp(max=1) * objects.present
    return torch.maximum(alike, rival[:, None] * rival[:, :, None]) * is_other * is_object[:, None]


def _unmatched(roles: Tensor, is_token: Tensor, match: Tensor, objects: ObjectBatch) -> Tensor:
    """(B, 3) for the target, the anchors and the destination: how unlike every object's name one of its words is."""
    likeness = (match * objects.present[..., None]).amax(1)
    return 4 * (roles.softmax(-1)[..., 1:] * ((1 - likeness) * is_token)[..., None]).amax(1)
