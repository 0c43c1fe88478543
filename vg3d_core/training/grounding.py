"""Train the grounding network."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.models.grounding import GroundingConfig, GroundingNetwork
from vg3d_core.models.text_encoder import Names
from vg3d_core.models.weights import save_weights, start_from
from vg3d_core.synthetic.names import OTHER_THINGS
from vg3d_core.synthetic.sentences import ROLE_MARKS
from vg3d_core.training.grounding_batches import Varied, stack, vary
from vg3d_core.training.grounding_examples import GroundingExamples
from vg3d_core.training.loop import Schedule, fit
from vg3d_core.training.perceived_tables import perceived_scenes
from vg3d_core.training.reviser import known_labels, train_reviser

_BATCH_SIZE = 96
_SOURCE_SHARES = {
    "nr3d_train": 0.36,
    "sr3d_train_partial": 0.08,
    "scanrefer_train_partial": 0.01,
    "transplants": 0.06,
    "rooms": 0.24,
    "tabletops": 0.25,
}
_GENERATED_PER_STEP = 16
_MAX_GENERATED = 200_000
_STEPS_PER_PERCEIVED_ROOM = 6
_SMALL_SCENE = 13


def train_grounding(
    data: Path, furniture: Path, output: Path, steps: int, seed: int, start: Path | None, device: torch.device
) -> None:
    """Write `grounding.safetensors` into `output`, resuming the run that is there. `start` is a file to begin from."""
    examples = GroundingExamples(data, seed)
    torch.manual_seed(seed)
    labels = known_labels([table for pair in examples.misnamed[::5] for table in pair], examples.vocabulary)
    network = GroundingNetwork(GroundingConfig(known_labels=labels))
    if start is not None:
        start_from(network, start)
    network.to(device)
    revising = Schedule(steps // 3 + 1, 3e-3, seed)
    train_reviser(network.reviser, examples.misnamed, examples.vocabulary, revising, output / "reviser.checkpoint")

    keys = sorted({row["scan_id"] for row in examples.rows["nr3d_train"]})[: steps // _STEPS_PER_PERCEIVED_ROOM]
    scenes = perceived_scenes([examples.scans[key] for key in keys], furniture, seed, output / "perceived")
    examples.add_noisy_rooms(network.reviser, dict(zip(keys, scenes, strict=True)))
    examples.add_generated(min(steps * _GENERATED_PER_STEP, _MAX_GENERATED))

    schedule = Schedule(steps, 1.2e-3 if start is None else 8e-4, seed)
    fit(network, _GroundingLosses(network, examples, device), schedule, output / "grounding.checkpoint", "text.")
    save_weights(network, network.config, output / "grounding.safetensors")


class _GroundingLosses:
    def __init__(self, network: GroundingNetwork, examples: GroundingExamples, device: torch.device) -> None:
        self.network, self.vocabulary, self.device = network, examples.vocabulary, device
        self.sources = [examples.sources[name] or examples.sources["rooms"] for name in _SOURCE_SHARES]
        for name in [*OTHER_THINGS, *(example.description.target_name for s in self.sources for example in s)]:
            self.vocabulary[name]
        self.names = network.text.embed_names(list(examples.vocabulary))

    def __call__(self, random: np.random.Generator) -> dict[str, Tensor]:
        """The batch runs in parts of like scene size and sentence length, which wastes little on padding."""
        counts = random.multinomial(_BATCH_SIZE, list(_SOURCE_SHARES.values()))
        batch = [
            vary(source[index], self.vocabulary, random)
            for source, count in zip(self.sources, counts, strict=True)
            for index in random.integers(len(source), size=count)
        ]
        batch.sort(key=lambda example: len(example.description.marked_text))
        small = [example for example in batch if len(example.table) <= _SMALL_SCENE]
        large = [example for example in batch if len(example.table) > _SMALL_SCENE]
        cut = len(large) * 3 // 4
        sums = [self._summed_losses(part) for part in (small, large[:cut], large[cut:]) if part]
        return {name: torch.stack([part[name] for part in sums]).sum() / len(batch) for name in sums[0]}

    def _summed_losses(self, examples: list[Varied]) -> dict[str, Tensor]:
        scene, viewpoints, truth = stack(examples)
        descriptions = [example.description for example in examples]
        target_names = torch.tensor([self.vocabulary[description.target_name] for description in descriptions])
        used, renumbered = torch.cat([target_names, scene.names.flatten()]).unique(return_inverse=True)
        target_names, names = renumbered.to(self.device).split([len(examples), scene.names.numel()])
        scene, truth = scene._replace(names=names.view_as(scene.names)).to(self.device), truth.to(self.device)

        tokens, word_of_token = self.network.text.tokenize([description.text for description in descriptions], 2)
        used_names = Names(self.names.meanings[used], self.names.pieces[used])
        logits = self.network(tokens, scene, used_names, viewpoints.to(self.device))

        is_target, is_destination, is_anchor, is_kind = truth.take_along_dim(logits.kept[..., None], 1).unbind(-1)
        is_name = functional.one_hot(target_names, len(used)).float() * (used > 0).to(self.device)
        is_sure_kind = truth[..., 3] * (scene.scores == 1)
        is_name = is_name.scatter_reduce(1, scene.names[..., 0], is_sure_kind, "amax")
        flags = truth.new_tensor([(description.wants_all, description.is_request) for description in descriptions])
        roles = _roles([description.marked_text for description in descriptions], word_of_token).to(self.device)
        return {
            "target": _choice_loss(logits.target, is_target, truth[..., 0].any(1)),
            "destination": 0.7 * _choice_loss(logits.destination, is_destination, truth[..., 1].any(1)),
            "anchor": 0.25 * _membership_loss(logits.anchor, is_anchor),
            "kind": 0.1 * _membership_loss(logits.kind, is_kind),
            "fits": 0.2 * _membership_loss(logits.fits, is_target),
            "name": 0.2 * _membership_loss(logits.name, is_name),
            "intent": 0.5 * _membership_loss(torch.stack([logits.several, logits.request], 1), flags),
            "roles": 0.05
            * functional.cross_entropy(logits.roles.transpose(1, 2), roles, ignore_index=-1, reduction="sum"),
        }


def _roles(marked_texts: list[str], word_of_token: np.ndarray) -> Tensor:
    """(B, T) 0 for a token that names nothing, else 1 + its place in ROLE_MARKS; -1 where there is no word."""
    roles = np.full(word_of_token.shape, -1)
    for row, text in enumerate(marked_texts):
        by_word = np.array([ROLE_MARKS.find(word[0]) + 1 for word in text.split()] + [-1])
        roles[row] = by_word[word_of_token[row].clip(max=len(by_word) - 1)]
    return torch.from_numpy(roles)


def _choice_loss(logits: Tensor, is_right: Tensor, has_answer: Tensor) -> Tensor:
    """Cross-entropy over K objects and "none". A sentence whose answer was pruned away counts for nothing."""
    wanted = torch.cat([is_right, ~has_answer[:, None]], 1)
    return functional.cross_entropy(logits, wanted / wanted.sum(1, keepdim=True).clamp(min=1), reduction="sum")


def _membership_loss(logits: Tensor, is_member: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, is_member, reduction="sum")
