"""The results as CSV, for a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from vg3d_core.io.atomic import replacing
from vg3d_core.replay.scoring import STAGES

_BOX = ("x", "y", "z", "dx", "dy", "dz", "qx", "qy", "qz", "qw")
_PLAIN = ("bag", "text", "time", "status", "right", "iou", "message", "frame", "cloud_time")
COLUMNS = (
    *_PLAIN,
    *("label", "probability", *(f"target_{name}" for name in _BOX)),
    *("expected_status", "expected_object", *(f"true_{name}" for name in _BOX)),
    *(f"{stage}_ms" for stage in STAGES),
)


def write_results(path: Path, entries: Sequence[dict[str, Any]]) -> None:
    write_csv(path, COLUMNS, (_row(entry["result"], entry["timing"]) for entry in entries))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """With the byte-order mark by which Excel knows UTF-8."""
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _row(result: dict[str, Any], timing: dict[str, float]) -> list[Any]:
    target, expected = result["target"], result["expected"]
    likeliest = next((c["probability"] for c in result["candidates"] if target and c["id"] == target["id"]), None)
    cells = [
        *(result[name] for name in _PLAIN),
        *(target and target["label"], likeliest, *_numbers(target)),
        *(expected["status"], expected["object"], *_numbers(expected["box"])),
        *(timing.get(stage) for stage in STAGES),
    ]
    return [round(cell, 4) if isinstance(cell, float) else cell for cell in cells]


def _numbers(box: dict[str, Any] | None) -> list[float | None]:
    return [*box["center"], *box["size"], *box["orientation"]] if box else [None] * len(_BOX)
