"""`vg3d bench`: time a part of vg3d. Each benchmark is a command of `app`."""

import dataclasses
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from vg3d_core.cli import options, terminal

app = typer.Typer(no_args_is_help=True, help="Time a part of vg3d beside its alternatives or its targets.")

_LEAST_AGREEMENT = 0.99


class Size(str, Enum):
    objects = "objects"
    blocks = "blocks"
    room = "room"
    million = "million"


@app.command()
def ops(
    size: Annotated[list[Size] | None, typer.Option(help="Time only this size. May be repeated.")] = None,
    seconds: Annotated[float, typer.Option(min=0, max=60, help="How long to repeat each measurement.")] = 0.45,
    device: options.Device = None,
    as_json: options.AsJson = False,
) -> None:
    """Time the point operations beside fpsample, Open3D, SciPy and plain PyTorch."""
    import torch

    from vg3d_core.benchmarks.ops import library_peers, run
    from vg3d_core.benchmarks.ops.workloads import WORKLOADS
    from vg3d_core.models.device import choose_device

    chosen = choose_device(device)
    missing = [name for name in ("fpsample", "open3d") if chosen.type == "cpu" and not library_peers.load(name)]
    if missing:
        terminal.print_note(f"Cannot import {' or '.join(missing)}. For every peer: pip install '.[bench]' in a clone.")
    with terminal.working("Timing"):
        rows = run.time_operations([WORKLOADS[name.value] for name in size or Size], chosen, seconds)
    summary = run.summarise(rows)
    where = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"
    if as_json:
        terminal.print_json({"device": where, "rows": [dataclasses.asdict(row) for row in rows], "summary": summary})
        return

    libraries = sorted({name for row in rows for name in row.agreement}, key=str.lower)
    for heading in dict.fromkeys(row.size for row in rows):
        own = [row for row in rows if row.size == heading]
        times = {name: [_figure(row.milliseconds.get(name)) for row in own] for name in (run.OURS, *libraries)}
        terminal.say(terminal.plain(f"{heading} points, in ms ({where})", "bold"))
        terminal.print_table(
            {"operation": [row.operation for row in own], **times, "speedup": [_figure(row.speedup) for row in own]}
        )
        for row in own:
            for name, share in row.agreement.items():
                if share < _LEAST_AGREEMENT:
                    terminal.say(f"{row.operation}: {name}'s result is only {100 * share:.1f} % the same.")
        terminal.say()
    terminal.say(
        f"Speedup over the fastest peer: {summary['geometric_mean_speedup']:.1f} as a geometric mean, "
        f"{summary['least_speedup']:.2f} at least."
    )


@app.command()
def perception(
    runs: Annotated[int, typer.Option(min=1, max=100, help="How often to repeat each measurement.")] = 3,
    view: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An npz with depth, rgb and K, in place of the generated view.")
    ] = None,
    as_json: options.AsJson = False,
    device: options.Device = None,
    weights: options.Weights = None,
    quality: options.Quality = "fast",
    mask_model: options.MaskModel = None,
    image_model: options.ImageModel = None,
) -> None:
    """Time perceiving a room, a new view and an unchanged one. It needs no data."""
    import torch

    from vg3d_core.benchmarks.perception.run import time_perception
    from vg3d_core.grounder import Grounder

    grounder = Grounder(device=device, weights=weights, quality=quality, mask_model=mask_model, image_model=image_model)
    with terminal.working("Timing"):
        rows = time_perception(grounder, runs, view)
    where = f"{grounder.device}, {torch.get_num_threads()} threads"
    if as_json:
        terminal.print_json({"device": where, "runs": runs, "rows": [dataclasses.asdict(row) for row in rows]})
        return
    terminal.say(terminal.plain(f"Perception, medians of {runs} runs ({where})", "bold"))
    terminal.print_table(
        {
            "measure": [row.measure for row in rows],
            "result": [f"{_figure(row.value)} {row.unit}" for row in rows],
            "at most": [f"{row.target:g}" for row in rows],
            "objects": [str(row.objects or "-") for row in rows],
            "segmented": ["-" if row.segmented is None else f"{row.segmented} of {runs}" for row in rows],
        }
    )


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
