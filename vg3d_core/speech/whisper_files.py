"""Find a Whisper model on disk, or download it, and convert it for CTranslate2 once."""

import hashlib
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from faster_whisper import WhisperModel
from huggingface_hub import cached_assets_path, snapshot_download

from vg3d_core.errors import ModelError
from vg3d_core.speech import DEFAULT_WHISPER

_ORIGINAL, _CONVERTED = "model.safetensors", "model.bin"
_OFFLINE_ADVICE = (
    f"For an offline robot, run `hf download {DEFAULT_WHISPER} --include '*.json' --include '*.safetensors' "
    "--local-dir DIR` elsewhere and give DIR as the Whisper model."
)


def load_whisper(source: str, device: str, threads: int) -> WhisperModel:
    """`source` is a hub name or a folder, in the format of Transformers or of CTranslate2."""
    folder = Path(source).expanduser()
    try:
        folder = _converted(folder) if source and folder.is_dir() else _from_hub(source)
    except OSError as error:
        raise ModelError(f"Cannot prepare the Whisper model: {error}. HF_HOME chooses where it is kept.") from error
    try:
        return WhisperModel(str(folder), device=device, compute_type="int8", cpu_threads=threads, num_workers=2)
    except Exception as error:  # CTranslate2 and the tokenizer raise many kinds
        raise ModelError(
            f"Cannot load the Whisper model in {folder} on the device {device}: {error}\n"
            "If a file is damaged, delete that folder and try again, or copy it afresh if it is your own."
        ) from error


def _from_hub(name: str) -> Path:
    """The network is touched only while there is no finished copy."""
    if name.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise ModelError(f'The Whisper model "{name}" is neither a folder nor a hub name like {DEFAULT_WHISPER}.')
    finished = _cache() / name.replace("/", "--")
    if finished.is_dir():
        return finished
    try:
        folder = Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", _ORIGINAL, _CONVERTED]))
    except Exception as error:  # the hub's client raises many kinds
        raise ModelError(f"Cannot download the Whisper model {name}: {error}\n{_OFFLINE_ADVICE}") from error
    _convert(folder, finished, f"Run `hf download {name} --force-download --include '*.json' --include 'model.*'`.")
    return finished


def _converted(folder: Path) -> Path:
    if (folder / _CONVERTED).is_file() and (folder / "tokenizer.json").is_file():
        return folder
    # A model that was trained further in the same folder is converted afresh.
    versions = sorted((path, path.lstat().st_mtime_ns) for path in folder.resolve().iterdir())
    finished = _cache() / hashlib.sha256(repr((folder.resolve(), versions)).encode()).hexdigest()[:16]
    if not finished.is_dir():
        _convert(folder, finished, _OFFLINE_ADVICE)
    return finished


def _convert(folder: Path, finished: Path, advice: str) -> None:
    """`finished` appears whole or not at all."""
    from ctranslate2.converters import TransformersConverter

    try:
        with tempfile.TemporaryDirectory(dir=finished.parent) as scratch:
            result = Path(scratch, "model")
            if (folder / _CONVERTED).is_file():
                (folder / "tokenizer.json").stat()  # or faster-whisper would ask the hub for one at every start
                shutil.copytree(folder, result)
            else:
                converter = TransformersConverter(
                    str(folder), copy_files=["tokenizer.json", "preprocessor_config.json"]
                )
                converter.convert(str(result), quantization="int8")
            with suppress(OSError):  # another process finished first
                result.rename(finished)
    except Exception as error:  # Transformers and safetensors raise many kinds
        raise ModelError(f"{folder} holds no whole Whisper model: {error}\n{advice}") from error


def _cache() -> Path:
    return cached_assets_path("vg3d", "whisper", "int8")
