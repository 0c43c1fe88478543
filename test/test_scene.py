import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Answer, Box, Cloud, InputError, Scene

K = [[100, 0, 1], [0, 200, 0], [0, 0, 1]]
BOXES = {"labels": ["mug", "desk"], "centers": [[0, 0, 1], [0, 0, 0.4]], "sizes": [[0.1] * 3, [1, 2, 0.8]]}


def test_a_cloud_keeps_its_precision_and_its_nan_points():
    for dtype in (np.float32, np.float64):
        cloud = Cloud(np.array([[1, 2, 3], [np.nan, 0, np.inf]], dtype))
        assert (len(cloud), cloud.xyz.dtype, cloud.rgb) == (2, dtype, None)
    assert Cloud([]).xyz.shape == (0, 3)


@pytest.mark.parametrize(
    ("given", "stored"), [([1.0, 0.2, 0.0], [255, 51, 0]), ([255.0, 51, 0], [255, 51, 0]), ([1, 1, 0], [1, 1, 0])]
)
def test_colours_become_bytes(given, stored):
    rgb = Cloud([[0, 0, 0]], [given]).rgb
    assert (rgb.dtype, rgb.tolist()) == (np.uint8, [stored])


@pytest.mark.parametrize(
    ("xyz", "rgb", "cause"),
    [
        ([[1, 2]], None, r"xyz must have shape \(N, 3\)"),
        ([["a", "b", "c"]], None, "array of numbers"),
        ([[1, 2, 3]], [[1, 2, 3]] * 2, r"rgb must have shape \(1, 3\)"),
        ([[1, 2, 3]], [[0, 0, 256]], "between 0 and 255"),
    ],
)
def test_bad_clouds(xyz, rgb, cause):
    with pytest.raises(InputError, match=cause):
        Cloud(xyz, rgb)


@pytest.mark.parametrize(
    "depth", [np.array([[0, 1000, 0], [0, 0, 2000]], np.uint16), np.array([[np.nan, 1, -1], [np.inf, 0, 2]])]
)
def test_rgbd_points_are_in_pixel_order(depth):
    cloud = Cloud.from_rgbd(depth, np.arange(18, dtype=np.uint8).reshape(2, 3, 3), K)
    assert np.flatnonzero(np.isfinite(cloud.xyz).all(axis=1)).tolist() == [1, 5]
    np.testing.assert_allclose(cloud.xyz[[1, 5]], [[0, 0, 1], [0.02, 0.01, 2]])
    assert cloud.rgb[5].tolist() == [15, 16, 17]
    assert cloud.optical


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depth": np.ones(6)}, "depth must have shape"),
        ({"rgb": np.zeros((3, 2, 3), np.uint8)}, "rgb must have shape"),
        ({"K": np.zeros((3, 3))}, "focal lengths"),
        ({"K": np.full((3, 3), np.nan)}, "K holds NaN"),
    ],
)
def test_bad_rgbd(change, cause):
    with pytest.raises(InputError, match=cause):
        Cloud.from_rgbd(**{"depth": np.ones((2, 3)), "rgb": None, "K": K, **change})


def test_corners_turn_with_the_box():
    quarter_turn = np.array([0, 0, 0.5**0.5, 0.5**0.5])
    corners = Box(np.array([10.0, 0, 0]), np.array([4.0, 2, 6]), quarter_turn).corners()
    np.testing.assert_allclose(corners[[0, 1, 2, 4]], [[11, -2, -3], [11, -2, 3], [9, -2, -3], [11, 2, -3]])


def test_from_boxes():
    scene = Scene.from_boxes(**BOXES, colors=[[255, 0, 0], [1, 2, 3]], scores=[0.5, 1])
    mug, desk = scene.objects
    assert (mug.id, mug.names, mug.score, mug.color.tolist(), len(mug.indices)) == (0, {"mug": 1}, 0.5, [255, 0, 0], 0)
    assert (desk.id, desk.box.size.tolist(), desk.box.orientation.tolist()) == (1, [1, 2, 0.8], [0, 0, 0, 1])
    assert Scene.from_boxes([], [], []).objects == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": "ab"}, "labels must be a list"),
        ({"labels": ["mug", " "]}, "non-empty name"),
        ({"labels": ["mug"]}, r"centers must have shape \(1, 3\)"),
        ({"centers": [[0, 0, np.nan]] * 2}, "centers holds NaN"),
        ({"sizes": [[1, 1, -1]] * 2}, "negative"),
        ({"scores": [0.5, 80]}, "between 0 and 1"),
        ({"labels": ["mug"] * 5001, "centers": np.ones((5001, 3)), "sizes": np.ones((5001, 3))}, "limit is 5,000"),
    ],
)
def test_bad_boxes(change, cause):
    with pytest.raises(InputError, match=cause):
        Scene.from_boxes(**{**BOXES, **change})


def test_answers_become_json():
    mug, desk = Scene.from_boxes(**BOXES).objects
    found = json.loads(json.dumps(Answer("found", mug, [(mug, 0.9)], [desk], desk, "The mug.").to_dict()))
    target = {"id": 0, "label": "mug", "center": [0, 0, 1], "size": [0.1] * 3, "orientation": [0, 0, 0, 1], "score": 1}
    assert (found["target"], found["candidates"]) == (target, [{**target, "probability": 0.9}])
    assert (found["anchors"][0]["id"], found["destination"]["id"]) == (1, 1)
    missing = Answer("not_found", None, [], [], None, "No.").to_dict()
    assert (missing["status"], missing["target"], missing["destination"]) == ("not_found", None, None)


def test_turned_boxes_stand_upright_and_give_the_scene_its_heading():
    turns = Rotation.from_euler("xz", [(0, 30), (90, 120)], degrees=True)
    scene = Scene.from_boxes(
        ["desk", "book"], np.zeros((2, 3)), [(2, 1, 0.8), (0.2, 0.15, 0.03)], None, None, turns.as_quat()
    )
    desk, book = (obj.box for obj in scene.objects)
    assert (Rotation.from_quat(desk.orientation) * turns[0].inv()).magnitude() == pytest.approx(0, abs=1e-9)
    assert Rotation.from_quat(book.orientation).apply([0, 0, 1]) == pytest.approx([0, 0, 1])
    assert np.ptp(book.corners() @ scene.axes.T, axis=0) == pytest.approx([0.03, 0.2, 0.15])
    with pytest.raises(InputError, match="quaternions"):
        Scene.from_boxes(["desk"], [(0, 0, 0)], [(1, 1, 1)], orientations=[(0, 0, 0, 0)])
