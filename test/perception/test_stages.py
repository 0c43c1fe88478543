"""The geometric stages, against answers known by construction."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud, read_cloud
from vg3d_core.perception.boxes import fit_box
from vg3d_core.perception.candidates import propose
from vg3d_core.perception.classes import class_of
from vg3d_core.perception.graph import NEAR, build_graph
from vg3d_core.perception.level import level
from vg3d_core.perception.points import usable_points
from vg3d_core.perception.superpoints import Cut, find_superpoints, link_voxels
from vg3d_core.perception.surface import sample_surface
from vg3d_core.perception.voxels import voxelize
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan


@pytest.fixture(scope="module")
def two_boxes():
    items = [
        Item("floor", block((-1, -1, -0.01), (1, 1, 0)), np.array([120.0, 120, 120])),
        Item("box", block((-0.5, 0, 0), (-0.2, 0.2, 0.25)), np.array([200.0, 40, 40])),
        Item("box", block((0.1, -0.2, 0), (0.4, 0.1, 0.4)), np.array([40.0, 40, 200])),
    ]
    return scan(items, np.array([[0.6, -1.3, 1.1]]), np.zeros((1, 3)), 240, 0.0005, np.random.default_rng(0))


def level_of(cloud):
    valid, origin = usable_points(cloud)
    return level(cloud.xyz[valid] - origin, origin, cloud.optical, None)


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip(first @ second, -1, 1)))


def test_the_scanner_sees_surfaces_where_they_are(two_boxes):
    box = two_boxes.xyz[two_boxes.instance == 2]
    np.testing.assert_allclose([box.min(0), box.max(0)], [(0.1, -0.2, 0), (0.4, 0.1, 0.4)], atol=0.01)
    assert not ((box[:, 0] < 0.39) & (box[:, 1] > -0.19) & (box[:, 2] < 0.39)).any(), "hidden faces were seen"


def test_voxels_group_exactly_the_points_of_one_cell():
    xyz = np.random.default_rng(0).normal(0, 0.3, (5000, 3))
    voxel, first = voxelize(xyz, 0.1)
    cells = np.floor(xyz / 0.1)
    assert len(first) == len(np.unique(cells, axis=0))
    np.testing.assert_array_equal(cells[first][voxel], cells)


@pytest.mark.parametrize("seed", range(5))
def test_a_tilted_and_turned_map_is_levelled(two_boxes, seed):
    angles = np.random.default_rng(seed).uniform([-180, 5, -20], [180, 20, 20])
    turn = Rotation.from_euler("zxy", angles, degrees=True).as_matrix()
    axes, is_view = level_of(Cloud(two_boxes.xyz @ turn.T))
    assert not is_view
    assert degrees_between(axes[2], turn[:, 2]) < 0.5
    assert np.abs(axes[0] @ turn).max() > np.cos(np.radians(2))


def test_a_level_table_above_the_origin_is_not_taken_for_a_camera_view(two_boxes):
    axes, is_view = level_of(Cloud(two_boxes.xyz * 0.3 + (0, 0, 0.8)))
    assert (is_view, axes[2].tolist()) == (False, [0, 0, 1])


def test_up_is_found_in_real_views(shared_data):
    import json

    errors = []
    for path in sorted((shared_data / "clouds" / "tabletops").glob("*.npz"))[::3]:
        if gravity := json.loads(str(np.load(path)["meta"]))["gravity"]:
            axes, is_view = level_of(Cloud(read_cloud(path).xyz))
            errors.append(degrees_between(axes[2], -np.array(gravity)) if is_view else 180)
    assert len(errors) > 8
    assert max(errors) < 3


def test_true_affinities_give_the_true_objects(two_boxes):
    surface = sample_surface(two_boxes.xyz, two_boxes.rgb)
    links = link_voxels(surface)
    superpoint = find_superpoints(surface, links, Cut())
    graph = build_graph(surface, superpoint, links)
    of_point = superpoint[surface.voxel_of_point]
    instance = np.array([np.bincount(two_boxes.instance[of_point == s]).argmax() for s in range(len(graph.voxels))])
    assert np.mean(instance[of_point] == two_boxes.instance) > 0.99

    members = propose(graph, (instance[graph.neighbours[:, :NEAR]] == instance[:, None]).astype(float)).members()
    for box in (1, 2):
        assert set(np.flatnonzero(instance == box)) in [set(candidate) for candidate in members]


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


@pytest.mark.parametrize(
    ("label", "name"),
    [("closet doors", "door"), ("office chair", "office chair"), ("sofa chair", "armchair"), ("buddha", "object")],
)
def test_labels_map_to_classes(label, name):
    assert class_of(label) == name
