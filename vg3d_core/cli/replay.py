"""`vg3d replay`: answer sentences from bags, and score the answers."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from vg3d_core.cli import files, options, replay_options, replay_printing, terminal
from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing

if TYPE_CHECKING:
    from vg3d_core.replay.batch import Run

FAILED_EXIT_CODE = 1
OUTPUTS = ("results.json", "results.csv", "report.html")
JOURNALS = ".vg3d-progress"


def replay(
    bags: Annotated[
        list[Path],
        typer.Argument(metavar="BAG...", readable=False, help="MCAP, SQLite or ROS 1 bags, or a folder of them."),
    ],
    queries: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", readable=False, help="CSV, JSON Lines or YAML. Left out, the bag's own sentences."
        ),
    ] = None,
    frame: replay_options.Frame = None,
    params_file: replay_options.Params = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Write JSON, CSV and an HTML report here.")
    ] = None,
    as_json: options.AsJson = False,
    objects: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="What the queries' object numbers mean. By default objects.json beside them."
        ),
    ] = None,
    baseline: Annotated[Path | None, typer.Option(metavar="RUN", help="Compare with an earlier run's results.")] = None,
    fail_under: Annotated[
        str | None, typer.Option(metavar="PERCENT", help="Exit with 1 if fewer answers than this are right.")
    ] = None,
    markers: Annotated[
        Path | None, typer.Option(metavar="NEW_BAG", help="Write the markers and TF frames, for RViz or Foxglove.")
    ] = None,
    track: Annotated[
        bool | None,
        typer.Option(help="Track each scene into the next, as the node does. By default not with --queries."),
    ] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="How many bags to replay at once.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Replay on this Dask cluster.")] = None,
    cloud_topic: replay_options.Clouds = None,
    depth_topic: replay_options.Depths = None,
    color_topic: replay_options.Colors = None,
    camera_info_topic: replay_options.Infos = None,
    command_topic: replay_options.Commands = None,
    audio_topic: replay_options.Audio = None,
    fusion: replay_options.Fusion = None,
    model: replay_options.Model = None,
    quality: replay_options.Quality = None,
    vocabulary: options.Vocabulary = None,
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
    image_model: options.ImageModel = None,
    mask_model: options.MaskModel = None,
) -> None:
    """Run bags through the nodes' pipeline, without ROS, and report how right and how fast the answers are."""
    from vg3d_core.replay import batch, compare
    from vg3d_core.replay.bags.finding import find_recordings
    from vg3d_core.replay.bags.writing import check_new
    from vg3d_core.replay.marker_bag import write_marker_bag
    from vg3d_core.replay.numbering import OBJECTS_FILE
    from vg3d_core.replay.queries import read_queries
    from vg3d_core.replay.settings import load_settings

    settings = load_settings(
        params_file,
        frame,
        fusion=fusion,
        track=track,
        command_topic=command_topic,
        audio_topic=audio_topic,
        cloud_topics=cloud_topic,
        depth_topics=depth_topic,
        color_topics=color_topic,
        camera_info_topics=camera_info_topic,
        model=model,
        device=device,
        weights=weights and str(weights),
        text_encoder=text_encoder,
        quality=quality,
        vocabulary=vocabulary and str(vocabulary),
        image_model=image_model,
        mask_model=mask_model,
    )
    if sum(source is not None for source in (queries, command_topic, audio_topic)) > 1:
        raise InputError("Give only one of --queries, --command-topic and --audio-topic.")
    recordings = find_recordings(bags)
    asked, notes = read_queries(queries) if queries else (None, [])
    objects = objects or (queries and queries.with_name(OBJECTS_FILE))
    least_percent = None if fail_under is None else _percent(fail_under)
    if least_percent is not None and not any(query.has_known_answer for query in asked or ()):
        raise InputError("--fail-under needs --queries with a true box, an object's number or a status.")
    before = compare.read_run(baseline) if baseline else None
    if markers:
        check_new(markers)
        if out and out.resolve().is_relative_to(markers.resolve()):
            raise InputError("--markers makes a folder of its own, which cannot hold --out.")
    if out:
        inputs = [queries, params_file, objects, vocabulary, baseline and compare.results_file(baseline)]
        _check_outputs(out, [*filter(None, inputs), *(file for recording in recordings for file in recording.files)])

    with progress_bar() as progress:
        run = batch.replay_bags(
            recordings,
            settings,
            asked,
            objects=objects,
            previews=bool(out or markers),
            journals=out and out / JOURNALS,
            jobs=jobs,
            scheduler=scheduler,
            is_gate=least_percent is not None,
            progress=progress,
        )
    run.notes[:0] = notes
    if not run.outcomes:
        raise InputError("\n".join(f"{name}: {error}" for name, error in run.errors.items()))
    content, failures = run.to_dict(), [f"{name} is left out. {error}" for name, error in run.errors.items()]
    try:
        content |= {"comparison": compare.compare(before["results"], run.results)} if before else {}
    except InputError as error:  # the results are worth having all the same
        failures.append(str(error))

    replay_printing.print_notes(content)
    if out:
        _write(out, run, content)
    if markers:
        for number, outcome in enumerate(run.outcomes):
            name = f"{number}_{Path(outcome['about']['name']).name}"
            write_marker_bag(markers / name if len(recordings) > 1 else markers, outcome, settings.grounding)
        terminal.print_note(f"Wrote {markers}")
    if as_json:
        terminal.print_json(content)
    else:
        replay_printing.print_run(content, has_report=bool(out))
    if failures:
        raise InputError("\n".join(failures))
    if out:
        batch.forget(out / JOURNALS)
    if least_percent is not None:
        _check_score(content["summary"], least_percent)


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows where stderr is a terminal."""
    columns = ("Replaying", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=1)
        yield lambda share: bar.update(task, completed=min(share, 0.999))


def _check_outputs(folder: Path, inputs: Sequence[Path]) -> None:
    with files.writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name in OUTPUTS:
        for source in inputs:
            files.check_output(folder / name, source)


def _write(folder: Path, run: Run, content: dict[str, Any]) -> None:
    from vg3d_core.replay.report.page import write_page
    from vg3d_core.replay.report.table import write_results

    as_json, as_csv, page = (folder / name for name in OUTPUTS)
    with files.writing(folder):
        with replacing(as_json) as temporary:
            temporary.write_text(json.dumps(content, indent=1))
        write_results(as_csv, run.entries)
        write_page(page, run, content.get("comparison"))
    terminal.print_note(f"Wrote {as_json}, {as_csv} and {page}")


def _percent(typed: str) -> float:
    """Nobody asks for 0.8 % of right answers, so a value up to 1 is a fraction, unless it has a percent sign."""
    with suppress(ValueError):
        value = float(typed.strip().removesuffix("%").replace(",", "."))
        if 0 <= value <= 100:
            return 100 * value if value <= 1 and "%" not in typed else value
    raise InputError(f"--fail-under must be a share from 0 to 100 %, such as 90, 90% or 0.9, not {typed!r}.")


def _check_score(summary: dict[str, Any], least: float) -> None:
    if 100 * summary["right"] < least * summary["scored"] - 1e-6 or not summary["scored"]:
        terminal.print_note(f"Failed: {summary['right']} of {summary['scored']} answers are right, under {least:g} %.")
        raise typer.Exit(FAILED_EXIT_CODE)
