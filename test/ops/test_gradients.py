import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from vg3d_core import ops

IDX = [[[0, 4, 4], [2, 1, 4]], [[3, 3, 3], [0, 1, 2]]]
OPERATIONS = {
    "gather": lambda features, idx, weight: ops.gather_operation(features, idx[:, 0]),
    "group": lambda features, idx, weight: ops.grouping_operation(features, idx),
    "interpolate": ops.three_interpolate,
}


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.filterwarnings("ignore:Input #. requires gradient and is not a double")
def test_gradients_match_finite_differences(kernels, name):
    torch.manual_seed(0)
    # The CUDA kernels are float32. The operations are linear, so a long step is exact.
    dtype = torch.float32 if kernels in ("emulated", "cuda") else torch.float64
    features, weight = torch.rand(2, 2, 5, dtype=dtype, requires_grad=True), torch.rand(2, 2, 3)
    idx = torch.tensor(IDX, dtype=torch.int32)
    for check in (gradcheck, gradgradcheck):
        assert check(lambda f: OPERATIONS[name](f, idx, weight), [features], eps=0.5, nondet_tol=1e-6)


def test_gradients_of_many_channels_match_finite_differences():
    torch.manual_seed(0)
    features, idx = torch.rand(1, 17, 18, dtype=torch.float64, requires_grad=True), torch.randint(18, (1, 19, 3))
    weight = torch.rand(1, 19, 3)
    assert gradcheck(lambda f: ops.three_interpolate(f, idx, weight), [features])


def test_gradients_reach_only_features(kernels):
    xyz, weight = torch.rand(2, 5, 3, requires_grad=True), torch.rand(2, 2, 3, requires_grad=True)
    assert not ops.three_nn(xyz, xyz)[0].requires_grad
    ops.three_interpolate(torch.rand(2, 2, 5), torch.tensor(IDX), weight).sum().backward()
    assert not weight.grad.any()


def test_a_result_may_be_changed_in_place(kernels):
    features = torch.ones(2, 1, 5, requires_grad=True)
    grouped = ops.grouping_operation(features, torch.tensor(IDX))
    grouped *= 2
    grouped[:, :1] -= torch.ones(1, requires_grad=True)
    grouped.sum().backward()
    assert features.grad.tolist() == [[[2, 2, 2, 0, 6]], [[2, 2, 2, 6, 0]]]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_features_keep_their_precision(dtype):
    features = torch.arange(10.0).view(2, 1, 5).to(dtype).requires_grad_()
    blended = ops.three_interpolate(features, torch.tensor(IDX), torch.full((2, 2, 3), 0.5))
    blended.sum().backward()
    assert (blended.dtype, features.grad.dtype) == (dtype, dtype)
    assert blended.tolist() == [[[4, 3.5]], [[12, 9]]]
    assert features.grad.tolist() == [[[0.5, 0.5, 0.5, 0, 1.5]], [[0.5, 0.5, 0.5, 1.5, 0]]]
