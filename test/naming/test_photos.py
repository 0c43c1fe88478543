import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Box, CameraView, Cloud, Scene, SceneObject
from vg3d_core.naming.photos import organised_width
from vg3d_core.naming.portraits import SIDE
from vg3d_core.naming.sightings import sight

K = np.array([[300, 0, 160], [0, 300, 120], [0, 0, 1]])
RED, BLUE, GREY = (200, 20, 20), (20, 20, 200), (128, 128, 128)


def card(x, z, side, step=0.004):
    """A square that faces the cameras, which look along z."""
    across = np.arange(-side / 2, side / 2, step)
    return np.stack(np.meshgrid(x + across, across, [z]), -1).reshape(-1, 3)


def scene_of(cards, colors, views=(), viewpoint=None):
    ends = np.cumsum([len(points) for points in cards])
    objects = [
        SceneObject(
            i, "box", Box(xyz.mean(0), np.ptp(xyz, axis=0)), np.arange(end - len(xyz), end), None, 1, {"box": 1}
        )
        for i, (xyz, end) in enumerate(zip(cards, ends, strict=True))
    ]
    rgb = colors and np.repeat(np.array(colors, np.uint8), np.diff(ends, prepend=0), axis=0)
    return Scene(objects, viewpoint=viewpoint, cloud=Cloud(np.concatenate(cards), rgb, views=views))


def view_from(x, color):
    pose = np.eye(4)
    pose[0, 3] = x
    return CameraView(pose, K, np.full((240, 320, 3), color, np.uint8))


def middle_colors(scene):
    return {seen.place: tuple(seen.picture[SIDE // 2, SIDE // 2].tolist()) for seen in sight(scene)}


@pytest.mark.parametrize("seed", range(6))
def test_an_organised_cloud_gives_its_width_in_any_frame_and_a_shuffled_one_none(seed):
    rng = np.random.default_rng(seed)
    height, width = [(480, 640), (240, 424), (320, 180)][seed % 3]
    rows, columns = np.mgrid[:height, :width]
    depth = 1 + rows / 600 - 0.2 * (columns // 60 % 2) + rng.normal(0, 0.002, rows.shape)
    depth[rng.random(depth.shape) < 0.2] = 0
    xyz = Cloud.from_rgbd(depth, None, K).xyz @ Rotation.from_rotvec(rng.normal(size=3)).as_matrix() + 100
    assert organised_width(xyz) == width
    assert organised_width(rng.permutation(xyz)) is None


def test_a_covered_object_is_taken_from_the_view_that_shows_it():
    views = [view_from(0, BLUE), view_from(0.4, RED)]
    assert middle_colors(scene_of([card(0, 1, 0.1), card(0, 0.5, 0.1)], None, views)) == {0: RED, 1: BLUE}


def test_a_picture_from_before_the_object_came_is_passed_over():
    views = [view_from(0, BLUE), view_from(0.2, (210, 30, 30))]
    assert middle_colors(scene_of([card(0, 1, 0.1)], [RED], views)) == {0: (210, 30, 30)}


@pytest.mark.parametrize("viewpoint", [None, np.zeros(3)])
def test_dense_points_are_drawn_and_sparse_ones_are_not(viewpoint):
    scene = scene_of([card(0, 1, 0.1), card(1, 1, 0.4, step=0.02)], [RED, BLUE], viewpoint=viewpoint)
    (seen,) = sight(scene)
    assert seen.place == 0
    np.testing.assert_allclose([seen.picture[SIDE // 2, SIDE // 2], seen.picture[0, 0]], [RED, GREY], atol=2)


def test_a_cloud_of_one_colour_gives_no_picture():
    assert sight(scene_of([card(0, 1, 0.1), card(1, 1, 0.1)], [(0, 0, 0)] * 2)) == []
