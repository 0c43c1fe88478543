"""Judge each answer, and sum the judgements up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.evaluation.report import percent
from vg3d_core.replay.queries import Query
from vg3d_core.scene import Box

Result = dict[str, Any]

RIGHT_IOU = 0.25
STAGES = ("transcribe", "fuse", "decode", "perceive", "ground")


def box_of(fields: dict[str, Any]) -> Box:
    return Box(*(np.array(fields[name], float) for name in ("center", "size", "orientation")))


def box_fields(box: Box) -> dict[str, list[float]]:
    return {"center": box.center.tolist(), "size": box.size.tolist(), "orientation": box.orientation.tolist()}


def iou_with_truth(box: Box, truth: Box) -> float:
    """The benchmarks' IoU, along the true box's own axes, so that it is the same in every frame."""
    back = Rotation.from_quat(truth.orientation).inv()
    orientation = (back * Rotation.from_quat(box.orientation)).as_quat()
    return box_iou(Box(back.apply(box.center - truth.center), box.size, orientation), Box(np.zeros(3), truth.size))


def judge(query: Query, answer: Result) -> Result:
    """What was expected, the IoU of the first candidate whatever the status, and whether the answer is right."""
    iou, checks = None, []
    if query.box is not None:
        iou = iou_with_truth(box_of(answer["candidates"][0]), query.box) if answer["candidates"] else 0.0
        # Where doubt is expected, the box may be any of the rivals.
        checks.append(query.status == "ambiguous" or (answer["target"] is not None and iou >= RIGHT_IOU))
    if query.status is not None:
        checks.append(answer["status"] == query.status)
    expected = {"status": query.status, "object": query.number, "box": query.box and box_fields(query.box)}
    return {"expected": expected, "iou": iou, "right": all(checks) if checks else None}


def summarize(results: Sequence[Result]) -> dict[str, Any]:
    """Shares are in percent, and None where there is nothing to share."""
    scored = [result for result in results if result["right"] is not None]
    ious = [result["iou"] for result in results if result["iou"] is not None]
    found_wrong = [not result["right"] for result in scored if result["status"] == "found"]
    return {
        "queries": len(results),
        "statuses": dict(sorted(Counter(result["status"] for result in results).items())),
        "scored": len(scored),
        "right": sum(result["right"] for result in scored),
        "right_percent": percent([result["right"] for result in scored]),
        "with_box": len(ious),
        "acc@0.25": percent([iou >= 0.25 for iou in ious]),
        "acc@0.5": percent([iou >= 0.5 for iou in ious]),
        "found": len(found_wrong),
        "found_wrong": sum(found_wrong),
        "found_wrong_percent": percent(found_wrong),
    }


def summarize_latency(timings: Sequence[dict[str, float]]) -> dict[str, dict[str, float]]:
    """By stage, over the queries for which it ran."""
    by_stage = {stage: [timing[stage] for timing in timings if stage in timing] for stage in STAGES}
    return {
        stage: {
            "count": len(values),
            "median_ms": round(float(np.median(values)), 1),
            "p95_ms": round(float(np.percentile(values, 95)), 1),
            "max_ms": round(max(values), 1),
        }
        for stage, values in by_stage.items()
        if values
    }
