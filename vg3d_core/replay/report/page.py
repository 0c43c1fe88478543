"""The report: one HTML file that needs no network."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from vg3d_core.io.atomic import replacing
from vg3d_core.replay.batch import Run
from vg3d_core.replay.scoring import Result, box_of

_FOLDER = Path(__file__).parent
_OTHERS_DRAWN = 3


def write_page(path: Path, run: Run, comparison: dict[str, Any] | None = None) -> None:
    changes = {row["index"]: row for row in comparison["queries"]} if comparison else {}
    scenes: dict[str, Any] = {}
    views, rows = [], list[Result]()
    for number, outcome in enumerate(run.outcomes):
        scenes |= {f"{number} {key}": preview for key, preview in outcome["previews"].items()}
        for entry in outcome["entries"]:
            index = len(rows)
            rows.append({**entry["result"], "index": index, "timing": entry["timing"], "compared": changes.get(index)})
            views.append({"scene": entry["scene"] and f"{number} {entry['scene']}", "boxes": _boxes(entry["result"])})

    script = "".join((_FOLDER / name).read_text("utf-8") for name in ("viewer.js", "page.js"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["share"] = lambda value: "\N{EN DASH}" if value is None else f"{value:.1f} %"
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.from_string((_FOLDER / "page.html").read_text("utf-8")).render(
        run=run.to_dict(),
        rows=sorted(rows, key=_urgency),
        comparison=comparison,
        data={"scenes": scenes, "views": views},
        style=(_FOLDER / "page.css").read_text("utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, "utf-8", errors="replace", newline="\n")


def _urgency(row: Result) -> tuple[int, bool, bool]:
    """Failures first. Of those, what got worse, and then what would have moved an arm."""
    rank = {False: 0, None: 2 if row["frame"] else 1, True: 3}[row["right"]]
    is_worse = bool(row["compared"]) and row["compared"]["change"] == "worse"
    return rank, not is_worse, rank == 0 and row["status"] != "found"


def _boxes(result: Result) -> list[dict[str, Any]]:
    """The least important first, as they are drawn."""
    target, truth = result["target"], result["expected"]["box"]
    others = [obj for obj in result["candidates"] if not target or obj["id"] != target["id"]]
    others = [
        obj for rank, obj in enumerate(others[:_OTHERS_DRAWN]) if obj["probability"] >= 0.05 or not (rank or target)
    ]
    roles = [
        *(("candidate", obj) for obj in others),
        *(("anchor", obj) for obj in result["anchors"]),
        ("destination", result["destination"]),
        ("truth", truth and {**truth, "label": "true box"}),
        ("answer", target),
    ]
    return [
        {"role": role, "label": obj["label"], "corners": np.round(box_of(obj).corners(), 3).ravel().tolist()}
        for role, obj in roles
        if obj
    ]
