#!/usr/bin/env bash
# Creates .venv and installs the package into it, editable.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system_packages.sh

PYTHON=${PYTHON:-python3}
CPU_TORCH=torch==2.13.0+cpu
CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
pip=(.venv/bin/python -m pip)
# Or pip would count the packages of a sourced ROS as installed in .venv.
unset PYTHONPATH

need python3 command -v "$PYTHON"
if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    echo "vg3d needs Python 3.10 or later. Choose one like this: make demo PYTHON=python3.12" >&2
    exit 1
fi
need "$(python_package "$PYTHON" venv)" "$PYTHON" -c 'import ensurepip'
[ -x .venv/bin/pip ] || "$PYTHON" -m venv .venv

# PyPI's PyTorch for Linux brings several GB of CUDA libraries, so without a GPU the CPU build goes in first.
if [ "$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! "${pip[@]}" show torch >/dev/null 2>&1; then
    echo "No NVIDIA GPU found: installing the CPU build of PyTorch."
    "${pip[@]}" install --no-deps --retries 1 --timeout 20 "$CPU_TORCH" 2>/dev/null ||
        "${pip[@]}" install --no-deps --retries 1 --timeout 20 --index-url "$CPU_TORCH_INDEX" "$CPU_TORCH" || {
        echo "Could not get $CPU_TORCH from pip's own sources or from $CPU_TORCH_INDEX." >&2
        echo "Check the network, or install any PyTorch with .venv/bin/pip, then try again." >&2
        exit 1
    }
fi

"${pip[@]}" install --editable .
