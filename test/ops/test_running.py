"""Devices, threads, processes and memory."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from ops_support import CHECKOUT, assert_as_reference, clouds

from vg3d_core import ops
from vg3d_core.ops import dispatch, reference
from vg3d_core.ops.cpu.curve import curve_orders
from vg3d_core.ops.cpu.running import in_threads


def test_another_device_runs_the_reference():
    xyz = torch.ones(2, 9, 3, device="meta")
    idx = ops.ball_query(1, 4, xyz, xyz[:, :5])
    grouped = ops.grouping_operation(xyz.transpose(1, 2), idx)
    assert (grouped.device.type, grouped.shape) == ("meta", (2, 3, 5, 4))
    assert ops.furthest_point_sample(xyz, 3).is_meta
    assert ops.three_nn(xyz, xyz)[0].is_meta


def test_missing_cuda_kernels_are_logged_once(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pointnet2_ops._cuda", None)
    dispatch.cuda_kernels.cache_clear()
    assert dispatch.cuda_kernels() is dispatch.cuda_kernels() is reference
    dispatch.cuda_kernels.cache_clear()
    assert len(caplog.records) == 1
    assert "pip install ./cuda_ext" in caplog.text


def _neighbour_sum(seed):
    xyz = clouds("spread", 2, 5000, seed).numpy().copy()
    return int(ops.knn_query(8, torch.from_numpy(xyz), torch.from_numpy(xyz))[1].numpy().sum())


@pytest.mark.usefixtures("three_threads")
def test_callers_on_several_threads_get_their_own_results():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(_neighbour_sum, range(8))) == list(map(_neighbour_sum, range(8)))


@pytest.mark.usefixtures("three_threads")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_forked_worker_does_not_wait_for_its_parents_threads():
    expected = _neighbour_sum(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_neighbour_sum, [0]).get(120) == expected


@pytest.mark.usefixtures("three_threads")
def test_threads_take_each_item_once_and_pass_errors_on():
    items = []
    in_threads(lambda start, stop: items.extend(range(start, stop)), 101, 1e6)
    assert sorted(items) == list(range(101))
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda start, stop: 1 / (stop - 101), 101, 1e6)


def test_the_curve_steps_between_adjacent_cells_whatever_the_outliers():
    cells = np.random.default_rng(0).permutation(np.indices((8, 8, 8)).reshape(3, -1).T)
    xyz = np.vstack([cells, [[1e9, 1e9, 1e9]]]).astype(np.float32)
    order = curve_orders(xyz[None])[0]
    assert (np.abs(np.diff(cells[order[order < len(cells)]], axis=0)).sum(1) == 1).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_does_not_grow_with_points_times_centres():
    """A byte for each pair would be 90 GB for the kernels, and 400 MB for the reference."""
    script = """
import re, torch
from pathlib import Path
from vg3d_core import ops
from vg3d_core.ops import reference

def run_all(xyz):
    ops.furthest_point_sample(xyz, xyz.shape[1] // 10), ops.knn_query(4, xyz, xyz), ops.radius_cluster(9, xyz)
    ops.ball_query(9, 4, xyz, xyz)
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) // 1024

before = run_all(torch.rand(1, 5000, 3))
xyz = torch.rand(1, 300_000, 3)
reference.ball_query(9, 4, xyz[:, :20_000], xyz[:, :20_000])
print(run_all(xyz) - before)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True, check=True)
    assert int(result.stdout) < 300


def test_cuda_kernels_follow_the_current_stream(cuda):
    xyz = clouds("spread", 2, 3000)
    expected, ready = ops.furthest_point_sample(xyz, 64), xyz.to(cuda).contiguous()
    late = torch.zeros_like(ready)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(ready)
        assert torch.equal(ops.furthest_point_sample(late, 64).cpu(), expected)


def test_cuda_kernels_follow_the_tensors_device(cuda):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    xyz = clouds("spread", 2, 300).to("cuda:1")
    assert assert_as_reference(ops.furthest_point_sample, xyz, 9).device == xyz.device
    assert torch.cuda.current_device() == 0


def test_cuda_kernels_replay_in_a_graph(cuda):
    def group(xyz):
        return ops.grouping_operation(xyz.transpose(1, 2), ops.ball_query(0.3, 8, xyz, xyz))

    xyz, graph = clouds("spread", 2, 300).to(cuda), torch.cuda.CUDAGraph()
    group(xyz)
    with torch.cuda.graph(graph):
        grouped = group(xyz)
    xyz.copy_(clouds("lattice", 2, 300))
    graph.replay()
    assert torch.equal(grouped, group(xyz))
