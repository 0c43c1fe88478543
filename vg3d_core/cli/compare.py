"""`vg3d compare`: what changed between two replays."""

from pathlib import Path
from typing import Annotated

import typer

from vg3d_core.cli import options, terminal
from vg3d_core.cli.replay import FAILED_EXIT_CODE
from vg3d_core.cli.replay_printing import print_comparison


def compare(
    before: Annotated[Path, typer.Argument(metavar="BASELINE", help="A replay's --out folder, or its JSON.")],
    after: Annotated[Path, typer.Argument(metavar="RUN", help="Another, with the same queries.")],
    as_json: options.AsJson = False,
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit with 1 if any query got worse or is missing.")
    ] = False,
) -> None:
    """Compare two replays query by query: of two models, two settings or two versions."""
    from vg3d_core.replay import compare as runs

    old, new = runs.read_run(before), runs.read_run(after)
    comparison = runs.compare(old["results"], new["results"]) | {"differences": runs.differences(old, new)}
    if as_json:
        terminal.print_json(comparison)
    else:
        print_comparison(comparison)
        for name, (first, second) in comparison["differences"].items():
            terminal.say(f"{name}: {first} -> {second}")
    worse, missing = comparison["counts"]["worse"], comparison["only_before"]
    if fail_if_worse and (worse or missing):
        terminal.print_note(f"Failed: of the baseline's queries, {worse:,} got worse and {missing:,} went missing.")
        raise typer.Exit(FAILED_EXIT_CODE)
