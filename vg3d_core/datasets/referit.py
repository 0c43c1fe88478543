"""Object tables of ScanNet scans and the sentences about them, as gzipped JSON lines."""

import gzip
import json
from pathlib import Path
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.scene import Scene

Row = dict[str, Any]


def read_rows(data: Path, name: str) -> list[Row]:
    """The rows of `data/language/NAME.jsonl.gz`."""
    path = data / "language" / f"{name}.jsonl.gz"
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as lines:
            return [json.loads(line) for line in lines if line.strip()]
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. docs/training.md describes the data folder.") from error


def read_scans(data: Path, name: str = "scenes") -> dict[str, Row]:
    """Object tables by scan id."""
    return {scan["scan_id"]: scan for scan in read_rows(data, name)}


def room_of(scan_id: str) -> int:
    """Scans that share this number show the same room."""
    return int(scan_id.removeprefix("scene").split("_")[0])


def is_dev(scan_id: str) -> bool:
    """Whether a train scan is held out, for choosing models and thresholds."""
    room = room_of(scan_id)
    return room <= 10 or room == 470 or room % 20 == 11


def training_scans(data: Path) -> dict[str, Row]:
    """The scans that models may train on: neither val nor dev."""
    return {key: scan for key, scan in read_scans(data).items() if scan["split"] == "train" and not is_dev(key)}


def scene_of(scan: Row, predicted_labels: bool = False) -> Scene:
    """A scan's table as a scene. A true label scores 1, a predicted one 0.7, a detection its own score."""
    objects = scan["objects"]
    return Scene.from_boxes(
        [(obj["predicted_label"] or "object") if predicted_labels else obj["label"] for obj in objects],
        [obj["center"] for obj in objects],
        [obj["size"] for obj in objects],
        [obj["rgb"] for obj in objects],
        [obj.get("score", 0.7 if predicted_labels else 1.0) for obj in objects],
    )
