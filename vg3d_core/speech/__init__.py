"""Spoken commands. `listener` holds the pipeline. The modules need the extra `speech`; this file does not."""

from importlib.util import find_spec

from vg3d_core.errors import ModelError

DEFAULT_WHISPER = "openai/whisper-base.en"
DEFAULT_PAUSE_SEC = 0.8


def require_extra() -> None:
    missing = [name for name in ("av", "faster_whisper", "sounddevice", "soxr") if find_spec(name) is None]
    if missing:
        raise ModelError(
            f"Speech needs packages that are not installed: {', '.join(missing)}. "
            "In vg3d's source folder, run: pip install '.[speech]'"
        )
