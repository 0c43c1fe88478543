"""`vg3d train`: train a network."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from vg3d_core.cli import files, options, terminal


class Network(str, Enum):
    grounding = "grounding"
    segmentation = "segmentation"


SHIPPED_STEPS = {Network.grounding: 3_200, Network.segmentation: 8_000}


def train(
    network: Annotated[Network, typer.Argument(help="Which network to train.")],
    data: options.Data,
    output: Annotated[Path, typer.Option(metavar="DIR", help="For the weights and checkpoints.")] = Path("runs"),
    steps: Annotated[int | None, typer.Option(min=1, help="As many as the shipped weights had, if left out.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same weights on the same machine.")] = 0,
    folds: Annotated[
        int, typer.Option(min=0, max=10, help="Segmentation: also train this many models for cross-validation.")
    ] = 0,
    furniture: Annotated[Path, typer.Option(metavar="DIR", help="Sweet Home 3D's .sh3f furniture libraries.")] = Path(
        "/usr/share/sweethome3d/furniture"
    ),
    start_from: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Grounding: begin from these weights, not from random ones.")
    ] = None,
    device: options.Device = None,
) -> None:
    """Train a network. Run the same command again to resume."""
    from vg3d_core import team
    from vg3d_core.models.device import choose_device
    from vg3d_core.training.grounding import train_grounding
    from vg3d_core.training.segmentation import train_segmentation

    if folds == 1:
        raise typer.BadParameter("cross-validation needs 2 folds or more.", param_hint="--folds")
    steps = steps or SHIPPED_STEPS[network]
    with files.writing(output):
        output.mkdir(parents=True, exist_ok=True)
    with team.joined(choose_device(device)) as own_device:
        if network is Network.grounding:
            train_grounding(data, furniture, output, steps, seed, start_from, own_device)
        else:
            train_segmentation(data, furniture, output, steps, seed, folds, own_device)
        if team.is_first():
            terminal.print_note(f"Wrote {output / network.value}.safetensors. Use it with --weights {output}")
