"""Description-guided pruning (FFL-3DOG): keep the objects that the sentence may be about."""

import torch
from torch import Tensor, nn

from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.text_encoder import Names, Words

KEPT_OBJECTS = 24
MAX_KEPT_OBJECTS = 256
_CLEARLY_RELEVANT = 0.6


class TargetNameHead(nn.Module):
    """Scores any name as the target's: by its meaning, and by its likeness to the word that names the target."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.pointer = nn.Linear(text_width, 1)
        self.meaning = nn.Linear(text_width, text_width)
        self.weights = nn.Parameter(torch.tensor([0.6, 0.4, -1.1]))

    def forward(self, words: Words, names: Names) -> Tensor:
        """(B, L) logits."""
        pointer = self.pointer(words.states).float().masked_fill(~words.present[..., None], -1e4).softmax(1)
        meaning = self.meaning((pointer * words.states).sum(1)) @ names.meanings.T
        match_weight, coverage_weight, bias = 10 * self.weights
        match = (words.match * pointer.transpose(1, 2)).sum(-1)
        return meaning.float() + match_weight * match + coverage_weight * words.coverage + bias


def prune(objects: ObjectBatch, is_target_kind: Tensor, is_mentioned: Tensor, widen: bool) -> tuple[Tensor, Tensor]:
    """(B, K) indices of the objects to keep, and (B,) how many clearly relevant ones did not fit.

    `is_target_kind` and `is_mentioned` are (B, N) degrees from 0 to 1. With `widen`, K grows from KEPT_OBJECTS up to
    MAX_KEPT_OBJECTS to hold every clearly relevant object, such as a hall's 60 chairs.
    """
    relevance = torch.maximum(
        (is_target_kind * objects.scores) ** 0.15, 0.9 * is_mentioned * objects.scores.clamp(max=0.5).mul(2) ** 0.3
    )
    larger_first = 1e-3 * objects.sizes.sum(-1).log1p()
    relevance = (relevance + larger_first).masked_fill(~objects.present, -1)
    relevant = (relevance > _CLEARLY_RELEVANT).sum(1)
    count = int(relevant.max().clamp(KEPT_OBJECTS, MAX_KEPT_OBJECTS)) if widen else KEPT_OBJECTS
    return relevance.topk(min(count, relevance.shape[1])).indices, (relevant - count).clamp(min=0)
