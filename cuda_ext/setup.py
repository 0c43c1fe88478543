"""Builds `pointnet2_ops`: a copy of vg3d_core/ops, so that it needs no vg3d, and the CUDA kernels if there is nvcc."""

import os
import runpy
import shutil
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

TOOLKIT_BIN = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
FOLDERS = [str(TOOLKIT_BIN), os.environ["PATH"]]
NVCC = shutil.which("nvcc", path=os.pathsep.join(FOLDERS if "CUDA_HOME" in os.environ else FOLDERS[::-1]))
KERNELS = Extension("pointnet2_ops.libkernels", ["csrc/kernels.cu"])


class BuildWithNvcc(build_ext):
    """A plain shared library with the CUDA runtime inside, for every architecture that this nvcc knows."""

    def get_ext_filename(self, fullname: str) -> str:
        return f"{Path(*fullname.split('.'))}.so"

    def build_extension(self, ext: Extension) -> None:
        library = Path(self.get_ext_fullpath(ext.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        options = ["-std=c++17", "-O3", "-arch=all", "--threads=0", "--shared", "-Xcompiler=-fPIC,-fvisibility=hidden"]
        # NVIDIA's wheels keep the runtime in lib/, where nvcc does not look.
        self.spawn([NVCC, *options, f"-L{Path(NVCC).parents[1] / 'lib'}", *ext.sources, "-o", str(library)])


setup(
    name="pointnet2_ops",
    version=runpy.run_path("pointnet2_ops/_version.py")["__version__"],
    description="The point operations of PointNet++ for any device, with the interface of pointnet2_ops.",
    license="Apache-2.0",
    python_requires=">=3.10",
    install_requires=["numba>=0.57,!=0.58.0", "numpy>=1.21", "torch>=2.2"],
    packages=["pointnet2_ops", "pointnet2_ops._ops", "pointnet2_ops._ops.cpu"],
    package_dir={"pointnet2_ops._ops": "../vg3d_core/ops"},
    ext_modules=[KERNELS] if NVCC else [],
    cmdclass={"build_ext": BuildWithNvcc},
)
