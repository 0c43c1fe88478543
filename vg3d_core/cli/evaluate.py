"""`vg3d eval`: score the pipeline on a benchmark."""

import dataclasses
from enum import Enum
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.cli import options, terminal


class Benchmark(str, Enum):
    nr3d = "nr3d"
    sr3d = "sr3d"
    scanrefer = "scanrefer"
    rooms = "rooms"
    tabletops = "tabletops"


class Split(str, Enum):
    dev = "dev"
    test = "test"


def evaluate(
    benchmark: Annotated[Benchmark, typer.Argument(help="Rooms and tabletops start from raw points.")],
    data: options.Data,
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
) -> None:
    """Print a benchmark's table, in percent. The first candidate counts, whatever the status."""
    from vg3d_core.evaluation.clouds import evaluate_clouds
    from vg3d_core.evaluation.sentences import evaluate_sentences
    from vg3d_core.models.weights import fold_folder

    if benchmark in (Benchmark.rooms, Benchmark.tabletops):
        if folds and weights is None:
            raise typer.BadParameter("give the folder of `vg3d train --folds` as --weights.", param_hint="--folds")
        folders = [fold_folder(weights, fold, folds) for fold in range(folds)] if weights and folds else [weights]
        grounders = [vg3d_core.Grounder(model, device, folder, text_encoder) for folder in folders]
        reports = evaluate_clouds(grounders, data, benchmark.value, limit)
    else:
        grounder = vg3d_core.Grounder(model, device, weights, text_encoder)
        reports = [evaluate_sentences(grounder, data, benchmark.value, split.value, predicted_labels, limit)]

    if as_json:
        terminal.print_json({"tables": [dataclasses.asdict(report) for report in reports]})
    else:
        for report in reports:
            terminal.say(terminal.plain(report.title, "bold"))
            columns = {name: [row[name] for row in report.rows.values()] for name in report.rows["overall"]}
            cells = {
                name: ["-" if value is None else str(value) for value in values] for name, values in columns.items()
            }
            terminal.print_table({"subset": list(report.rows), **cells})
