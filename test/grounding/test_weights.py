import shutil

import pytest

from vg3d_core import Grounder, ModelError
from vg3d_core.models.weights import SHIPPED_WEIGHTS


def test_shipped_weights_fit_the_budget_and_have_cards():
    files = list(SHIPPED_WEIGHTS.glob("*.safetensors"))
    assert {path.stem for path in files} == {"grounding", "names", "segmentation"}
    assert sum(path.stat().st_size for path in files) < 30e6
    assert all(path.with_suffix(".md").exists() for path in files)


def test_truncated_weights_say_how_to_replace_them(tmp_path):
    (tmp_path / "segmentation.safetensors").write_bytes(
        (SHIPPED_WEIGHTS / "segmentation.safetensors").read_bytes()[:-99]
    )
    with pytest.raises(ModelError, match=r"damaged.*Reinstall"):
        Grounder(weights=tmp_path).warm_up()


def test_another_networks_weights_are_refused(tmp_path):
    shutil.copy(SHIPPED_WEIGHTS / "grounding.safetensors", tmp_path / "segmentation.safetensors")
    with pytest.raises(ModelError, match="do not fit"):
        Grounder(weights=tmp_path).warm_up()


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(ModelError, match="neither"):
        Grounder(weights=tmp_path)


def test_a_missing_text_encoder_says_how_to_get_it(tmp_path):
    with pytest.raises(ModelError, match="offline robot"):
        Grounder(text_encoder=tmp_path).warm_up()
