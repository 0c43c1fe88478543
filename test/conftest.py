from pathlib import Path

import pytest

import vg3d_core


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real clouds and sentences, whose terms keep it out of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the real data in {folder}, which the repository cannot ship")
    return folder


@pytest.fixture(scope="session")
def grounder():
    return vg3d_core.Grounder(device="cpu")
