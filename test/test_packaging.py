"""A wheel built from the checkout works away from it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which pip installed the wheel, without its dependencies."""
    folder = tmp_path_factory.mktemp("packaging")
    # setuptools leaves build/ behind and packs whatever an earlier build left there, so it gets a copy.
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log", "runs")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=leftovers)
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", folder, source)
    shutil.rmtree(source)
    run(*pip, "install", "--no-deps", "--no-index", "--target", folder / "site", *folder.glob("*.whl"))
    return folder / "site"


def package_files(root):
    paths = [*root.glob("vg3d_core/**/*.*"), *root.glob("vg3d_ros/**/*.*")]
    return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_holds_all_code_and_weights(installed):
    assert package_files(installed) == package_files(CHECKOUT)
    assert list(installed.glob("vg3d_core/weights/*.safetensors"))
    assert (installed / "share/vg3d_ros/launch/grounding.launch.py").is_file()


def test_nothing_ties_the_package_to_one_numpy_or_to_some_gpus(installed):
    """cv_bridge is compiled for NumPy 1, and a CUDA toolkit refuses the architectures that it has dropped."""
    for path in installed.glob("vg3d_*/**/*.py"):
        assert not re.search(r"^\s*(import|from) (cv_bridge|cv2)\b", path.read_text(), re.MULTILINE), path
    (metadata,) = installed.glob("*.dist-info/METADATA")
    assert re.search(r"^Requires-Dist: numpy ?\(?>=1\.21\)?$", metadata.read_text(), re.MULTILINE)
    for path in [CHECKOUT / "setup.py", CHECKOUT / "Dockerfile", *CHECKOUT.glob("cuda_ext/setup.py")]:
        assert not re.search(r"\b(sm|compute)_\d\d|ARCH_LIST\W+\d", path.read_text()), path


def test_the_installed_command_runs_the_demo(installed, tmp_path):
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(installed)}}
    assert run(sys.executable, "-c", "import vg3d_core; print(vg3d_core.__file__)", **elsewhere).startswith(
        str(installed)
    )
    run(installed / "bin/vg3d", "demo", **elsewhere)
    assert list(tmp_path.rglob("*.png"))
