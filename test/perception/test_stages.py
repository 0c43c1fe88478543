"""The geometric stages, against answers known by construction."""

import numpy as np
import pytest

from vg3d_core.perception.candidates import propose
from vg3d_core.perception.classes import class_of
from vg3d_core.perception.graph import NEAR, build_graph
from vg3d_core.perception.superpoints import Cut, find_superpoints, link_voxels
from vg3d_core.perception.surface import sample_surface
from vg3d_core.perception.voxels import voxelize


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


@pytest.mark.parametrize(
    ("label", "name"),
    [("closet doors", "door"), ("office chair", "office chair"), ("sofa chair", "armchair"), ("buddha", "object")],
)
def test_labels_map_to_classes(label, name):
    assert class_of(label) == name
