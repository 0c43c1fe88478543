"""Results small enough to check by eye. They pin the reference itself, and with it pointnet2_ops's conventions."""

import pytest
import torch
from torch import inf, nan

from vg3d_core import ops

pytestmark = pytest.mark.usefixtures("kernels")


def on_x_axis(*places):
    return torch.tensor([[[x, 0.0, 0.0] for x in places]])


def test_sampling_starts_at_zero_and_takes_the_furthest():
    idx = ops.furthest_point_sample(on_x_axis(1, 2, 10, 5, 9), 5)
    assert idx.dtype == torch.int32
    assert idx.tolist() == [[0, 2, 3, 1, 4]]


def test_sampling_skips_points_near_the_origin_except_the_first():
    assert ops.furthest_point_sample(on_x_axis(5, 0.031, 4, 0.032), 4).tolist() == [[0, 3, 2, 0]]
    assert ops.furthest_point_sample(on_x_axis(0, 0.01, 1, 2), 5).tolist() == [[0, 3, 2, 2, 2]]
    assert ops.furthest_point_sample(on_x_axis(0, 0.01, 0.02), 3).tolist() == [[0, 0, 0]]


def test_sampling_never_takes_a_point_that_is_not_finite():
    assert ops.furthest_point_sample(on_x_axis(nan, 1, inf, 3, 2), 4).tolist() == [[1, 3, 4, 1]]


def test_a_ball_holds_the_first_hits_strictly_inside_padded_with_the_first():
    xyz, centres = on_x_axis(9, 0.9, 1, 0.5, nan, 0, 0.1), on_x_axis(0, 1.5, 50, nan)
    idx = ops.ball_query(1.0, 3, xyz, centres)
    assert idx.dtype == torch.int32
    assert idx.tolist() == [[[1, 3, 5], [1, 2, 1], [0, 0, 0], [0, 0, 0]]]


def test_three_nn_gives_plain_distances_and_favours_low_indices():
    distances, idx = ops.three_nn(on_x_axis(0), on_x_axis(5, 2, -2, 1, 2))
    assert (distances.tolist(), idx.tolist(), idx.dtype) == ([[[1, 2, 2]]], [[[3, 1, 2]]], torch.int32)


def test_missing_neighbours_are_index_zero_at_infinity():
    distances, idx = ops.knn_query(5, on_x_axis(nan, 3, 1), on_x_axis(0, inf))
    assert distances.tolist() == [[[1, 3, inf, inf, inf], [inf] * 5]]
    assert idx.tolist() == [[[2, 1, 0, 0, 0], [0] * 5]]


def test_clusters_follow_chains_and_are_numbered_by_first_point():
    xyz = on_x_axis(20, 0, 1.5, 10, 0.75, nan, 10.5, 2.5)
    assert ops.radius_cluster(1.0, xyz).tolist() == [[0, 1, 1, 2, 1, -1, 2, 3]]
    assert ops.radius_cluster(1.0, xyz, min_points=2).tolist() == [[-1, 0, 0, 1, 0, -1, 1, -1]]
    labels = torch.tensor([[-1, 4, 4, 4, 7, 4, 4, 4]])
    assert ops.radius_cluster(1.0, xyz, labels).tolist() == [[-1, 0, 1, 2, 3, -1, 2, 4]]


def test_features_are_gathered_grouped_and_blended():
    features = torch.tensor([[[10.0, 20, 40], [1, 2, 4]]])
    idx = torch.tensor([[[2, 0, 2]]], dtype=torch.int32)
    assert ops.gather_operation(features, idx[0]).tolist() == [[[40, 10, 40], [4, 1, 4]]]
    assert ops.grouping_operation(features, idx).tolist() == [[[[40, 10, 40]], [[4, 1, 4]]]]
    assert ops.three_interpolate(features, idx, torch.tensor([[[0.5, 2, 0.25]]])).tolist() == [[[50], [5]]]


@pytest.mark.parametrize(("batch", "points", "centres"), [(0, 4, 2), (2, 0, 2), (2, 4, 0), (2, 0, 0)])
def test_empty_input_gives_the_right_shape(batch, points, centres):
    xyz, new_xyz = torch.ones(batch, points, 3), torch.ones(batch, centres, 3)
    assert torch.equal(ops.ball_query(1, 5, xyz, new_xyz), torch.zeros(batch, centres, 5))
    assert torch.equal(ops.three_nn(new_xyz, xyz)[0], torch.full((batch, centres, 3), inf))
    assert ops.radius_cluster(1, xyz).shape == (batch, points)
    assert ops.furthest_point_sample(xyz, 0).shape == (batch, 0)

    features = torch.ones(batch, 2, points, requires_grad=True)
    grouped = ops.grouping_operation(features, torch.zeros(batch, centres, 0, dtype=torch.int32))
    grouped.sum().backward()
    assert grouped.shape == (batch, 2, centres, 0)
    assert torch.equal(features.grad, torch.zeros_like(features))
