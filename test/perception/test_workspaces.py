"""Generated heaps, the seen side of a surface, and the shipped segmenter on things that touch."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vg3d_core.evaluation.overlap import mask_overlap
from vg3d_core.models.sam import Sam
from vg3d_core.models.segmentation import SegmentationConfig, SegmentationNetwork, grown, load_segmentation
from vg3d_core.models.weights import find_weights
from vg3d_core.perception.graph import NEAR, build_graph
from vg3d_core.perception.second_opinion import picture_opinions
from vg3d_core.perception.segments import segment
from vg3d_core.perception.sides import seen_sides
from vg3d_core.perception.superpoints import Cut, find_superpoints, link_voxels
from vg3d_core.perception.surface import sample_surface
from vg3d_core.scene import CameraView
from vg3d_core.synthetic.heaps import random_heap
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, camera_axes, pixel_rays, scan

EYE, WIDTH = np.array([0.25, -0.6, 0.5]), 400
# A box with another against it and a third on top, and two 3 cm cubes that touch.
BLOCKS = [
    ((-0.25, 0, 0), (-0.05, 0.14, 0.08), (190, 50, 40)),
    ((-0.05, 0.03, 0), (0.03, 0.1, 0.17), (220, 200, 60)),
    ((-0.22, 0.03, 0.08), (-0.12, 0.1, 0.12), (50, 70, 170)),
    ((0.1, -0.12, 0), (0.13, -0.09, 0.03), (40, 140, 60)),
    ((0.13, -0.11, 0), (0.16, -0.08, 0.03), (200, 90, 30)),
]


@pytest.fixture(scope="module")
def table():
    items = [Item("box", block(low, high), np.array(color, float)) for low, high, color in BLOCKS]
    items.append(Item("table", block((-0.5, -0.35, -0.03), (0.5, 0.4, 0)), np.array([170.0, 160, 150])))
    cloud = scan(items, EYE[None], np.zeros((1, 3)), WIDTH, 0.001, np.random.default_rng(0), unevenness=0.3)

    pose, corner = np.eye(4), pixel_rays(WIDTH)[-1, -1]
    pose[:3, :3], pose[:3, 3] = camera_axes(EYE, np.zeros(3)).T, EYE
    middle = (np.array([WIDTH, WIDTH * 3 // 4]) - 1) / 2
    K = np.vstack([np.column_stack([np.diag(middle / corner), middle]), (0, 0, 1)])
    u, v, z = K @ ((cloud.xyz - EYE) @ pose[:3, :3]).T
    image = np.zeros((WIDTH * 3 // 4, WIDTH, 3), np.uint8)
    image[(v / z).round().astype(int), (u / z).round().astype(int)] = cloud.rgb
    return cloud, sample_surface(cloud.xyz, cloud.rgb, viewpoints=[EYE], views=[CameraView(pose, K, image)])


@pytest.fixture(scope="module")
def network():
    return load_segmentation(find_weights(None)["segmentation"])


def assert_each_is_found(cloud, segments):
    assert not any(part.is_alternative for part in segments)
    for instance in range(len(cloud.labels)):
        truth = np.where(cloud.instance == instance, 0, -1)
        assert max(mask_overlap([part.points], truth)[2] for part in segments) > 0.75, instance


def test_stacked_touching_and_tiny_things_are_separated_and_the_table_is_whole(table, network):
    cloud, surface = table
    assert_each_is_found(cloud, segment(surface, network))


def test_sam_confirms_the_things_in_the_picture(table, network):
    cloud, surface = table
    sam, given = Sam(torch.device("cpu")), []

    def second_opinion(surface, pool):
        given.extend(picture_opinions(sam, surface, pool))
        return given

    assert_each_is_found(cloud, segment(surface, network, second_opinion))
    [opinion] = given
    masks = [np.flatnonzero(row) for row in opinion.members.toarray()[:, opinion.part[surface.voxel_of_point]]]
    assert mask_overlap(masks, np.where(cloud.instance < len(BLOCKS), cloud.instance, -1))[1] > 0.9
    blind = sample_surface(cloud.xyz, cloud.rgb)
    assert picture_opinions(sam, blind, None) == []


def test_the_seen_side_faces_the_camera_unless_something_is_in_the_way(table):
    _, surface = table
    centers = np.array([(0.3, 0.2, 0), (0.3, 0.2, 0), (-0.03, 0.12, 0)])
    normals = np.array([(0, 0, 1.0), (0, 0, -1), (0, 0, 1)])
    known, supposed = seen_sides(surface.xyz, surface.voxel_size_m, centers, normals, EYE[None])
    np.testing.assert_allclose(known, [(1, 0), (0, 1), (0, 0)], atol=0.2)
    assert supposed[0, 0] > 0.3 > supposed[0, 1]


def test_a_grown_network_starts_where_the_small_one_stopped(table):
    _, surface = table
    links = link_voxels(surface)
    graph = build_graph(surface, find_superpoints(surface, links, Cut()), links)
    small = SegmentationNetwork(SegmentationConfig()).eval()
    before, after = small(graph), grown(small).eval()(graph)
    torch.testing.assert_close(after.affinity[:, :NEAR], before.affinity)
    torch.testing.assert_close(after.superpoint_class, before.superpoint_class)


@pytest.mark.parametrize("piling", [0, 1])
def test_a_heap_stays_in_its_bin_and_piles_up_only_if_asked(piling):
    catalogue = SimpleNamespace(models={}, pick=lambda *_: None)
    items = random_heap(np.array([0.5, 0.4, 0.3]), 12, piling, catalogue, np.random.default_rng(0))
    bounds = np.array([item.mesh.bounds() for item in items])
    assert len(items) > 4
    assert (np.abs(bounds) < (0.28, 0.23, 0.32)).all()
    assert bounds[:, 0, 2].min() > -0.01
    assert (bounds[:, 0, 2].max() > 0.02) == bool(piling)
