"""Decode a vision_msgs/Detection3DArray without ROS: any object that has the message's attributes will do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.checks import as_numbers
from vg3d_core.errors import InputError
from vg3d_core.scene import MAX_OBJECTS, Box, SceneObject

_UNNAMED = "object"


def decode_detections(message: Any, class_names: Sequence[str] = ()) -> tuple[list[SceneObject], list[str]]:
    """The objects, with their boxes as given, and the detector's id for each.

    `class_names` has the name of each class_id that is a number.
    """
    if len(message.detections) > MAX_OBJECTS:
        raise InputError(f"The message has {len(message.detections):,} detections; the limit is {MAX_OBJECTS:,}.")
    frame = message.header.frame_id.lstrip("/")
    objects = []
    for number, detection in enumerate(message.detections):
        try:
            if (own := detection.header.frame_id.lstrip("/")) not in ("", frame):
                raise InputError(f"It is in the frame '{own}', but the array is in '{frame}'.")
            objects.append(replace(_object(detection, class_names), id=number))
        except InputError as error:
            raise InputError(f"Detection {number} cannot be used. {error}") from error
    return objects, [detection.id for detection in message.detections]


def _object(detection: Any, class_names: Sequence[str]) -> SceneObject:
    scores: dict[str, float] = {}
    for result in detection.results:
        name, score = _name(result.hypothesis.class_id.strip(), class_names), result.hypothesis.score
        if not 0 <= score <= 1 + 1e-6:
            raise InputError(f"Its score for '{name}' is {score:g}; scores must lie between 0 and 1.")
        scores[name] = max(scores.get(name, 0.0), min(score, 1.0))
    if not any(scores.values()):  # the detector gives none
        scores = dict.fromkeys(scores or [_UNNAMED], 1.0)
    total = sum(scores.values())
    names = {name: scores[name] / total for name in sorted(scores, key=lambda name: -scores[name]) if scores[name]}
    return SceneObject(0, next(iter(names)), _box(detection.bbox), np.empty(0, np.int64), None, min(total, 1.0), names)


def _name(class_id: str, class_names: Sequence[str]) -> str:
    if not class_id.isdecimal():
        return class_id or _UNNAMED
    if len(class_id) > 9 or int(class_id) >= len(class_names):
        raise InputError(
            f"Its class_id is the number {class_id[:20]}, and the parameter class_names lists {len(class_names)} "
            "names. List the detector's classes there, from class 0 on."
        )
    return class_names[int(class_id)]


def _box(bbox: Any) -> Box:
    def read(part: Any, components: str, name: str) -> np.ndarray:
        return as_numbers([getattr(part, component) for component in components], name, (len(components),))

    size, turn = read(bbox.size, "xyz", "bbox.size"), read(bbox.center.orientation, "xyzw", "bbox.center")
    if (size < 0).any() or not size.any():
        raise InputError(f"Its bbox.size is {size.tolist()}; it must give the box's lengths in metres.")
    # A quaternion of zeros is one that nobody has set.
    orientation = Rotation.from_quat(turn if turn.any() else (0, 0, 0, 1)).as_quat()
    return Box(read(bbox.center.position, "xyz", "bbox.center"), size, orientation)
