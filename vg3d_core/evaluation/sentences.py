"""The sentence benchmarks, from object tables: Nr3D, Sr3D and ScanRefer."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

from vg3d_core import team
from vg3d_core.datasets.referit import Row, is_dev, read_rows, read_scans, scene_of
from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.grounder import Grounder
from vg3d_core.scene import Box, Scene

FILES = {
    "nr3d": {"test": "nr3d_test", "dev": "nr3d_train"},
    "sr3d": {"test": "sr3d_test", "dev": "sr3d_train_partial"},
    "scanrefer": {"test": "scanrefer_val", "dev": "scanrefer_train_partial"},
}


@dataclass
class Outcome:
    """A sentence's first candidate, whatever the status: whether it is the target, and its IoU with the target."""

    row: Row
    is_found: bool
    is_target: bool
    iou: float
    seconds: float

    @classmethod
    def of(cls, row: Row, grounder: Grounder, scene: Scene, scan: Row) -> "Outcome":
        start = perf_counter()
        answer = grounder.ground(scene, row["text"])
        seconds = perf_counter() - start
        truth = scan["objects"][row["target_id"]]
        if not answer.candidates:
            return cls(row, False, False, 0.0, seconds)
        best = answer.candidates[0][0]
        iou = box_iou(best.box, Box(np.array(truth["center"]), np.array(truth["size"])))
        return cls(row, answer.status == "found", best.id == row["target_id"], iou, seconds)


def evaluate_sentences(
    grounder: Grounder, data: Path, benchmark: str, split: str, predicted_labels: bool, limit: int | None
) -> Report:
    """ScanRefer's test split starts from a detector's boxes; all else from the true boxes."""
    rows = [row for row in read_rows(data, FILES[benchmark][split]) if split == "test" or is_dev(row["scan_id"])]
    if limit is not None and limit < len(rows):
        rows = random.Random(0).sample(rows, limit)
    scans = read_scans(data)
    is_detected = (benchmark, split) == ("scanrefer", "test")
    tables = read_scans(data, "proposals_val") if is_detected else scans
    scenes = {
        key: scene_of(tables[key], predicted_labels and not is_detected) for key in {row["scan_id"] for row in rows}
    }
    outcomes = team.share_out(
        lambda row: Outcome.of(row, grounder, scenes[row["scan_id"]], scans[row["scan_id"]]), rows, benchmark
    )
    inputs = "detected boxes" if is_detected else f"true boxes, {'predicted' if predicted_labels else 'true'} labels"
    return tabulate(f"{benchmark} {split}, from {inputs}", outcomes, by_overlap=is_detected)


def tabulate(title: str, outcomes: list[Outcome], by_overlap: bool) -> Report:
    """The benchmark's table. It adds how often the status is "found", how often rightly, and the median time."""
    rows: dict[str, dict[str, float | None]] = {}
    for name, part in _subsets(outcomes):
        right = {"Accuracy": [outcome.is_target for outcome in part]}
        if by_overlap:
            right = {f"Acc@{iou}": [outcome.iou >= iou for outcome in part] for iou in (0.25, 0.5)}
        found = [is_right for is_right, o in zip(next(iter(right.values())), part, strict=True) if o.is_found]
        rows[name] = {
            "Sentences": len(part),
            **{column: percent(values) for column, values in right.items()},
            "Found": percent([outcome.is_found for outcome in part]),
            "Found is right": percent(found),
            "ms": round(1000 * float(np.median([outcome.seconds for outcome in part])), 1),
        }
    return Report(title, rows)


def _subsets(outcomes: list[Outcome]) -> Iterator[tuple[str, list[Outcome]]]:
    yield "overall", outcomes
    splits = {
        "easy": ("easy", "hard"),
        "view_dependent": ("view-dependent", "view-independent"),
        "unique": ("unique", "multiple"),
    }
    for flag, names in splits.items():
        for name, value in zip(names, (True, False), strict=True):
            if part := [outcome for outcome in outcomes if outcome.row.get(flag) is value]:
                yield name, part
