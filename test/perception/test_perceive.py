"""The whole pipeline from raw points, with the shipped weights."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud, InputError
from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.synthetic.demo_scene import demo_scene


@pytest.fixture(scope="module")
def demo():
    return demo_scene()


@pytest.fixture(scope="module")
def scene(grounder, demo):
    return grounder.perceive(demo.cloud)


def test_the_demo_questions_get_the_true_boxes(grounder, demo, scene):
    for sentence, truth in demo.questions:
        answer = grounder.ground(scene, sentence)
        assert answer.status == "found", sentence
        assert box_iou(answer.target.box, truth) > 0.5, sentence


def test_objects_own_their_points_and_boxes_hold_them(demo, scene):
    indices = np.concatenate([obj.indices for obj in scene.objects if not obj.is_alternative])
    assert len(indices) == len(set(indices)) > 0.9 * len(demo.cloud)
    assert [obj.id for obj in scene.objects] == list(range(len(scene.objects)))
    for obj in scene.objects:
        turn = Rotation.from_quat(obj.box.orientation)
        local = turn.inv().apply(demo.cloud.xyz[obj.indices] - obj.box.center)
        assert (np.abs(local) <= obj.box.size / 2 + 0.005).all(1).mean() > 0.95
        np.testing.assert_allclose(turn.apply([0, 0, 1]), (0, 0, 1), atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_any_pose_point_order_and_invalid_points_give_the_same_objects(grounder, demo, seed):
    random = np.random.default_rng(seed)
    turn, shift = Rotation.random(random_state=seed), random.uniform(-5e6, 5e6, 3)
    order = random.permutation(len(demo.cloud))
    xyz = turn.apply(demo.cloud.xyz[order]) + shift
    xyz[::50], xyz[1::500], xyz[2::500], xyz[3] = np.nan, np.inf, 0, 1e30
    moved = grounder.perceive(Cloud(xyz, demo.cloud.rgb[order]), up=turn.apply([0, 0, 1]))
    for sentence, truth in demo.questions:
        target = grounder.ground(moved, sentence).target
        assert np.linalg.norm(turn.inv().apply(target.box.center - shift) - truth.center) < 0.15
        assert np.linalg.norm(xyz[target.indices] - target.box.center, axis=1).max() < 1


def test_a_colourless_cloud_is_grounded_by_shape(grounder, demo):
    scene = grounder.perceive(Cloud(demo.cloud.xyz))
    sentence, truth = demo.questions[0]
    assert all(obj.color is None for obj in scene.objects)
    assert box_iou(grounder.ground(scene, sentence).target.box, truth) > 0.5


@pytest.mark.parametrize(
    ("xyz", "cause"),
    [
        (np.empty((0, 3)), "empty"),
        (np.full((1000, 3), np.nan), "NaN"),
        (np.zeros((1000, 3)), "zero"),
        (np.ones((3, 3)), "only 3 valid points"),
        (np.random.default_rng(0).random((1000, 3)) * 1e30, "too far apart"),
    ],
)
def test_unusable_clouds_name_the_cause(grounder, xyz, cause):
    with pytest.raises(InputError, match=cause):
        grounder.perceive(Cloud(xyz))


def test_millimetres_are_refused(grounder, demo):
    with pytest.raises(InputError, match="millimetres"):
        grounder.perceive(Cloud(demo.cloud.xyz * 1000, demo.cloud.rgb))


@pytest.mark.parametrize("extent", [(0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1), (0.01, 0.01, 0.01)])
def test_points_in_a_spot_line_or_plane_hold_no_chair(grounder, extent):
    scene = grounder.perceive(Cloud(1 + np.random.default_rng(0).random((2000, 3)) * extent))
    assert grounder.ground(scene, "the chair").status != "found"
    assert all(np.isfinite(obj.box.corners()).all() for obj in scene.objects)


def test_a_real_view_gives_its_objects_by_pixel(grounder, shared_data):
    view = np.load(shared_data / "clouds" / "tabletops" / "pcl_milk.npz")
    scene = grounder.perceive(Cloud.from_rgbd(view["depth"], view["rgb"], view["K"]))
    pixels = view["anchors"].astype(int) @ (1, view["depth"].shape[1])
    owners = [obj for pixel in pixels for obj in scene.objects if pixel in obj.indices]
    assert len({obj.id for obj in owners}) == len(pixels) == 3
    assert all(0.15 < obj.box.size[2] < 0.35 and obj.box.size[:2].max() < 0.25 for obj in owners)
    assert scene.viewpoint.tolist() == [0, 0, 0]
