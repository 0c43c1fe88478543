"""Whether the status owns up, in real rooms, when the object is absent or one of several."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vg3d_core.datasets.referit import Row, is_dev, read_rows, read_scans, scene_of
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.evaluation.sentences import FILES
from vg3d_core.grounder import Grounder
from vg3d_core.scene import Scene

Trial = tuple[Scene, str]

_ANCHOR_TRIALS = 1000


def evaluate_honesty(grounder: Grounder, data: Path, split: str, limit: int | None = None) -> Report:
    """The share of each status on Nr3D's scenes, with true labels."""
    rows: dict[str, dict[str, float | None]] = {}
    for name, trials in trials_of(data, split, limit).items():
        statuses = [grounder.ground(scene, sentence).status for scene, sentence in trials]
        shares = {status: percent([s == status for s in statuses]) for status in ("found", "ambiguous", "not_found")}
        rows[name] = {"Sentences": len(statuses), **shares}
    return Report(f"honesty on nr3d {split}, from true boxes and labels", rows)


def trials_of(data: Path, split: str, limit: int | None) -> dict[str, Iterator[Trial]]:
    rows, related = (
        [row for row in read_rows(data, FILES[name][split]) if split == "test" or is_dev(row["scan_id"])]
        for name in ("nr3d", "sr3d")
    )
    scans = read_scans(data)
    random.Random(0).shuffle(rows)
    random.Random(0).shuffle(related)
    kinds = list(dict.fromkeys((row["scan_id"], row["target_class"]) for row in rows))
    counts = {key: Counter(obj["label"] for obj in scans[key]["objects"]) for key, _ in kinds}
    alike = [(key, label) for key, label in kinds if counts[key][label] > 1]
    return {
        "target's kind removed": (_without(scans, row, row["target_id"]) for row in rows[:limit]),
        "anchor's kind removed (Sr3D)": (
            _without(scans, row, row["anchor_ids"][0]) for row in related[: limit or _ANCHOR_TRIALS]
        ),
        '"the chair" among chairs': (
            (scene_of(scans[key]), "the chair") for key in [key for key in counts if counts[key]["chair"] > 1][:limit]
        ),
        "any bare name among its like": ((scene_of(scans[key]), f"the {label}") for key, label in alike[:limit]),
    }


def _without(scans: dict[str, Row], row: Row, object_id: int) -> Trial:
    """The row's scan less every object with that one's label. Near kinds stay: an armchair, when the chairs go."""
    objects = scans[row["scan_id"]]["objects"]
    return scene_of({"objects": [obj for obj in objects if obj["label"] != objects[object_id]["label"]]}), row["text"]
