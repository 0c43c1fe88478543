"""An answer as the fields of RViz markers: one namespace for each role, in the colours of the pictures."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.answer import Answer
from vg3d_core.picture.marks import TEXT, Color, Mark, marks_of
from vg3d_core.scene import Box

# The library's role -> namespace, opacity of the box
STYLES = {
    "target": ("target", 0.45),
    "destination": ("destination", 0.3),
    "anchor": ("anchors", 0.3),
    "unsure guess": ("candidates", 0.3),
    "other candidate": ("candidates", 0.3),
}
LABEL_HEIGHT_RANGE_M = (0.025, 0.16)
LINE_WIDTH_IN_LABELS = 0.15
ARROW, CUBE, LINE_LIST, TEXT_VIEW_FACING = 0, 1, 5, 9

Fields = dict[str, Any]


def marker_fields(answer: Answer) -> list[Fields]:
    """Plain values: ns, id, type, position, orientation (xyzw), scale, color (rgba, 0 to 1), text and points.

    Each object is drawn once, in its first role.
    """
    marks, markers = marks_of(answer), []
    for mark in marks:
        box, (namespace, opacity) = mark.obj.box, STYLES[mark.role]
        height = float(np.clip(0.18 * marks[0].obj.box.size.max(), *LABEL_HEIGHT_RANGE_M))
        pose = {"position": box.center.tolist(), "orientation": box.orientation.tolist()}
        markers.append(_fields(mark, namespace, CUBE, box.size.tolist(), _color(mark.color, opacity)) | pose)
        caption = {"position": _above(box, 1.2 * height), "text": mark.caption}
        markers.append(_fields(mark, "labels", TEXT_VIEW_FACING, [0.0, 0.0, height], _color(TEXT)) | caption)
        if marks[0].role == "target" and mark.role in ("anchor", "destination"):
            markers.append(_relation(marks[0].obj.box, mark, LINE_WIDTH_IN_LABELS * height))
    return markers


def _relation(target: Box, mark: Mark, width: float) -> Fields:
    """From top to top, where no object hides it: a line to an anchor, an arrow to the destination."""
    shape, scale = (
        (ARROW, [width, 3 * width, 6 * width]) if mark.role == "destination" else (LINE_LIST, [width, 0.0, 0.0])
    )
    points = [_above(box, width) for box in (target, mark.obj.box)]
    return _fields(mark, "relations", shape, scale, _color(mark.color)) | {"points": points}


def _fields(mark: Mark, namespace: str, shape: int, scale: list[float], color: list[float]) -> Fields:
    at_origin = {"position": [0.0, 0.0, 0.0], "orientation": [0.0, 0.0, 0.0, 1.0], "text": "", "points": []}
    return {"ns": namespace, "id": int(mark.obj.id), "type": shape, "scale": scale, "color": color, **at_origin}


def _above(box: Box, gap_m: float) -> list[float]:
    """Along the box's own z, which is up even in a camera's frame."""
    return (box.center + Rotation.from_quat(box.orientation).apply([0, 0, box.size[2] / 2 + gap_m])).tolist()


def _color(rgb: Color, opacity: float = 1.0) -> list[float]:
    return [*(value / 255 for value in rgb), opacity]
