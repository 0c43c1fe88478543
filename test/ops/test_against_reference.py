"""Every kernel equals the reference to the last bit, on awkward clouds whose sizes straddle the block sizes."""

import numpy as np
import pytest
import torch
from ops_support import KINDS, assert_as_reference, clouds, compiled_kernels, fast_kernels, use_kernels
from scipy import sparse
from scipy.spatial import cKDTree

from vg3d_core import ops

every_kind = pytest.mark.parametrize("kind", KINDS)


@compiled_kernels
@every_kind
def test_sampling(kernels, kind):
    for count, npoint in [(1, 3), (15, 40), (17, 17), (129, 30), (257, 260), (2049, 26), (4100, 5), (8193, 4)]:
        assert_as_reference(ops.furthest_point_sample, clouds(kind, 2, count), npoint)


@compiled_kernels
@every_kind
def test_ball_query(kernels, kind):
    for count, centres, nsample in [(1, 3, 2), (31, 9, 40), (65, 5, 1), (257, 13, 16), (4097, 25, 33), (4500, 2, 70)]:
        for radius in (0, 0.25, 5):
            if kernels != "emulated" or radius or count < 1000:
                xyz, new_xyz = clouds(kind, 2, count), clouds(kind, 2, centres, seed=1)
                assert_as_reference(ops.ball_query, radius, nsample, xyz, new_xyz)


@compiled_kernels
@every_kind
def test_nearest_neighbours(kernels, kind):
    sizes = [(1, 3, 1), (2, 257, 3), (600, 30, 2), (600, 30, 3), (17, 5, 70), (257, 9, 16), (129, 3, 33), (300, 2, 64)]
    sizes += [(9, 17, 12), (100, 7, 32)] if kernels == "emulated" else [(9, 17, 12), (700, 333, 32), (5000, 999, 7)]
    for count, centres, k in sizes:
        assert_as_reference(ops.knn_query, k, clouds(kind, 2, count), clouds(kind, 2, centres, seed=1))


@compiled_kernels
@every_kind
def test_clustering(kernels, kind):
    for count, radius, min_points in [(1, 1, 1), (17, 0, 1), (33, 0.7, 2), (257, 0.25, 1), (300, 0.3, 3)]:
        xyz = clouds(kind, 2, count)
        labels = torch.tensor(np.random.default_rng(count).integers(-1, 3, (count, 2)) << 40).T
        assert_as_reference(ops.radius_cluster, radius, xyz, None, min_points)
        assert_as_reference(ops.radius_cluster, 1.5 * radius, xyz, labels, min_points)


@compiled_kernels
@pytest.mark.parametrize(
    ("channels", "count", "places"),
    [
        (1, 1, 1),
        (2, 20_000, 70),
        (1, 2_200_000, 70),
        (3, 50, 257),
        (9, 300, 31),
        (17, 5, 100),
        (16, 16, 16),
        (35, 41, 53),
    ],
)
def test_gathers_and_their_gradients(kernels, channels, count, places):
    random = np.random.default_rng(0)
    # Small whole numbers, so that sums are exact in any order.
    features = torch.tensor(random.integers(-9, 9, (2, count, channels)), dtype=torch.float32).transpose(1, 2)
    weight = torch.tensor(random.integers(-9, 9, (2, places, 6)), dtype=torch.float32)[:, :, ::2]
    idx = torch.tensor(random.integers(count, size=(2, places, 6)), dtype=torch.int32)[:, :, ::2]

    def with_gradient(operation, features, *others):
        leaf = features.detach().requires_grad_()
        output = operation(leaf, *others)
        return output, torch.autograd.grad(output.square().sum(), leaf)

    assert_as_reference(with_gradient, ops.gather_operation, features, idx[:, :, 0])
    assert_as_reference(with_gradient, ops.grouping_operation, features, idx.long())
    assert_as_reference(with_gradient, ops.three_interpolate, features, idx, weight)
    assert_as_reference(ops.three_interpolate, features / 7, idx, weight / 3)


@fast_kernels
@pytest.mark.parametrize("seed", range(30))
@pytest.mark.usefixtures("three_threads")
def test_random_sizes(kernels, seed):
    random = np.random.default_rng(seed)
    kind, batch = list(KINDS)[seed % len(KINDS)], random.integers(1, 5)
    count, centres, k = (int(np.exp(random.uniform(0, np.log(most)))) for most in (30_000, 200, 150))
    xyz, new_xyz, radius = clouds(kind, batch, count, seed), clouds("spread", batch, centres), random.uniform(0, 0.6)
    assert_as_reference(ops.furthest_point_sample, xyz, centres)
    assert_as_reference(ops.ball_query, radius, k, xyz, new_xyz)
    assert_as_reference(ops.knn_query, k, xyz, new_xyz)
    few = xyz[:, :500].contiguous()
    assert_as_reference(ops.knn_query, k, few, few)
    assert_as_reference(ops.radius_cluster, radius / 2, few)


@compiled_kernels
@pytest.mark.parametrize("name", ["rooms/scene0000_00", "views/tum_office"])
def test_real_clouds(kernels, shared_data, name):
    with np.load(shared_data / "clouds" / f"{name}.npz") as file:
        if "xyz" in file:
            points = file["xyz"]
        else:  # Pixels with no reading pile up at the origin, as they do in many drivers' clouds.
            rows, columns = np.indices(file["depth"].shape)
            pixels = np.stack([columns, rows, np.ones_like(rows)], -1) * file["depth"][..., None] / 1000
            points = pixels[::2, ::2].reshape(-1, 3) @ np.linalg.inv(file["K"]).T
    xyz = torch.tensor(points[None], dtype=torch.float32)

    idx = assert_as_reference(ops.furthest_point_sample, xyz, 4 if kernels == "emulated" else 300)
    centres = ops.gather_operation(xyz.transpose(1, 2), idx).transpose(1, 2)
    assert_as_reference(ops.ball_query, 0.2, 64, xyz, centres)
    assert_as_reference(ops.knn_query, 16, xyz, centres)
    assert_as_reference(ops.three_nn, xyz[:, ::5], centres)
    clusters = assert_as_reference(ops.radius_cluster, 0.15, xyz[:, :: 100 if kernels == "emulated" else 30])
    assert clusters.max() > 2


@fast_kernels
@pytest.mark.usefixtures("three_threads")
def test_a_large_cloud_agrees_with_scipy(kernels):
    # Whole numbers, so that float32 and float64 agree exactly.
    points = np.random.default_rng(0).integers(0, 400, (100_000, 3))
    xyz, tree = torch.tensor(points[None], dtype=torch.float32), cKDTree(points)

    distances, idx = (result[0].cpu().numpy() for result in ops.knn_query(8, xyz, xyz))
    np.testing.assert_allclose(distances, tree.query(points, 8)[0], rtol=1e-6)
    np.testing.assert_allclose(distances, np.linalg.norm(points[idx] - points[:, None], axis=2), rtol=1e-6)

    links = tree.query_pairs(7.5, output_type="ndarray")
    graph = sparse.coo_matrix((np.ones(len(links)), tuple(links.T)), (len(points), len(points)))
    expected = sparse.csgraph.connected_components(graph, directed=False)[1]
    np.testing.assert_array_equal(ops.radius_cluster(7.5, xyz)[0].cpu(), expected)


@fast_kernels
def test_centres_that_overlap_the_points_in_memory(kernels):
    xyz = clouds("spread", 1, 301).contiguous()
    assert_as_reference(ops.knn_query, 4, xyz[:, :300], xyz[:, 1:])


def test_cuda_sampling_on_gpus_without_warp_reductions(emulate):
    with use_kernels(emulate(750)):
        for count in (40, 700, 8200):
            assert_as_reference(ops.furthest_point_sample, clouds("lattice", 1, count), 12)


def test_a_failed_cuda_call_raises(emulated, monkeypatch):
    monkeypatch.setattr(emulated, "device_index", 7)
    with use_kernels(emulated), pytest.raises(RuntimeError, match="knn_query failed: invalid device"):
        ops.three_nn(torch.ones(1, 4, 3), torch.ones(1, 4, 3))


def test_cuda_gathers_stay_in_bounds_without_the_index_check(emulated):
    features, idx = torch.tensor([[[1.0, 2, 3]]]), torch.tensor([[0, -5, 2**30]], dtype=torch.int32)
    assert emulated.gather(features, idx, None).tolist() == [[[1, 3, 3]]]
    assert emulated.scatter(features, idx, None, 2).tolist() == [[[1, 5]]]
