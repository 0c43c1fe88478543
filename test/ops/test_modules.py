import pytest
import torch
from ops_support import clouds

from vg3d_core.ops.modules import GroupAll, PointnetFPModule, PointnetSAModule, PointnetSAModuleMSG, QueryAndGroup

XYZ = torch.tensor([[[1.0, 0, 0], [5, 0, 0], [1.5, 0, 0]]])
FEATURES = torch.tensor([[[10.0, 20, 30]]])


def test_a_group_holds_offsets_then_features():
    centre = XYZ[:, 2:].clone().requires_grad_()
    grouped = QueryAndGroup(2.0, 3)(XYZ, centre, FEATURES)
    assert grouped[0, :, 0].tolist() == [[-0.5, 0, -0.5], [0, 0, 0], [0, 0, 0], [10, 30, 10]]
    assert torch.equal(QueryAndGroup(2.0, 3)(XYZ, centre), grouped[:, :3])
    assert torch.equal(QueryAndGroup(2.0, 3, use_xyz=False)(XYZ, centre, FEATURES), grouped[:, 3:])
    grouped.sum().backward()
    assert centre.grad.tolist() == [[[-3, -3, -3]]]
    with pytest.raises(ValueError, match="nothing to group"):
        QueryAndGroup(2.0, 3, use_xyz=False)(XYZ, centre)


def test_grouping_all_does_not_centre():
    assert GroupAll()(XYZ, None, FEATURES)[0, :, 0].tolist() == [[1, 5, 1.5], [0, 0, 0], [0, 0, 0], [10, 20, 30]]
    assert GroupAll(use_xyz=False)(XYZ, None, FEATURES).shape == (1, 1, 1, 3)


def test_state_dicts_have_the_keys_of_existing_checkpoints():
    widths = [4, 8, 6]
    shapes = {key: tuple(value.shape) for key, value in PointnetSAModule(widths, 2, 1.0, 2).named_parameters()}
    assert widths == [7, 8, 6]
    assert shapes == {
        "mlps.0.0.weight": (8, 7, 1, 1),
        "mlps.0.1.weight": (8,),
        "mlps.0.1.bias": (8,),
        "mlps.0.3.weight": (6, 8, 1, 1),
        "mlps.0.4.weight": (6,),
        "mlps.0.4.bias": (6,),
    }
    assert list(PointnetFPModule([4, 8], bn=False).state_dict()) == ["mlp.0.weight", "mlp.0.bias"]


def test_propagation_weighs_by_inverse_distance_and_comes_first():
    propagate, unknown, own = PointnetFPModule([2]), torch.tensor([[[2.0, 0, 0]]]), torch.tensor([[[7.0]]])
    blended = (10 / 1 + 20 / 3 + 30 / 0.5) / (1 / 1 + 1 / 3 + 1 / 0.5)
    assert propagate(unknown, XYZ, own, FEATURES).flatten().tolist() == pytest.approx([blended, 7])
    assert propagate(XYZ, None, None, own).tolist() == [[[7, 7, 7]]]
    assert propagate(unknown * torch.nan, XYZ, None, FEATURES).tolist() == [[[0]]]


@pytest.mark.parametrize("half_precision", [False, True])
@pytest.mark.parametrize("kernels", ["cpu", "cuda"], indirect=True)
def test_a_small_network_learns(kernels, half_precision):
    torch.manual_seed(0)
    local = PointnetSAModuleMSG(16, [0.4, 0.8], [4, 8], [[0, 8], [0, 4]])
    whole, down, up = PointnetSAModule([12, 8]), PointnetFPModule([20, 8]), PointnetFPModule([8, 8])
    network = torch.nn.ModuleList([local, whole, down, up, torch.nn.Conv1d(8, 1, 1)])
    optimiser, xyz = torch.optim.SGD(network.parameters(), 0.1), clouds("spread", 4, 64)
    losses = []
    for _ in range(30):
        with torch.autocast(kernels, torch.bfloat16, half_precision):
            centres, near = local(xyz, None)
            nowhere, overall = whole(centres, near)
            heights = network[-1](up(xyz, centres, None, down(centres, nowhere, near, overall)))
        loss = (heights[:, 0] - xyz[:, :, 2]).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert (centres.shape, near.shape, nowhere, overall.shape) == ((4, 16, 3), (4, 12, 16), None, (4, 8, 1))
    assert all(parameter.grad is not None for parameter in network.parameters())
    assert losses[-1] < losses[0] / 2


def test_a_compiled_layer_follows_new_input():
    layer = PointnetSAModule([0, 4], 4, 0.9, 3).eval()
    compiled = torch.compile(layer, backend="eager")
    for xyz in (clouds("spread", 1, 30), clouds("line", 1, 30)):
        torch.testing.assert_close(compiled(xyz), layer(xyz))


@pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")
def test_tracing_is_refused():
    with pytest.raises(RuntimeError, match="cannot record ball_query"):
        torch.jit.trace(QueryAndGroup(1.0, 2), (XYZ, XYZ))


@pytest.mark.parametrize("columns", [2, 4])
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("features", lambda wrong: QueryAndGroup(2.0, 3)(XYZ, XYZ, wrong)),
        ("features", lambda wrong: QueryAndGroup(2.0, 3, use_xyz=False)(XYZ, XYZ, wrong)),
        ("features", lambda wrong: GroupAll(use_xyz=False)(XYZ, None, wrong)),
        ("known_feats", lambda wrong: PointnetFPModule([2, 4])(XYZ, XYZ, FEATURES, wrong)),
        ("unknow_feats", lambda wrong: PointnetFPModule([2, 4])(XYZ, XYZ, wrong, FEATURES)),
    ],
)
def test_features_of_another_cloud_are_refused(name, call, columns):
    with pytest.raises(ValueError, match=f"^{name} must have shape"):
        call(torch.zeros(1, 1, columns))
