"""Choose among the four ways to name an upright box's axes."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.answer import Answer
from vg3d_core.scene import Box, SceneObject

# Sides within this ratio count as equal, so that noise does not turn a round object's frame by a quarter.
_NEARLY_SQUARE = 0.85


def long_side_first(obj: SceneObject) -> SceneObject:
    """The same object with its box's x along the longer horizontal side."""
    return obj if obj.box.size[0] >= obj.box.size[1] else replace(obj, box=_turned(obj.box, 1))


def for_the_arm(answer: Answer) -> Answer:
    """The answer with every box's long side first, and with no destination unless the target is certain."""
    return replace(
        answer,
        target=answer.target and long_side_first(answer.target),
        candidates=[(long_side_first(obj), probability) for obj, probability in answer.candidates],
        targets=[long_side_first(obj) for obj in answer.targets],
        anchors=[long_side_first(obj) for obj in answer.anchors],
        destination=long_side_first(answer.destination) if answer.destination and answer.status == "found" else None,
    )


def turned_like(box: Box, earlier: Box) -> Box:
    """The same box with its x along a longer side, as near as that allows to the x of `earlier`."""
    options = [_turned(box, quarters) for quarters in range(4)]
    allowed = [option for option in options if option.size[0] >= _NEARLY_SQUARE * option.size[1]]
    return max(allowed, key=lambda option: abs(np.dot(option.orientation, earlier.orientation)))


def _turned(box: Box, quarters: int) -> Box:
    turn = Rotation.from_quat(box.orientation) * Rotation.from_rotvec([0, 0, quarters * np.pi / 2])
    return Box(box.center, box.size[[1, 0, 2]] if quarters % 2 else box.size, turn.as_quat())
