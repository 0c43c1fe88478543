import pytest
import torch

from vg3d_core import ops

XYZ, FEATURES = torch.ones(2, 5, 3), torch.ones(2, 4, 5)
IDX, WEIGHT = torch.zeros(2, 6, 3, dtype=torch.int32), torch.ones(2, 6, 3)


@pytest.mark.parametrize(
    ("operation", "arguments", "error", "message"),
    [
        (ops.furthest_point_sample, (XYZ[0], 2), ValueError, r"xyz must have shape \(B, N, 3\), not \(5, 3\)"),
        (ops.furthest_point_sample, (XYZ.transpose(1, 2), 2), ValueError, "shape"),
        (ops.furthest_point_sample, (XYZ.double(), 2), TypeError, "xyz must be float32"),
        (ops.furthest_point_sample, (XYZ.numpy(), 2), TypeError, "torch.Tensor, not ndarray"),
        (ops.furthest_point_sample, (XYZ, -1), ValueError, "npoint must be from 0"),
        (ops.furthest_point_sample, (XYZ, 2**40), ValueError, "npoint must be from 0"),
        (ops.furthest_point_sample, (XYZ, 2.5), TypeError, "npoint must be an integer"),
        (ops.furthest_point_sample, (XYZ[:, :0], 1), ValueError, "no points"),
        (ops.furthest_point_sample, (XYZ[:1, :1].expand(1, 2**31, 3), 1), ValueError, "no length may pass"),
        (ops.ball_query, (-1, 4, XYZ, XYZ), ValueError, "radius"),
        (ops.ball_query, (float("nan"), 4, XYZ, XYZ), ValueError, "radius"),
        (ops.ball_query, (XYZ, XYZ, 1, 4), TypeError, "radius must be a number"),
        (ops.ball_query, (1, 0, XYZ, XYZ), ValueError, "nsample"),
        (ops.ball_query, (1, 4, XYZ, XYZ[:1]), ValueError, r"new_xyz must have shape \(2, N, 3\)"),
        (ops.ball_query, (1, 4, XYZ, XYZ.to("meta")), ValueError, "new_xyz is on meta"),
        (ops.knn_query, (0, XYZ, XYZ), ValueError, "k must be from 1"),
        (ops.three_nn, (XYZ.int(), XYZ), TypeError, "unknown must be float32"),
        (ops.three_nn, (XYZ, XYZ[:, :, :2]), ValueError, "known must have shape"),
        (ops.radius_cluster, (1, XYZ, IDX[:, :, 0]), ValueError, r"labels must have shape \(2, 5\)"),
        (ops.radius_cluster, (1, XYZ, XYZ[:, :, 0]), TypeError, "labels must be int32 or int64"),
        (ops.radius_cluster, (1, XYZ, None, 0), ValueError, "min_points"),
        (ops.gather_operation, (FEATURES, IDX), ValueError, "idx must have shape"),
        (ops.gather_operation, (FEATURES.int(), IDX[:, 0]), TypeError, "features must be floating-point"),
        (ops.gather_operation, (FEATURES[:, :, :0], IDX[:, 0]), IndexError, "there are 0 points"),
        (ops.grouping_operation, (FEATURES, IDX[:1]), ValueError, "idx must have shape"),
        (ops.grouping_operation, (FEATURES, IDX.float()), TypeError, "idx must be int32 or int64"),
        (ops.three_interpolate, (FEATURES, IDX[:, :, :2], WEIGHT[:, :, :2]), ValueError, "idx must have shape"),
        (ops.three_interpolate, (FEATURES, IDX, WEIGHT[:, :5]), ValueError, "weight must have shape"),
        (ops.three_interpolate, (FEATURES, IDX, IDX), TypeError, "weight must be floating-point"),
    ],
)
def test_a_wrong_argument_is_named(operation, arguments, error, message):
    with pytest.raises(error, match=message):
        operation(*arguments)


@pytest.mark.parametrize(
    ("index", "dtype"), [(5, torch.int32), (-1, torch.int32), (-1, torch.int64), (2**32, torch.int64)]
)
def test_an_index_out_of_range_raises(kernels, index, dtype):
    features, idx = torch.ones(2, 4, 5), torch.zeros(2, 6, 3, dtype=dtype)
    idx[1, 5, 2] = index
    with pytest.raises(IndexError, match="there are 5 points"):
        ops.gather_operation(features, idx[:, 5])
    with pytest.raises(IndexError):
        ops.grouping_operation(features, idx)
    with pytest.raises(IndexError):
        ops.three_interpolate(features, idx, torch.ones(2, 6, 3))


def test_indices_changed_before_the_backward_pass_raise():
    features, idx = FEATURES.clone().requires_grad_(), IDX.clone()
    grouped = ops.grouping_operation(features, idx)
    idx.numpy()[:] = 10**9  # Through NumPy, so that autograd cannot see it.
    with pytest.raises(IndexError):
        grouped.sum().backward()
