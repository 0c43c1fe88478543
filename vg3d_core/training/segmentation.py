"""Train the segmenter: first on generated scans alone, then with the real ones mixed in."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files
from vg3d_core.models.segmentation import SegmentationConfig, SegmentationNetwork, load_segmentation
from vg3d_core.models.weights import fold_folder, save_weights
from vg3d_core.training.loop import Schedule, fit
from vg3d_core.training.segmentation_examples import LabelledGraph, generated_examples, real_examples
from vg3d_core.training.segmentation_losses import segmentation_losses

_STEPS_PER_GENERATED_SCAN = 5
_TUNING_SHARE_OF_STEPS = 0.05
_FEATURE_NOISE = 0.06


def train_segmentation(
    data: Path, furniture: Path, output: Path, steps: int, seed: int, folds: int, device: torch.device
) -> None:
    """Write `segmentation.safetensors` into `output`, resuming the run that is there.

    With `folds`, also write `fold_K_of_FOLDS/segmentation.safetensors`, which never saw the real scans of fold K.
    """
    paths = {kind: labelled_files(data, kind) for kind in ("rooms", "tabletops")}
    generated = generated_examples(data, furniture, max(steps // _STEPS_PER_GENERATED_SCAN, 2), seed, output / "scans")
    torch.manual_seed(seed)
    network = SegmentationNetwork(SegmentationConfig()).to(device)
    _fit(network, [(generated, 1.0)], Schedule(steps, 1.5e-3, seed), output / "pretrained")

    tuning = Schedule(max(round(steps * _TUNING_SHARE_OF_STEPS), 1), 5e-4, seed)
    copies = {"rooms": tuning.steps // 60 + 1, "tabletops": tuning.steps // 400 + 1}
    real = {path: real_examples(path, copies[kind], seed, output / "scans") for kind in paths for path in paths[kind]}
    for fold in [*range(folds), None]:
        rooms, tabletops = (
            [example for path in files if fold is None or fold_of(path, files, folds) != fold for example in real[path]]
            for files in paths.values()
        )
        folder = output if fold is None else fold_folder(output, fold, folds)
        folder.mkdir(exist_ok=True)
        network = load_segmentation(output / "pretrained.safetensors").to(device)
        _fit(network, [(generated, 0.55), (rooms, 0.35), (tabletops, 0.1)], tuning, folder / "segmentation")


def _fit(
    network: SegmentationNetwork, sources: list[tuple[list[LabelledGraph], float]], schedule: Schedule, stem: Path
) -> None:
    def scan_losses(random: np.random.Generator) -> dict[str, Tensor]:
        examples, _ = sources[random.choice(len(sources), p=[share for _, share in sources])]
        example = examples[random.integers(len(examples))]
        nodes = example.graph.nodes
        noise = random.standard_normal(nodes.shape, np.float32) + random.standard_normal(nodes.shape[1], np.float32)
        return segmentation_losses(network(replace(example.graph, nodes=nodes + _FEATURE_NOISE * noise)), example)

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        first, second = scan_losses(random), scan_losses(random)
        return {name: (first[name] + second[name]) / 2 for name in first}

    fit(network, losses, schedule, stem.with_suffix(".checkpoint"))
    save_weights(network, network.config, stem.with_suffix(".safetensors"))
