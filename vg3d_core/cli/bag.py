"""`vg3d bag`: look into bags, number their objects, and make bags to replay."""

import math
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from vg3d_core.cli import files, options, replay_options, terminal
from vg3d_core.cli.replay import progress_bar
from vg3d_core.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Look into a bag, number its objects, or make one to replay.")
NewBag = Annotated[Path, typer.Argument(metavar="NEW_BAG", help="A folder that does not exist yet.")]


@app.command()
def info(path: replay_options.Bag) -> None:
    """List a bag's length and topics."""
    from vg3d_core.replay.bags.bag import Bag
    from vg3d_core.replay.bags.finding import find_recordings

    for recording in find_recordings([path]):
        with Bag(recording) as bag:
            heading = f"{recording.name}: {bag.seconds(bag.end_ns):.2f} s in {len(recording.files)} file(s)"
            for line in (*f"{heading}{bag.listing()}".split("\n"), *bag.damage()):
                terminal.say(line)


@app.command()
def number(
    path: replay_options.Bag,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the pictures and queries.")],
    time: Annotated[
        list[float] | None, typer.Option(metavar="SECONDS", min=0, help="When; repeat it. By default the bag's end.")
    ] = None,
    frame: replay_options.Frame = None,
    params_file: replay_options.Params = None,
    cloud_topic: replay_options.Clouds = None,
    depth_topic: replay_options.Depths = None,
    color_topic: replay_options.Colors = None,
    camera_info_topic: replay_options.Infos = None,
    fusion: replay_options.Fusion = None,
    quality: replay_options.Quality = None,
    device: options.Device = None,
    weights: options.Weights = None,
) -> None:
    """Draw the objects with numbers, which a query can give in place of a box. Earlier numbers in DIR stay."""
    from vg3d_core.replay.bags.bag import Bag
    from vg3d_core.replay.bags.finding import find_recording
    from vg3d_core.replay.examples import QUERIES_FILE
    from vg3d_core.replay.job import load_grounder
    from vg3d_core.replay.numbering import OBJECTS_FILE, number_objects, read_objects, write_objects
    from vg3d_core.replay.playback import Observation, Playback
    from vg3d_core.replay.queries import MAX_TIME_SEC, Query
    from vg3d_core.replay.report.table import write_csv
    from vg3d_core.replay.settings import load_settings

    settings = load_settings(
        params_file,
        frame,
        fusion=fusion,
        cloud_topics=cloud_topic,
        depth_topics=depth_topic,
        color_topics=color_topic,
        camera_info_topics=camera_info_topic,
        quality=quality,
        device=device,
        weights=weights and str(weights),
    )
    if not all(math.isfinite(seconds) and seconds <= MAX_TIME_SEC for seconds in time or ()):
        raise InputError("--time must be the seconds since the bag's start.")
    key, sheet = out / OBJECTS_FILE, out / QUERIES_FILE
    entries = read_objects(key) if key.exists() else []
    with Bag(find_recording(path)) as bag, files.writing(out), progress_bar() as progress:
        moments = [Query("", seconds) for seconds in sorted(set(time))] if time else [Query("")]
        playback = Playback(bag, settings, moments, lambda: load_grounder(settings))
        out.mkdir(parents=True, exist_ok=True)
        for _ in playback.play(progress):
            current, seconds = playback.observe(), bag.seconds(playback.now_ns)
            if not isinstance(current, Observation):
                raise InputError(" ".join([f"There is no scene at {seconds:.2f} s.", current.reason, *settings.notes]))
            first = 1 + max((entry["number"] for entry in entries), default=0)
            picture = out / f"objects_from_{first}_at_{seconds:.1f}s.png"
            about = {"time": seconds, "frame": current.sighting.frame, "bag_start_ns": bag.start_ns}
            numbered = number_objects(current.scene, first, picture)
            entries += [entry | about for entry in numbered]
            write_objects(key, entries)
            _list_numbers(picture, numbered)
        if not sheet.exists():
            write_csv(sheet, ("text", "object", "status", "time"), [])
        for line in (*settings.notes, *bag.damage()):
            terminal.print_note(line)
    terminal.say(f"Put each sentence and its object's number into {sheet}, and give that to `vg3d replay --queries`.")


@app.command()
def demo(path: NewBag) -> None:
    """Write the demo's room as a bag, with its sentences, and their true boxes in queries.csv."""
    from vg3d_core.replay.examples import write_demo_bag

    with terminal.working("Generating a room"), files.writing(path):
        count = write_demo_bag(path)
    _announce(path, count)


@app.command()
def dataset(
    path: NewBag,
    data: options.Data,
    sentences: Annotated[str, typer.Option(metavar="NAME", help="A file of DIR/language.")] = "nr3d_train",
    limit: Annotated[int | None, typer.Option(min=1, help="Use only this many scans.")] = None,
) -> None:
    """Write a dataset's scans as a bag, and its sentences with their true boxes as queries.csv."""
    from vg3d_core.replay.examples import write_dataset_bag

    with terminal.working("Writing the scans"), files.writing(path):
        count = write_dataset_bag(path, data, sentences, limit)
    _announce(path, count)


def _list_numbers(picture: Path, entries: list[dict[str, Any]]) -> None:
    drawn = [f"{entry['number']} {entry['label']}" for entry in entries if entry["drawn"]]
    terminal.say(f"Wrote {picture}: ", ", ".join(drawn) or "no objects")
    for entry in entries:
        if not entry["drawn"]:
            center = "({:.2f}, {:.2f}, {:.2f})".format(*entry["center"])
            terminal.say(f"  Not drawn, as it would hide the others: {entry['number']} {entry['label']} at {center}")


def _announce(path: Path, count: int) -> None:
    from vg3d_core.replay.examples import QUERIES_FILE

    terminal.say(f"Wrote {path}, with {count:,} queries. Try:")
    terminal.say(
        "  ", shlex.join(["vg3d", "replay", str(path), "--queries", str(path / QUERIES_FILE), "--out", "report"])
    )
