"""Train the grounding network."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.models.grounding import GroundingConfig, GroundingNetwork
from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.text_encoder import Names
from vg3d_core.models.weights import save_weights
from vg3d_core.training.grounding_examples import Example, GroundingExamples, viewpoint_in
from vg3d_core.training.loop import Schedule, fit

_BATCH_SIZE = 96
_BATCHES_SORTED_BY_LENGTH = 4
_SOURCE_SHARES = {
    "nr3d_train": 0.47,
    "sr3d_train_partial": 0.11,
    "scanrefer_train_partial": 0.015,
    "rooms": 0.235,
    "tabletops": 0.17,
}
_NOISY_SHARE = 0.4
_SIDES = re.compile(r"\b(left|right)(?! (?:next|by|beside|in|under|above|below|behind|against|near)\b)(?=most|hand|\b)")


def train_grounding(data: Path, output: Path, steps: int, seed: int, device: torch.device) -> None:
    """Write `grounding.safetensors` into `output`, resuming the run that is there."""
    examples = GroundingExamples(data, generated=min(steps * _BATCH_SIZE // 8, 70_000), seed=seed)
    torch.manual_seed(seed)
    network = GroundingNetwork(GroundingConfig()).to(device)
    losses = _GroundingLosses(network, examples, device)
    fit(network, losses, Schedule(steps, 1.2e-3, seed), output / "grounding.checkpoint", pretrained_prefix="text.")
    save_weights(network, network.config, output / "grounding.safetensors")


class _GroundingLosses:
    def __init__(self, network: GroundingNetwork, examples: GroundingExamples, device: torch.device) -> None:
        self.network, self.vocabulary, self.device = network, examples.vocabulary, device
        self.names = network.text.embed_names(list(examples.vocabulary))
        self.sources = [examples.sources[name] for name in _SOURCE_SHARES]

    def __call__(self, random: np.random.Generator) -> dict[str, Tensor]:
        examples = self._draw(random)
        scene, viewpoints, texts, truth = _augment(examples, random)
        target_names = torch.tensor([self.vocabulary[example.description.target_name] for example in examples])
        used, renumbered = torch.cat([target_names, scene.names.flatten()]).unique(return_inverse=True)
        target_names, names = renumbered.to(self.device).split([len(examples), scene.names.numel()])
        scene = scene._replace(names=names.view_as(scene.names)).to(self.device)

        tokens = self.network.text.tokenize(texts, multiple_of=2)
        used_names = Names(self.names.meanings[used], self.names.pieces[used])
        logits = self.network(tokens, scene, used_names, viewpoints.to(self.device))

        truth = truth.to(self.device) * scene.present[..., None]
        is_target, is_destination, is_anchor, is_kind = truth.take_along_dim(logits.kept[..., None], 1).unbind(-1)
        is_name = functional.one_hot(target_names, len(used)).float() * (used > 0).to(self.device)
        return {
            "target": _choice_loss(logits.target, is_target, truth[..., 0].any(1)),
            "destination": 0.5 * _choice_loss(logits.destination, is_destination, truth[..., 1].any(1)),
            "anchor": 0.25 * _membership_loss(logits.anchor, is_anchor),
            "kind": 0.1 * _membership_loss(logits.kind, is_kind),
            "name": 0.2 * _membership_loss(logits.name, is_name),
        }

    def _draw(self, random: np.random.Generator) -> list[Example]:
        """A batch of sentences of like length, which wastes little on padding."""
        counts = random.multinomial(_BATCH_SIZE * _BATCHES_SORTED_BY_LENGTH, list(_SOURCE_SHARES.values()))
        pool = [
            source[index]
            for source, count in zip(self.sources, counts, strict=True)
            for index in random.integers(len(source), size=count)
        ]
        pool.sort(key=lambda example: len(example.description.text) + random.normal(0, 12))
        start = _BATCH_SIZE * int(random.integers(_BATCHES_SORTED_BY_LENGTH))
        return pool[start : start + _BATCH_SIZE]


def _augment(examples: list[Example], random: np.random.Generator) -> tuple[ObjectBatch, Tensor, list[str], Tensor]:
    """The scenes, viewpoints (B, 3), texts, and (B, N, 4) flags for target, destination, anchor and kind."""
    tables = [
        example.layout.noisy[random.integers(len(example.layout.noisy))]
        if random.random() < _NOISY_SHARE
        else example.layout.table
        for example in examples
    ]
    tables = [replace(t, colors=t.colors * np.nan) if random.random() < 0.03 else t for t in tables]
    scene = ObjectBatch.from_tables(tables)
    centers, present = scene.centers.numpy(), scene.present.numpy()
    truth = np.zeros((*present.shape, 4), np.float32)
    viewpoints = np.full((len(examples), 3), np.nan, np.float32)
    texts = []
    for row, (example, table) in enumerate(zip(examples, tables, strict=True)):
        description, labels, viewpoint = example.description, example.layout.labels, example.viewpoint
        noun = description.target_name.rpartition(" ")[2].rstrip("s")
        kin = [index for index, label in enumerate(labels) if noun and label.rstrip("s").endswith(noun)]
        for column, members in enumerate([description.targets, description.destinations, description.anchors, kin]):
            truth[row, members, column] = 1

        if random.random() < 0.03 and len(kin) < len(labels):  # nothing of the kind is there
            present[row, kin] = False
        elif random.random() < 0.3:  # bystanders were missed
            present[row] &= truth[row].any(1) | (random.random(present.shape[1]) > 0.15)
            present[row, 0] |= not present[row].any()

        text = description.text
        if viewpoint is None and random.random() < 0.15 and ("facing" in text or not _depends_on_view(text)):
            viewpoint = viewpoint_in(table, random)
        elif viewpoint is not None and random.random() < 0.06:
            viewpoint = None
        if viewpoint is not None:
            viewpoints[row] = viewpoint - table.origin()
        if random.random() < 0.5:
            centers[row, :, 0] *= -1
            viewpoints[row, 0] *= -1
            text = _SIDES.sub(lambda side: "left" if side[0] == "right" else "right", text)
        texts.append(text)
    stretch = torch.from_numpy(random.lognormal(0, 0.04, (len(examples), 1, 3)).astype(np.float32))
    scene = scene._replace(centers=scene.centers * stretch, sizes=scene.sizes * stretch)
    return scene, torch.from_numpy(viewpoints) * stretch[:, 0], texts, torch.from_numpy(truth)


def _depends_on_view(text: str) -> bool:
    return bool(re.search(r"left|right|front|behind|back|\byou|\bme\b", text))


def _choice_loss(logits: Tensor, is_right: Tensor, has_answer: Tensor) -> Tensor:
    """Cross-entropy over K objects and "none". A sentence whose answer was pruned away counts for nothing."""
    wanted = torch.cat([is_right, ~has_answer[:, None]], 1)
    return functional.cross_entropy(logits, wanted / wanted.sum(1, keepdim=True).clamp(min=1))


def _membership_loss(logits: Tensor, is_member: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, is_member, reduction="sum") / len(logits)
