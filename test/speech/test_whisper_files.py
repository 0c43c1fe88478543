"""Whisper downloads once, works offline, and says what to do about a damaged copy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from synthetic_speech import spoken

from vg3d_core import ModelError
from vg3d_core.language.sentence import plain_words
from vg3d_core.speech import DEFAULT_WHISPER, whisper_files
from vg3d_core.speech.recognizer import Recognizer

CHAIR = "the chair closest to the window"


@pytest.fixture
def own_copy(recognizer, tmp_path, monkeypatch):
    """A user's folder with the hub's files, and an empty cache of converted models."""
    (tmp_path / "cache").mkdir()
    monkeypatch.setattr(whisper_files, "_cache", lambda: tmp_path / "cache")
    download = Path(hf_hub_download(DEFAULT_WHISPER, "model.safetensors")).parent
    return shutil.copytree(download, tmp_path / "whisper", copy_function=os.symlink)


def truncate(path):
    with path.open("rb") as file:
        start = file.read(1_000_000)
    path.unlink()
    path.write_bytes(start)


def load_offline(**environment):
    script = "from vg3d_core.speech.recognizer import Recognizer; Recognizer()"
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", **environment}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False)


def test_the_hub_is_needed_only_once(recognizer, tmp_path):
    assert load_offline().returncode == 0
    first_time = load_offline(HF_HUB_CACHE=str(tmp_path), HF_ASSETS_CACHE=str(tmp_path))
    assert f"ModelError: Cannot download the Whisper model {DEFAULT_WHISPER}" in first_time.stderr
    assert "hf download" in first_time.stderr


def test_a_folder_is_converted_once_and_a_truncated_result_is_named(own_copy, tmp_path, monkeypatch):
    assert plain_words(Recognizer(str(own_copy)).transcribe(spoken(CHAIR))) == CHAIR
    (converted,) = (tmp_path / "cache").iterdir()
    Recognizer(str(converted)).warm_up()
    monkeypatch.setattr(whisper_files, "snapshot_download", lambda *_, **__: converted)
    Recognizer("someone/already-converted").warm_up()
    truncate(converted / "model.bin")
    with pytest.raises(ModelError, match=f"(?s){converted}.*delete that folder"):
        Recognizer(str(own_copy))


def test_a_truncated_download_says_how_to_replace_it_and_leaves_nothing(own_copy, tmp_path, monkeypatch):
    truncate(own_copy / "model.safetensors")
    with pytest.raises(ModelError, match=r"(?s)no whole Whisper model.*hf download .* --local-dir"):
        Recognizer(str(own_copy))
    monkeypatch.setattr(whisper_files, "snapshot_download", lambda *_, **__: own_copy)
    with pytest.raises(ModelError, match=r"(?s)no whole Whisper model.*hf download .* --force-download"):
        Recognizer()
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("name", ["", "base.en", "/no/such/folder", "./whisper"])
def test_a_wrong_name_is_refused_without_the_network(name):
    with pytest.raises(ModelError, match="neither a folder nor a hub name"):
        Recognizer(name)
