#!/usr/bin/env bash
# Builds the CUDA kernels, then tests and times the point operations on the GPU. It installs nothing and needs no network.
set -euo pipefail
cd "$(dirname "$0")/.."

PYTHON=${PYTHON:-python3}
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
export PYTHONPATH=$PWD:$site PYTEST_DISABLE_PLUGIN_AUTOLOAD=1

if ! "$PYTHON" -c 'import numba, pytest, rich, scipy, setuptools, torch, typer; print(torch.cuda.get_device_name())'; then
    echo "$PYTHON must have a CUDA build of PyTorch that sees a GPU, numba, pytest, rich, scipy, setuptools and typer." >&2
    echo "Choose another like this: make test-gpu PYTHON=.venv/bin/python" >&2
    exit 1
fi

"$PYTHON" -m pip install --no-deps --no-index --no-build-isolation --target "$site" ./cuda_ext
if ! "$PYTHON" -c 'from pointnet2_ops._cuda import Kernels; Kernels()'; then
    echo "The kernels do not load. They are built only if nvcc is on PATH or in CUDA_HOME." >&2
    exit 1
fi

"$PYTHON" -m pytest test/ops -k 'cuda and not cuda_package' "$@"
"$PYTHON" -m vg3d_core bench ops --device cuda
