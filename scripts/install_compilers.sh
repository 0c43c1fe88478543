#!/usr/bin/env bash
# Gives the tests their compilers. On Linux with no nvcc, NVIDIA's wheels go to .venv/cuda, where the tests look.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/system_packages.sh

need g++ command -v g++
if [ "$(uname)" = Linux ] && ! command -v nvcc >/dev/null; then
    .venv/bin/python -m pip install --upgrade --target .venv/cuda 'cuda-toolkit[cccl,crt,cudart,nvcc,nvvm]==13.0.*'
fi
