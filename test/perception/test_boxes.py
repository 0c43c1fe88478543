"""Boxes around true segments, against boxes known by construction."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import read_cloud
from vg3d_core.benchmarks.perception.camera import View
from vg3d_core.perception.boxes import fit_box, fit_boxes
from vg3d_core.scene import Box
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item

TABLE = ((-1, -1, -0.02), (1, 1, 0))


@pytest.mark.parametrize("degrees", [0, 15, -30, 40])
def test_a_box_turns_with_its_object_and_ignores_a_stray_point(degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True)
    xyz = turn.apply(np.random.default_rng(0).uniform(-0.5, 0.5, (1500, 3)) * (0.6, 0.2, 0.3))
    box = fit_box(np.vstack([xyz, (0, 0, 2)]), np.eye(3), np.array([10.0, 0, 0]))
    np.testing.assert_allclose(box.center, (10, 0, 0), atol=0.01)
    np.testing.assert_allclose(box.size, (0.6, 0.2, 0.3), atol=0.015)
    assert (Rotation.from_quat(box.orientation) * turn.inv()).magnitude() < np.radians(2)


def test_flat_points_get_a_box_with_depth():
    flat = np.random.default_rng(0).random((100, 3)) * (1, 1, 0)
    assert fit_box(flat, np.eye(3), np.zeros(3)).size.min() >= 0.01


def seen_box(blocks, eye=(0.2, -0.8, 0.5), lost_m=0.01):
    """The lowest and highest corner of the first block's box in a noisy view, when its segment lacks its foot."""
    items = [Item("box", block(*corners), np.full(3, 100.0)) for corners in (*blocks, TABLE)]
    view = View(items, np.array(eye), np.zeros(3), width=320)
    xyz = view.picture(np.random.default_rng(0)).xyz @ view.pose[:3, :3].T + eye
    is_real = np.isfinite(xyz[:, 0])
    xyz, instance = xyz[is_real], view.instance.ravel()[is_real]
    own = np.flatnonzero((instance == 0) & (xyz[:, 2] > blocks[0][0][2] + lost_m))
    corners = fit_boxes(xyz, [own], np.eye(3), np.zeros(3), np.array(eye))[0].corners()
    return corners.min(0), corners.max(0)


CARTON = ((-0.06, -0.04, 0), (0.06, 0.04, 0.2))
RAISED = ((-0.06, -0.04, 0.1), (0.06, 0.04, 0.2))


def test_flying_pixels_do_not_swell_a_box():
    assert np.array(seen_box([CARTON])) == pytest.approx(np.array(CARTON), abs=0.008)


@pytest.mark.parametrize(
    ("blocks", "options", "bottom"),
    [
        ([CARTON], {}, 0),
        ([CARTON], {"eye": (0, -0.02, 0.9)}, 0),
        ([CARTON, ((-0.1, -0.2, 0), (0.15, -0.14, 0.15))], {}, 0),
        ([RAISED, ((-0.12, -0.1, 0), (0.12, 0.1, 0.1))], {}, 0.1),
        ([RAISED, ((-0.03, -0.03, 0), (0.03, 0.03, 0.1))], {"lost_m": 0}, 0.1),
        ([RAISED], {"lost_m": 0}, 0.1),
        ([RAISED, ((-1, 0.04, 0), (1, 0.06, 1))], {"lost_m": 0}, 0.1),
    ],
    ids=["on a table", "from above", "behind another", "on another", "on a narrower one", "hanging", "on a wall"],
)
def test_a_box_reaches_down_to_its_support_and_no_further(blocks, options, bottom):
    assert seen_box(blocks, **options)[0][2] == pytest.approx(bottom, abs=0.005)


def test_a_picture_gets_some_depth_and_a_box_keeps_the_clouds_axes():
    xyz = np.random.default_rng(0).random((2000, 3)) * (0.8, 0.002, 0.5)
    axes = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    box = fit_box(xyz @ axes.T, axes, np.zeros(3))
    assert box.size == pytest.approx([0.8, 0.06, 0.5], abs=0.01)
    assert np.abs(box.orientation) == pytest.approx([0, 0, 0, 1], abs=1e-6)


def test_real_masks_with_background_in_their_rims_give_the_true_boxes(shared_data):
    path = shared_data / "clouds/tabletops/ycbv_0050.npz"
    truth, cloud = np.load(path), read_cloud(path)
    axes = Rotation.align_vectors([[0, 0, 1]], [cloud.up])[0].as_matrix()
    is_real = np.isfinite(cloud.xyz[:, 0])
    groups = [np.flatnonzero(truth["instance"].ravel()[is_real] == number) for number in truth["box_ids"]]
    boxes = fit_boxes(cloud.xyz[is_real] @ axes.T, groups, axes, np.zeros(3), np.zeros(3))
    errors = np.linalg.norm([box.center for box in boxes] - truth["boxes"][:, :3], axis=1)
    assert np.sort(errors)[-2] < 0.035  # the last mask takes in a patch of the table
    for box, true in zip(boxes, truth["boxes"], strict=True):
        assert box.size.prod() < 2 * true[3:6].prod()
        bottoms = [(one.corners() @ cloud.up).min() for one in (box, Box(true[:3], true[3:6], true[6:]))]
        assert bottoms[0] == pytest.approx(bottoms[1], abs=0.015)
