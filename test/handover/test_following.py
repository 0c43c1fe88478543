"""An answer's objects in a later scene, and the axes of their boxes."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Answer, Box, Scene, SceneObject
from vg3d_core.handover.axes import for_the_arm, long_side_first, turned_like
from vg3d_core.handover.following import follow_answer
from vg3d_core.tracking import track_scene


def test_an_answer_loses_its_destination_or_anchor_but_not_its_target():
    before = Scene.from_boxes(["mug", "box", "tray"], [(0, 0, 0), (0.3, 0, 0), (-0.3, 0, 0)], np.full((3, 3), 0.1))
    mug, box, tray = before.objects
    answer = Answer("found", mug, [(mug, 0.9), (box, 0.1)], [box], tray, "", targets=[mug, box])
    alone = follow_answer(answer, track_scene(Scene.from_boxes(["mug"], [(0.1, 0, 0)], [(0.1, 0.1, 0.1)]), before))
    assert (alone.destination, alone.anchors, alone.target.box.center[0]) == (None, [], 0.1)
    assert [(obj.id, p) for obj, p in alone.candidates] == [(0, 0.9)]
    assert [obj.box.center[0] for obj in alone.targets] == [0.1]
    assert follow_answer(answer, track_scene(Scene([]), before)) is None
    assert for_the_arm(dataclasses.replace(answer, status="ambiguous")).destination is None


@pytest.mark.parametrize("seed", range(10))
def test_naming_the_axes_anew_keeps_the_box(seed):
    random = np.random.default_rng(seed)
    box, other = (Box(*random.random((2, 3)), Rotation.from_quat(random.normal(size=4)).as_quat()) for _ in range(2))
    aligned = long_side_first(SceneObject(0, "mug", box, np.empty(0), None, 1.0, {})).box
    assert aligned.size[0] >= aligned.size[1]
    for renamed in (aligned, turned_like(box, other)):
        assert np.sort(renamed.corners(), axis=0) == pytest.approx(np.sort(box.corners(), axis=0))
        ups = Rotation.from_quat([renamed.orientation, box.orientation]).apply([0, 0, 1])
        assert ups[0] == pytest.approx(ups[1])
