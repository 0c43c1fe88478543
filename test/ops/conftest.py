"""`kernels` runs a test on each set of kernels: the reference, the CPU's, CUDA's emulated on the CPU, and CUDA's."""

import runpy
import subprocess
from pathlib import Path

import pytest
import torch
from ops_support import CUDA_EXT, use_kernels

from vg3d_core.ops import dispatch, reference


@pytest.fixture(scope="session")
def emulate(tmp_path_factory):
    """Compiles the CUDA source for the CPU, as for a GPU of a given architecture, behind the real bindings."""
    bindings = runpy.run_path(str(CUDA_EXT / "pointnet2_ops" / "_cuda.py"))

    class Emulated(bindings["Kernels"]):
        device_index = 0

        def _call(self, function, device, values):
            return function(self.device_index, None, *values)

    def build(architecture):
        library = tmp_path_factory.mktemp("emulator") / "kernels.so"
        options = ["-std=c++17", "-O1", "-ffp-contract=off", "-shared", "-fPIC", "-fno-gnu-unique"]
        as_cuda = [f"-D__CUDA_ARCH__={architecture}", f"-I{Path(__file__).parent / 'emulator'}", "-xc++"]
        subprocess.run(["g++", *options, *as_cuda, CUDA_EXT / "csrc" / "kernels.cu", "-o", library], check=True)
        return Emulated(library)

    return build


@pytest.fixture(scope="session")
def emulated(emulate):
    return emulate(900)


@pytest.fixture
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    if dispatch.cuda_kernels() is reference:
        pytest.skip("needs the CUDA kernels: run `make test-gpu`")
    return torch.device("cuda")


@pytest.fixture(params=["reference", "cpu", "emulated", "cuda"])
def kernels(request):
    """Its name. Tensors made by `torch` functions during the test are on the right device."""
    name = request.param
    if name == "cuda":
        with request.getfixturevalue("cuda"):
            yield name
    elif name == "cpu":
        yield name
    else:
        with use_kernels(reference if name == "reference" else request.getfixturevalue("emulated")):
            yield name


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)
