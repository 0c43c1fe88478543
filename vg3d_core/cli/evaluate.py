"""`vg3d eval`: score the pipeline on a benchmark."""

import dataclasses
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vg3d_core
from vg3d_core.cli import options, terminal

if TYPE_CHECKING:
    from vg3d_core.evaluation.report import Report


class Benchmark(str, Enum):
    nr3d = "nr3d"
    sr3d = "sr3d"
    scanrefer = "scanrefer"
    language = "language"
    huric = "huric"
    honesty = "honesty"
    rooms = "rooms"
    tabletops = "tabletops"
    names = "names"
    pose = "pose"


class Split(str, Enum):
    dev = "dev"
    test = "test"


FROM_RAW_POINTS = (Benchmark.rooms, Benchmark.tabletops, Benchmark.names, Benchmark.pose)


def evaluate(
    benchmark: Annotated[Benchmark, typer.Argument(help="Those from rooms on start from raw points.")],
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The data folder. Only `language` needs none.")
    ] = None,
    split: Annotated[Split, typer.Option(help="Sentence benchmarks: choose on dev, report on test.")] = Split.test,
    predicted_labels: Annotated[
        bool, typer.Option("--predicted-labels", help="Give the true boxes a classifier's labels.")
    ] = False,
    folds: Annotated[
        int, typer.Option(min=0, help="Raw points: cross-validate what `vg3d train --folds` put in --weights.")
    ] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Score only this many sentences or clouds.")] = None,
    as_json: options.AsJson = False,
    model: options.Model = "default",
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
    quality: options.Quality = "fast",
    mask_model: options.MaskModel = None,
    image_model: options.ImageModel = None,
) -> None:
    """Print a benchmark's table, in percent. The first candidate counts, whatever the status."""
    from vg3d_core import team
    from vg3d_core.evaluation.language import evaluate_language
    from vg3d_core.models.device import choose_device
    from vg3d_core.models.weights import fold_folder

    folders = [weights]
    if folds and benchmark in FROM_RAW_POINTS:
        if weights is None:
            raise typer.BadParameter("give the folder of `vg3d train --folds` as --weights.", param_hint="--folds")
        folders = [fold_folder(weights, fold, folds) for fold in range(folds)]

    with team.joined(choose_device(device)) as own_device:
        grounders = [
            vg3d_core.Grounder(
                model,
                str(own_device),
                folder,
                text_encoder,
                quality=quality,
                mask_model=mask_model,
                image_model=image_model,
            )
            for folder in folders
        ]
        if benchmark is Benchmark.language:
            reports = [evaluate_language(grounders[0], split.value, limit)]
        elif data is None:
            raise typer.BadParameter(f"{benchmark.value} needs the data folder.", param_hint="--data")
        elif benchmark in FROM_RAW_POINTS:
            reports = _from_raw_points(benchmark, grounders, data, limit)
        else:
            reports = [_from_boxes(benchmark, grounders[0], data, split.value, predicted_labels, limit)]
        if not team.is_first():
            return

    if as_json:
        terminal.print_json({"tables": [dataclasses.asdict(report) for report in reports]})
    else:
        for report in reports:
            _print(report)


def _from_boxes(
    benchmark: Benchmark, grounder: "vg3d_core.Grounder", data: Path, split: str, predicted: bool, limit: int | None
) -> "Report":
    from vg3d_core.evaluation.commands import evaluate_commands
    from vg3d_core.evaluation.honesty import evaluate_honesty
    from vg3d_core.evaluation.sentences import evaluate_sentences

    if benchmark is Benchmark.huric:
        return evaluate_commands(grounder, data, split, limit)
    if benchmark is Benchmark.honesty:
        return evaluate_honesty(grounder, data, split, limit)
    return evaluate_sentences(grounder, data, benchmark.value, split, predicted, limit)


def _from_raw_points(
    benchmark: Benchmark, grounders: list["vg3d_core.Grounder"], data: Path, limit: int | None
) -> list["Report"]:
    from vg3d_core.evaluation.clouds import evaluate_clouds
    from vg3d_core.evaluation.names import evaluate_names
    from vg3d_core.evaluation.pose import evaluate_poses

    if benchmark is Benchmark.names:
        return evaluate_names(grounders, data, limit)
    if benchmark is Benchmark.pose:
        return evaluate_poses(grounders, data, limit)
    return evaluate_clouds(grounders, data, benchmark.value, limit)


def _print(report: "Report") -> None:
    terminal.say(terminal.plain(report.title, "bold"))
    rows = list(report.rows.values())
    cells = {name: ["-" if row.get(name) is None else str(row[name]) for row in rows] for name in rows[0]}
    terminal.print_table({"subset": list(report.rows), **cells})
