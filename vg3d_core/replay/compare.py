"""Compare two runs query by query."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.replay.scoring import RIGHT_IOU, Result, box_of, iou_with_truth, summarize

RESULTS_FILE = "results.json"
CHANGES = ("worse", "better", "changed", "same")


def results_file(path: Path) -> Path:
    return path / RESULTS_FILE if path.is_dir() else path


def read_run(path: Path) -> dict[str, Any]:
    """A run's folder, its results.json, or what `--json` printed."""
    path = results_file(path)
    try:
        run = json.loads(path.read_bytes())
        summarize(run["results"])
        _by_query(run["results"], with_bag=True)
    except OSError as error:
        raise InputError(f"Cannot read the run {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} does not hold the results of `vg3d replay`.") from error
    return run


def compare(before: Sequence[Result], after: Sequence[Result]) -> dict[str, Any]:
    """Queries are paired by their text, their time and, if a run has several, their bag. The worse ones come first."""
    with_bag = any(len({result["bag"] for result in run}) > 1 for run in (before, after))
    old, new = _by_query(before, with_bag), _by_query(after, with_bag)
    shared = [key for key in new if key in old]
    if not shared:
        raise InputError("The two runs have no query in common: none has the same text at the same time.")
    rows = [
        {
            **_identity(after[new[key]]),
            "index": new[key],
            "change": _change(before[old[key]], after[new[key]]),
            "before": _brief(before[old[key]]),
            "after": _brief(after[new[key]]),
        }
        for key in shared
    ]
    counts = Counter(row["change"] for row in rows)
    return {
        "counts": {change: counts[change] for change in CHANGES},
        "only_before": len(old) - len(shared),
        "only_after": len(new) - len(shared),
        "missing": [_identity(before[index]) for key, index in old.items() if key not in new],
        "before": summarize([before[old[key]] for key in shared]),
        "after": summarize([after[new[key]] for key in shared]),
        "queries": sorted(rows, key=lambda row: CHANGES.index(row["change"])),
    }


def _identity(result: Result) -> dict[str, Any]:
    return {name: result[name] for name in ("bag", "text", "time")}


def _by_query(results: Sequence[Result], with_bag: bool) -> dict[tuple, int]:
    seen: Counter[tuple] = Counter()
    places = {}
    for index, result in enumerate(results):
        key = (result["bag"] if with_bag else "", result["text"], round(result["time"], 3))
        seen[key] += 1
        places[(*key, seen[key])] = index
    return places


def _change(before: Result, after: Result) -> str:
    if before["right"] is not None and after["right"] is not None and _merit(before) != _merit(after):
        return "better" if _merit(after) > _merit(before) else "worse"
    boxes = [box_of(result["target"]) for result in (before, after) if result["target"]]
    has_moved = len(boxes) == 2 and before["frame"] == after["frame"] and iou_with_truth(*boxes) < RIGHT_IOU
    return "changed" if has_moved or before["status"] != after["status"] else "same"


def _merit(result: Result) -> int:
    """An arm acts on "found", so that is the best way to be right and the worst way to be wrong."""
    return (2 if result["status"] == "found" else 1) * (1 if result["right"] else -1)


def _brief(result: Result) -> dict[str, Any]:
    label = result["target"] and result["target"]["label"]
    return {"status": result["status"], "label": label, "iou": result["iou"], "right": result["right"]}


def differences(before: dict[str, Any], after: dict[str, Any]) -> dict[str, list[Any]]:
    """The versions, weights and settings in which two runs differ, each with its two values."""
    old, new = (dict(_facts(run)) for run in (before, after))
    return {name: [old.get(name), new.get(name)] for name in old | new if old.get(name) != new.get(name)}


def _facts(run: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from run.get("versions", {}).items()
    yield from ((f"{name} weights", file["sha256"][:16]) for name, file in run.get("weights", {}).items())
    for node, settings in run.get("settings", {}).items():
        yield from ((f"{node}.{name}", value) for name, value in settings.items())
