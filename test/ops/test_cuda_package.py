"""`pip install ./cuda_ext` compiles the kernels, and gives a `pointnet2_ops` that needs no vg3d."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from ops_support import CHECKOUT

RESEARCH_CODE = """
import sys
sys.modules["vg3d_core"] = None
import torch
from pointnet2_ops import pointnet2_utils
from pointnet2_ops.pointnet2_modules import PointnetFPModule, PointnetSAModule, PointnetSAModuleMSG, build_shared_mlp

features = torch.tensor([[[1.0, 2, 3]]])
print(pointnet2_utils.GatherOperation.apply(features, torch.tensor([[2, 0]]).int()).tolist())
print(PointnetSAModule(mlp=[1, 8], use_xyz=True)(torch.rand(1, 3, 3), features)[1].shape)
"""


def install(folder, **environment):
    for part in ("cuda_ext", "vg3d_core/ops"):
        leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info", "build")
        shutil.copytree(CHECKOUT / part, folder / "source" / part, ignore=leftovers)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", "./cuda_ext"]
    subprocess.run(pip, cwd=folder / "source", env=os.environ | environment, check=True)
    shutil.rmtree(folder / "source")
    return folder / "site"


def run(script, site):
    environment = os.environ | {"PYTHONPATH": str(site)}
    result = subprocess.run([sys.executable, "-c", script], cwd=site, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def test_without_nvcc_it_installs_and_research_code_runs(tmp_path):
    site = install(tmp_path, PATH="", CUDA_HOME=str(tmp_path))
    result = run(RESEARCH_CODE + "import pointnet2_ops._ops.dispatch as d; print(d.cuda_kernels().__name__)", site)
    assert result.stdout.splitlines() == ["[[[3.0, 1.0]]]", "torch.Size([1, 8, 1])", "pointnet2_ops._ops.reference"]
    assert "using plain PyTorch" in result.stderr


def test_nvcc_compiles_the_kernels_for_every_architecture_with_no_warning(tmp_path):
    search_path = f"{os.environ['PATH']}:{CHECKOUT / '.venv/cuda/nvidia/cu13/bin'}"
    nvcc = shutil.which("nvcc", path=search_path)
    if nvcc is None:
        pytest.skip("needs nvcc, which `make test` installs on Linux")
    strict = "--Werror=all-warnings -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error"
    site = install(tmp_path, PATH=search_path, NVCC_APPEND_FLAGS=strict)

    known = subprocess.run([nvcc, "--list-gpu-code"], capture_output=True, text=True, check=True).stdout.split()
    built = re.findall(rb"-arch (sm_\d+)", (site / "pointnet2_ops" / "libkernels.so").read_bytes())
    assert {name.decode() for name in built} == set(known)

    # A call reaches the CUDA runtime, and its complaint comes back.
    script = """
import torch
from pointnet2_ops._ops.dispatch import cuda_kernels
kernels = cuda_kernels()
kernels._call = lambda function, device, values: function(999, None, *values)
try:
    kernels.furthest_point_sample(torch.ones(1, 4, 3), 2)
except RuntimeError as error:
    print(error)
"""
    assert re.match(r"The CUDA kernel furthest_point_sample failed: .*(driver|device)", run(script, site).stdout)
