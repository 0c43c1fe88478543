"""Train the segmenter: on tidy generated scans, then on untidy ones, then with the real ones mixed in."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files
from vg3d_core.datasets.referit import training_scans
from vg3d_core.models.layout_namer import LayoutNamer
from vg3d_core.models.segmentation import SegmentationConfig, SegmentationNetwork, grown, load_segmentation
from vg3d_core.models.weights import fold_folder, save_weights
from vg3d_core.training.loop import Schedule, fit
from vg3d_core.training.segmentation_examples import ScanMaker, read_example, real_examples
from vg3d_core.training.segmentation_losses import segmentation_losses
from vg3d_core.training.segmentation_names import train_layout_namer

_FEATURE_NOISE = 0.06


def train_segmentation(
    data: Path, furniture: Path, output: Path, steps: int, seed: int, folds: int, device: torch.device
) -> None:
    """Write `segmentation.safetensors` into `output`, resuming the run that is there. `steps` are the first stage's.

    `generated/` gets a segmenter that saw no real scan. With `folds`, each `fold_K_of_FOLDS/` gets one that never saw
    the real scans of fold K.
    """
    paths = {kind: labelled_files(data, kind) for kind in ("rooms", "tabletops")}
    maker = ScanMaker(data, furniture, seed, output / "scans")

    def share(part: float) -> int:
        return max(round(steps * part), 2)

    torch.manual_seed(seed)
    network = SegmentationNetwork(SegmentationConfig()).to(device)
    _fit(network, [(maker.tidy(share(0.2)), 1.0)], Schedule(steps, 1.5e-3, seed), output / "tidy")

    untidy = maker.untidy(share(0.3))
    network = grown(load_segmentation(output / "tidy.safetensors")).to(device)
    _fit(network, [(untidy, 1.0)], Schedule(share(3 / 8), 1.2e-3, seed), output / "untidy")

    tables = list(training_scans(data).values())
    namer = train_layout_namer(tables, Schedule(share(1 / 4), 3e-3, seed), output / "names.checkpoint", device)
    _save(network, namer, output / "generated")

    blocks = maker.blocks(share(1 / 80))
    copies = {"rooms": share(1 / 800), "tabletops": share(1 / 4000)}
    real = {path: real_examples(path, copies[kind], seed, output / "scans") for kind in paths for path in paths[kind]}
    for fold in [*range(folds), None]:
        rooms, tabletops = (
            [example for path in files if fold is None or fold_of(path, files, folds) != fold for example in real[path]]
            for files in paths.values()
        )
        folder = output if fold is None else fold_folder(output, fold, folds)
        folder.mkdir(exist_ok=True)
        network = load_segmentation(output / "untidy.safetensors").to(device)
        sources = [(untidy, 0.34), (blocks, 0.18), (rooms, 0.4), (tabletops, 0.08)]
        _fit(network, sources, Schedule(share(1 / 20), 6e-4, seed), folder / "tuned")
        _save(network, namer, folder)


def _save(network: SegmentationNetwork, namer: LayoutNamer, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    network.layout_namer = namer
    save_weights(network, replace(network.config, has_layout_namer=True), folder / "segmentation.safetensors")


def _fit(network: SegmentationNetwork, sources: list[tuple[list[Path], float]], schedule: Schedule, stem: Path) -> None:
    def scan_losses(random: np.random.Generator) -> dict[str, Tensor]:
        paths, _ = sources[random.choice(len(sources), p=[share for _, share in sources])]
        example = read_example(paths[random.integers(len(paths))])
        nodes = example.graph.nodes[:, : network.config.node_features]
        noise = random.standard_normal(nodes.shape, np.float32) + random.standard_normal(nodes.shape[1], np.float32)
        return segmentation_losses(network(replace(example.graph, nodes=nodes + _FEATURE_NOISE * noise)), example)

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        first, second = scan_losses(random), scan_losses(random)
        return {name: (first[name] + second[name]) / 2 for name in first}

    fit(network, losses, schedule, stem.with_suffix(".checkpoint"))
    save_weights(network, network.config, stem.with_suffix(".safetensors"))
