"""Spoken commands. `listener` holds the pipeline. The modules need the extra `speech`; this file does not."""

from importlib.util import find_spec

from vg3d_core.errors import ModelError

DEFAULT_WHISPER = "openai/whisper-base.en"
DEFAULT_PAUSE_SEC = 0.8

# audio_common_msgs names two packages. The first two types are ros-drivers', the third is mgonzs13's.
AUDIO_DATA = "audio_common_msgs/msg/AudioData"
AUDIO_DATA_STAMPED = "audio_common_msgs/msg/AudioDataStamped"
AUDIO_STAMPED = "audio_common_msgs/msg/AudioStamped"
ARRAY_ENCODINGS = {"std_msgs/msg/Int16MultiArray": "S16LE", "std_msgs/msg/Float32MultiArray": "F32LE"}
AUDIO_TYPES = (AUDIO_DATA, AUDIO_DATA_STAMPED, AUDIO_STAMPED, *ARRAY_ENCODINGS)


def require_extra() -> None:
    missing = [name for name in ("av", "faster_whisper", "sounddevice", "soxr") if find_spec(name) is None]
    if missing:
        raise ModelError(
            f"Speech needs packages that are not installed: {', '.join(missing)}. "
            "In vg3d's source folder, run: pip install '.[speech]'"
        )
