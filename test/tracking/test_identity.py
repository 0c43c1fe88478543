"""Which object is which, from one scanned tabletop to the next, with true segments."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud, InputError, Scene, SceneObject
from vg3d_core.perception.boxes import fit_box
from vg3d_core.scene import Changes
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan
from vg3d_core.tracking import start_afresh, track_scene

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


def follow(obj, before, after):
    return next((now for now in track_scene(after, before).objects if now.id == obj.id), None)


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
    assert follow(now, track_scene(after, before), look_at()) is None


def test_a_twin_that_segmentation_had_missed_is_no_newcomer():
    before = look_at(thing(0), thing(0.3), missed=[1])
    assert follow(before.objects[0], before, look_at(thing(0.3), seed=1)) is None


@pytest.mark.parametrize("taken", [False, True])
def test_a_camera_that_turns_to_a_twin_does_not_move_the_frame(as_kind, taken):
    things = [thing(-0.2), thing(0.3)]
    before = look_at(*things, in_view=lambda xyz: xyz[:, 0] < 0)
    after = look_at(things[1]) if taken else look_at(*things, in_view=lambda xyz: xyz[:, 0] > 0)
    assert follow(before.objects[0], as_kind(before), as_kind(after)) is None


@pytest.mark.parametrize(("label", "x", "stays"), [("book", 1.005, True), ("plate", 1, False), ("book", 3, False)])
def test_boxes_without_points_or_colour_are_told_apart_by_name(label, x, stays):
    before = Scene.from_boxes(["book"], [[1, 2, 0.8]], [[0.2, 0.15, 0.01]])
    after = Scene.from_boxes([label], [[x, 2, 0.805]], [[0.21, 0.15, 0.012]])
    assert (follow(before.objects[0], before, after) is not None) == stays


def test_a_turning_objects_frame_never_flips():
    scene = look_at(thing(0, size=(0.16, 0.1, 0.1)))
    for degrees in range(20, 200, 20):
        scene = track_scene(look_at(thing(0, size=(0.16, 0.1, 0.1), degrees=degrees)), scene)
        (obj,) = scene.objects
        assert (Rotation.from_quat(obj.box.orientation) * Rotation.from_euler("z", -degrees, True)).magnitude() < 0.2
        assert (obj.id, scene.changes.moved) == (0, (0,))


def taught(scene, number):
    named = {"taught_name": "jig", "appearance": np.ones(4)}
    objects = [dataclasses.replace(obj, **named) if obj.id == number else obj for obj in scene.objects]
    return dataclasses.replace(scene, objects=objects)


def test_changes_are_reported_and_no_id_is_given_twice(as_kind):
    scene = as_kind(look_at(thing(-0.4), thing(0, color=BLUE), thing(0.4, label="can", color=(20, 200, 20))))
    scene = track_scene(as_kind(look_at(thing(-0.4), thing(0, 0.2, color=BLUE), seed=1)), scene)
    assert scene.changes == Changes(moved=(1,), removed=(2,), segmented=True)
    scene = track_scene(as_kind(look_at(thing(0.4, color=BLUE), thing(0, 0.2, color=BLUE), thing(-0.4), seed=2)), scene)
    assert scene.changes == Changes(added=(3,), segmented=True)
    assert [round(obj.box.center[0], 1) for obj in scene.objects] == [-0.4, 0, 0.4]


def test_a_hidden_object_gets_its_id_and_its_name_back():
    screen = thing(0, -0.2, "board", BLUE, (0.4, 0.02, 0.5))
    scene = track_scene(look_at(thing(0), screen, seed=1), taught(look_at(thing(0)), 0))
    assert scene.changes == Changes(added=(1,), hidden=(0,), segmented=True)
    scene = track_scene(look_at(thing(0), seed=2), scene)
    assert scene.changes == Changes(added=(0,), removed=(1,), segmented=True)
    assert (scene.objects[0].taught_name, scene.objects[0].appearance.tolist()) == ("jig", [1] * 4)


def test_a_taught_name_goes_with_its_object_and_not_to_its_twin():
    scene = taught(look_at(thing(0), thing(0.4)), 0)
    scene = track_scene(look_at(thing(0.4), thing(-0.3), seed=1), scene)
    assert [(obj.id, obj.taught_name) for obj in scene.objects] == [(0, "jig"), (1, None)]
    scene = track_scene(look_at(thing(0.4), seed=2), scene)  # it is in a hand
    scene = track_scene(look_at(thing(0.4), thing(0.1, 0.2), seed=3), scene)
    assert [(obj.id, obj.taught_name) for obj in scene.objects] == [(1, None), (2, "jig")]
    scene = track_scene(look_at(thing(0.4), thing(0.1, 0.2), seed=4), start_afresh(scene))
    assert [(obj.id, obj.taught_name) for obj in scene.objects] == [(2, "jig"), (3, None)]


def test_a_row_of_twins_that_shifts_by_nearly_one_place_passes_no_id_on():
    before = look_at(thing(-0.2), thing(0), thing(0.2))
    after = track_scene(look_at(thing(-0.025), thing(0.175), thing(0.375), seed=1), before)
    assert not {obj.id for obj in after.objects} & {0, 1, 2}


def test_twins_that_the_segmenter_joins_stay_two():
    things = thing(0), thing(0.1)
    joined = look_at(*things, seed=1)
    points = np.concatenate([obj.indices for obj in joined.objects])
    both = dataclasses.replace(joined.objects[0], indices=points, box=fit_box(joined.cloud.xyz[points], np.eye(3), 0))
    assert not track_scene(dataclasses.replace(joined, objects=[both]), look_at(*things)).changes


def test_a_small_thing_that_the_segmenter_misses_is_found_by_the_space_that_it_fills():
    cube = thing(0.065, -0.02, size=(0.03, 0.03, 0.03))
    scene = track_scene(look_at(thing(0), cube, seed=1, missed=[1]), look_at(thing(0)))
    assert scene.changes == Changes(added=(1,), segmented=True)
    assert scene.objects[1].box.center == pytest.approx([0.065, -0.02, 0.015], abs=0.012)


def test_alternative_outlines_keep_their_own_ids():
    def with_alternative(scene):
        points = np.concatenate([obj.indices for obj in scene.objects[:2]])
        box = fit_box(scene.cloud.xyz[points], np.eye(3), 0)
        both = dataclasses.replace(scene.objects[0], id=9, indices=points, box=box, is_alternative=True)
        return dataclasses.replace(scene, objects=[*scene.objects, both])

    scene = with_alternative(look_at(thing(0), thing(0.1)))
    for seed in (1, 2):
        scene = track_scene(with_alternative(look_at(thing(0), thing(0.1), thing(0.5, color=BLUE), seed=seed)), scene)
        first, second, _, both = scene.objects
        assert [obj.id for obj in scene.objects] == [0, 1, 10, 9]
        assert len(np.intersect1d(both.indices, np.append(first.indices, second.indices))) > 0.95 * len(both.indices)


def test_a_sparse_map_that_is_sampled_anew_has_not_changed():
    scene, random = look_at(thing(0, size=(0.3, 0.3, 0.3))), np.random.default_rng(0)

    def thinned(kept):
        cloud = Cloud(np.where(kept[:, None], scene.cloud.xyz, np.nan), scene.cloud.rgb)
        return dataclasses.replace(scene, cloud=cloud, viewpoint=None)

    draws = random.random(len(scene.cloud))
    after = track_scene(thinned(draws < 0.1), thinned(draws < 0.15))
    assert not after.changes and after.objects[0].box is scene.objects[0].box


def boxes(*xs):
    return Scene.from_boxes(["mug"] * len(xs), [(x, 0, 0) for x in xs], np.full((len(xs), 3), 0.1))


def test_a_detectors_own_ids_tell_twins_apart_and_become_the_objects():
    scene = track_scene(boxes(0, 0.5), None, keys=["7", "12"])
    scene = track_scene(boxes(0.5, 0), scene, keys=["7", "12"])
    assert {obj.id: obj.box.center[0] for obj in scene.objects} == {7: 0.5, 12: 0}
    scene = track_scene(boxes(0), scene, keys=["12"])
    scene = track_scene(boxes(0, 0.4, 2), scene, keys=["12", "7", "other"])
    assert {obj.id: obj.box.center[0] for obj in scene.objects} == {7: 0.4, 12: 0, 13: 2}


def test_a_box_that_drifts_is_reported_as_moved_though_each_step_is_noise():
    scene, moves = boxes(0), 0
    for step in range(1, 11):
        scene = track_scene(boxes(0.004 * step), scene)
        moves += scene.changes.moved == (0,)
    assert moves == 3


@pytest.mark.parametrize("arguments", [{"previous": []}, {"max_move_m": np.nan}, {"keys": ["1", "2"]}])
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        track_scene(boxes(0), **{"previous": None, **arguments})
