"""The grounding network's layers. Objects are (B, K, D), words (B, T, D) and pairs (B, K, K, G)."""

import torch
from torch import Tensor, nn


def _split_heads(values: Tensor, heads: int) -> Tensor:
    return values.unflatten(-1, (heads, -1)).transpose(1, 2)


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, dropout: nn.Module | None = None
) -> tuple[Tensor, Tensor]:
    """Multi-head attention and its weights, written out: the fused kernel trains slowly on a CPU."""
    query, key, value = (_split_heads(values, bias.shape[1]) for values in (query, key, value))
    weights = (query @ key.transpose(2, 3) * query.shape[-1] ** -0.5 + bias).softmax(-1)
    weights = dropout(weights) if dropout and dropout.training else weights
    return (weights @ value).transpose(1, 2).flatten(2), weights


def padding_bias(present: Tensor) -> Tensor:
    """(B, 1, 1, S) attention bias that hides the keys that are not `present` (B, S)."""
    return (~present)[:, None, None] * -1e4


def feed_forward(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class WordAttention(nn.Module):
    """Each object reads the sentence, drawn to the words that match its name."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)
        self.match_weight = nn.Parameter(torch.linspace(0, 1, heads)[:, None, None])

    def forward(self, objects: Tensor, words: Tensor, word_bias: Tensor, match: Tensor) -> Tensor:
        key, value = self.key_value(words).chunk(2, -1)
        bias = word_bias + 6 * self.match_weight * match[:, None]
        return self.output(attend(self.query(self.norm(objects)), key, value, bias)[0])


class MemoryGraphAttention(nn.Module):
    """SeCG's graph attention (its equations 3 and 4), with signed pair geometry.

    Learned memory slots, scaled by the sentence, join the keys and values. Each object turns its state into
    weights on the pair features; they bias its attention, and the features that it attends to join the values.
    """

    def __init__(self, width: int, heads: int, pair_width: int, memory_slots: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.memory = nn.Parameter(torch.randn(memory_slots, width) * 0.5)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.pair_query = nn.Linear(width, heads * pair_width)
        self.output = nn.Linear(width + heads * pair_width, width)

    def forward(self, objects: Tensor, sentence: Tensor, pairs: Tensor, object_bias: Tensor) -> Tensor:
        objects = self.norm(objects)
        key, value = self.key_value(torch.cat([objects, sentence[:, None] * self.memory], 1)).chunk(2, -1)
        pair_query = self.pair_query(objects).unflatten(-1, (self.heads, -1))
        pair_bias = (pair_query @ pairs.transpose(2, 3)).transpose(1, 2) * 0.4 + object_bias
        bias = nn.functional.pad(pair_bias, (0, len(self.memory)))
        attended, weights = attend(self.query(objects), key, value, bias)
        attended_pairs = weights[..., : objects.shape[1]].transpose(1, 2) @ pairs
        return self.output(torch.cat([attended, attended_pairs.flatten(2)], -1))
