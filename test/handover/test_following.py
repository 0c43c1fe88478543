"""Following an object from one scanned tabletop to the next."""

import dataclasses
import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Answer, Box, Cloud, Scene, SceneObject
from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.handover.axes import for_the_arm, long_side_first, turned_like
from vg3d_core.handover.following import follow, follow_answer
from vg3d_core.perception.boxes import fit_box
from vg3d_core.placing import perceive_in_frame
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan

RED, BLUE = (200, 40, 40), (40, 60, 200)


def thing(x, y=0.0, label="mug", color=RED, size=(0.1, 0.07, 0.1), degrees=0):
    half = np.array(size) / 2
    mesh = block(-half, half).turned(np.radians(degrees)).moved((x, y, half[2]))
    return Item(label, mesh, np.array(color, float))


def look_at(*things, seed=0, in_view=lambda xyz: xyz[:, 0] < 9, missed=()):
    """The scene of a real scan, with true segments apart from the `missed` ones."""
    table = Item("table", block((-1, -0.5, -0.02), (1, 0.5, 0)), np.array([180.0, 160, 120]))
    eye = np.array([[0, -0.9, 1.0]])
    seen = scan([*things, table], eye, np.zeros((1, 3)), 240, 0.001, np.random.default_rng(seed), unevenness=0.25)
    seen = seen.select(in_view(seen.xyz))
    objects = []
    for number, item in enumerate(things):
        if number not in missed and len(own := np.flatnonzero(seen.instance == number)):
            box, color = fit_box(seen.xyz[own], np.eye(3), np.zeros(3)), seen.rgb[own].mean(0).astype(np.uint8)
            objects.append(SceneObject(number, item.label, box, own, color, 1.0, {item.label: 1.0}))
    return Scene(objects, viewpoint=eye[0], cloud=Cloud(seen.xyz, seen.rgb))


CASES = {
    "it stays": ([thing(0)], [thing(0)], 0),
    "it is given another name": ([thing(0)], [thing(0, label="cup")], 0),
    "it is nudged": ([thing(0)], [thing(0.09)], 0.09),
    "it is moved": ([thing(0)], [thing(0.4, 0.1)], 0.4),
    "it is moved beside its twin": ([thing(0), thing(0.4)], [thing(0.4), thing(0.25)], 0.25),
    "it is taken": ([thing(0)], [], None),
    "it is taken and its twin stays": ([thing(0), thing(0.15)], [thing(0.15)], None),
    "it is taken and its twin is moved": ([thing(0), thing(0.4)], [thing(0.2)], None),
    "it and its twin are moved": ([thing(0), thing(0.4)], [thing(0.15), thing(-0.3)], None),
    "it is swapped for a blue one": ([thing(0)], [thing(0, color=BLUE)], None),
    "a larger one appears": ([thing(0)], [thing(0.3, size=(0.2, 0.2, 0.2))], None),
    "a red apple appears": ([thing(0)], [thing(0.3, label="apple")], None),
    "it is moved too far": ([thing(-0.55)], [thing(0.55)], None),
    "a sheet of the table's colour is taken": ([thing(0, color=(180, 160, 120), size=(0.3, 0.2, 0.005))], [], None),
}


@pytest.fixture(params=["view", "map"])
def as_kind(request):
    """A map has no viewpoint."""
    return lambda scene: scene if request.param == "view" else dataclasses.replace(scene, viewpoint=None)


@pytest.mark.parametrize("case", CASES)
def test_an_object_is_followed_only_when_it_is_surely_the_same(as_kind, case):
    things_before, things_after, x = CASES[case]
    before, after = as_kind(look_at(*things_before)), as_kind(look_at(*things_after, seed=1))
    now = follow(before.objects[0], before, after)
    if x is None:
        assert now is None
    else:
        assert (now.id, now.label, now.box.center[0]) == (0, "mug", pytest.approx(x, abs=0.01))
        assert after.cloud.xyz[now.indices].mean(0)[0] == pytest.approx(x, abs=0.03)


def test_an_object_that_segmentation_misses_stays_while_its_points_do():
    before, after = look_at(thing(0)), look_at(thing(0), seed=1, missed=[0])
    now = follow(before.objects[0], before, after)
    assert now.box is before.objects[0].box
    assert len(now.indices) == pytest.approx(len(before.objects[0].indices), rel=0.3)
    assert follow(now, after, look_at()) is None


def test_a_twin_that_segmentation_had_missed_is_no_newcomer():
    before = look_at(thing(0), thing(0.3), missed=[1])
    assert follow(before.objects[0], before, look_at(thing(0.3), seed=1)) is None


@pytest.mark.parametrize("taken", [False, True])
def test_a_camera_that_turns_to_a_twin_does_not_move_the_frame(as_kind, taken):
    things = [thing(-0.2), thing(0.3)]
    before = look_at(*things, in_view=lambda xyz: xyz[:, 0] < 0)
    after = look_at(things[1]) if taken else look_at(*things, in_view=lambda xyz: xyz[:, 0] > 0)
    assert follow(before.objects[0], as_kind(before), as_kind(after)) is None


def test_nothing_jumps_in_real_still_scenes_under_a_moving_camera(grounder, shared_data):
    views = [np.load(path) for path in sorted((shared_data / "clouds/sequences/apc_shelf").glob("*.npz"))]
    clouds = [Cloud.from_rgbd(view["depth"], view["rgb"], view["K"]) for view in views]
    scenes = [perceive_in_frame(grounder, c, "camera", "map", v["pose"]) for c, v in zip(clouds, views, strict=True)]
    there_and_back = itertools.pairwise(scenes + scenes[-2::-1])
    steps = [(obj, follow(obj, *pair)) for pair in there_and_back for obj in pair[0].objects]
    followed = [(obj.box, now.box) for obj, now in steps if now]
    assert len(followed) > 5
    assert all(box_iou(*boxes) > 0.1 for boxes in followed)


@pytest.mark.parametrize(("label", "x", "stays"), [("book", 1.005, True), ("plate", 1, False), ("book", 3, False)])
def test_boxes_without_points_or_colour_are_told_apart_by_name(label, x, stays):
    before = Scene.from_boxes(["book"], [[1, 2, 0.8]], [[0.2, 0.15, 0.01]])
    after = Scene.from_boxes([label], [[x, 2, 0.805]], [[0.21, 0.15, 0.012]])
    assert (follow(before.objects[0], before, after) is not None) == stays


def test_an_answer_loses_its_destination_or_anchor_but_not_its_target():
    before = look_at(thing(0), thing(0.3, label="box", color=BLUE), thing(-0.3, label="tray", color=(20, 200, 20)))
    mug, box, tray = before.objects
    answer = Answer("found", mug, [(mug, 0.9), (box, 0.1)], [box], tray, "")
    alone = follow_answer(answer, before, look_at(thing(0.1)))
    assert (alone.destination, alone.anchors, alone.candidates) == (None, [], [(alone.target, 0.9)])
    assert follow_answer(answer, before, look_at()) is None
    assert for_the_arm(dataclasses.replace(answer, status="ambiguous")).destination is None


def test_a_turning_objects_frame_never_flips():
    scene = look_at(thing(0, size=(0.16, 0.1, 0.1)))
    obj = scene.objects[0]
    for degrees in range(20, 200, 20):
        before, scene = scene, look_at(thing(0, size=(0.16, 0.1, 0.1), degrees=degrees))
        obj = follow(obj, before, scene)
        assert (Rotation.from_quat(obj.box.orientation) * Rotation.from_euler("z", -degrees, True)).magnitude() < 0.2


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
