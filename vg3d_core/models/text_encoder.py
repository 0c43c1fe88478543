"""The pretrained text encoder: frozen for object names, its first layers fine-tuned for sentences."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vg3d_core.errors import ModelError
from vg3d_core.models.graph_attention import attend, padding_bias

DEFAULT_TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_PIECES_PER_NAME = 4
_MAX_NAME_TOKENS = 16


class Names(NamedTuple):
    """L object names: `meanings` (L, E) and word `pieces` (L, P, E) as unit vectors, zero for padding."""

    meanings: Tensor
    pieces: Tensor


class Words(NamedTuple):
    """B sentences of T tokens against L names.

    Attributes:
        states: (B, T, E). The first token stands for the sentence.
        present: (B, T), False for padding.
        match: (B, L, T) how like each token is to the name's closest piece, up to 1.
        coverage: (B, L) how much of each name the sentence spells out, up to 1.
    """

    states: Tensor
    present: Tensor
    match: Tensor
    coverage: Tensor


def _load_pretrained(source: str) -> tuple[Any, Any]:
    """The tokenizer and the model. The network is touched only if they are not on disk."""
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    def load(offline: bool) -> tuple[Any, Any]:
        model = AutoModel.from_pretrained(source, local_files_only=offline)
        return AutoTokenizer.from_pretrained(source, local_files_only=offline), model

    showed_progress = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        return load(offline=True)
    except Exception:  # not cached, or cached in part: the libraries raise many kinds
        logging.enable_progress_bar()
        try:
            return load(offline=False)
        except Exception as error:
            raise ModelError(
                f"Cannot load the text encoder {source}: {error}\nIt downloads once. For an offline robot, run "
                f"`hf download {DEFAULT_TEXT_ENCODER} --local-dir DIR` elsewhere and give DIR as the text encoder."
            ) from error
    finally:
        (logging.enable_progress_bar if showed_progress else logging.disable_progress_bar)()


def _encode(bert: Any, tokens: Tensor, present: Tensor) -> Tensor:
    """(B, T, E). The model's own forward gives the same, but spends a millisecond on options that are not used."""
    states = bert.embeddings(tokens)
    bias = padding_bias(present).expand(-1, bert.config.num_attention_heads, -1, -1)
    for layer in bert.encoder.layer:
        heads = layer.attention.self
        attended, _ = attend(heads.query(states), heads.key(states), heads.value(states), bias, heads.dropout)
        states = layer.attention.output(attended, states)
        states = layer.output(layer.intermediate(states), states)
    return states


class TextEncoder(nn.Module):
    def __init__(self, source: str, tuned_layers: int) -> None:
        super().__init__()
        self.tokenizer, self.frozen = _load_pretrained(source)
        self.frozen.pooler = None
        self.frozen.requires_grad_(False)
        self.tuned = copy.deepcopy(self.frozen, {id(self.frozen.embeddings): self.frozen.embeddings})
        self.tuned.encoder.layer = self.tuned.encoder.layer[:tuned_layers]
        self.tuned.encoder.requires_grad_(True)
        self.width: int = self.frozen.config.hidden_size
        self.dictionary = frozenset(self.tokenizer.get_vocab())
        self._special_tokens = torch.tensor(self.tokenizer.all_special_ids)

    def train(self, mode: bool = True) -> "TextEncoder":
        super().train(mode)
        self.frozen.eval()
        return self

    def tokenize(self, sentences: Sequence[str], multiple_of: int | None = None) -> tuple[Tensor, np.ndarray]:
        """(B, T) token ids, and (B, T) the word of its sentence that each belongs to; -1 for none."""
        encoded = self.tokenizer(list(sentences), padding=True, truncation=True, pad_to_multiple_of=multiple_of)
        words = [[-1 if word is None else word for word in encoding.word_ids] for encoding in encoded.encodings]
        return torch.tensor(
            encoded["input_ids"], device=self.frozen.embeddings.word_embeddings.weight.device
        ), np.array(words)

    @torch.no_grad()
    def embed_names(self, names: Sequence[str]) -> Names:
        tokens = self.tokenize(names)[0][:, :_MAX_NAME_TOKENS]
        present = tokens != self.tokenizer.pad_token_id
        states = _encode(self.frozen, tokens, present)
        pieces = functional.pad(tokens, (0, _PIECES_PER_NAME), value=self.tokenizer.pad_token_id)
        return Names(
            functional.normalize((states * present[..., None]).sum(1), dim=-1),
            self._unit_pieces(pieces[:, 1 : 1 + _PIECES_PER_NAME]),
        )

    def forward(self, tokens: Tensor, names: Names) -> Words:
        present = tokens != self.tokenizer.pad_token_id
        states = _encode(self.tuned, tokens, present)
        distinct, places = tokens.unique(return_inverse=True)
        likeness = torch.einsum("ue,lpe->upl", self._unit_pieces(distinct), names.pieces).float()
        piece_counts = names.pieces.any(-1).sum(-1).clamp(min=1)
        coverage = likeness[places].amax(1).sum(1) / piece_counts
        return Words(states, present, likeness.amax(1)[places].transpose(1, 2), coverage)

    def _unit_pieces(self, tokens: Tensor) -> Tensor:
        is_word = ~torch.isin(tokens, self._special_tokens.to(tokens.device))
        return functional.normalize(self.frozen.get_input_embeddings()(tokens), dim=-1) * is_word[..., None]
