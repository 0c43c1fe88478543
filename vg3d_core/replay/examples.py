"""Make bags with their queries: of the demo's room, and of a dataset's scans and sentences."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vg3d_core.datasets.labelled_clouds import labelled_files, read_labelled
from vg3d_core.datasets.referit import read_rows, read_scans
from vg3d_core.errors import InputError
from vg3d_core.replay.bags.writing import check_new, cloud_message, make, new_bag, tf_message
from vg3d_core.replay.report.table import write_csv

QUERIES_FILE = "queries.csv"
START_NS = 1_700_000_000 * 10**9
SCAN_PERIOD_SEC, DEMO_PERIOD_SEC = 10, 4
_COLUMNS = ("text", "time", "x", "y", "z", "dx", "dy", "dz")


def write_demo_bag(path: Path) -> int:
    """The room in the frame `map`, and its sentences on /command. Returns their number."""
    from vg3d_core.synthetic.demo_scene import demo_scene

    check_new(path)
    room, rows = demo_scene(), []
    with new_bag(path) as write:
        write("/tf_static", START_NS, tf_message("map", "base_link", START_NS, (0, -1.5, 0)))
        for turn, (sentence, box) in enumerate(room.questions):
            time_ns = START_NS + turn * DEMO_PERIOD_SEC * 10**9
            write("/points", time_ns, cloud_message(room.cloud.xyz, room.cloud.rgb, "map", time_ns))
            write("/command", time_ns + 2 * 10**9, make("std_msgs/String", sentence))
            rows.append([sentence, turn * DEMO_PERIOD_SEC + 2, *np.round([*box.center, *box.size], 3).tolist()])
    _write_queries(path, rows)
    return len(rows)


def write_dataset_bag(path: Path, data: Path, sentences: str, limit: int | None = None) -> int:
    """The labelled rooms that `sentences` speak of, one after another, as `vg3d eval rooms` reads them."""
    check_new(path)
    about: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in read_rows(data, sentences):
        about[row["scan_id"]].append(row)
    files, scans = [file for file in labelled_files(data, "rooms")[:limit] if file.stem in about], read_scans(data)
    if not files:
        raise InputError(f"No sentence of {sentences} is about a room in {data / 'clouds' / 'rooms'}.")
    rows = []
    with new_bag(path) as write:
        for turn, file in enumerate(files):
            room, time_ns = read_labelled(file), START_NS + turn * SCAN_PERIOD_SEC * 10**9
            write("/points", time_ns, cloud_message(room.xyz, room.rgb, "map", time_ns))
            for row in about[file.stem]:
                target = scans[file.stem]["objects"][row["target_id"]]
                rows.append([row["text"], turn * SCAN_PERIOD_SEC + 0.5, *target["center"], *target["size"]])
    _write_queries(path, rows)
    return len(rows)


def _write_queries(bag: Path, rows: Iterable[Sequence[Any]]) -> None:
    write_csv(bag / QUERIES_FILE, _COLUMNS, rows)
