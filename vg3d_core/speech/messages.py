"""The sound in each supported message type. Nothing here imports ROS."""

from dataclasses import replace
from typing import Any

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.speech import ARRAY_ENCODINGS, AUDIO_DATA, AUDIO_STAMPED
from vg3d_core.speech.audio import SAMPLE_TYPES, AudioFormat

_PORTAUDIO_FORMATS = {
    1: ("float32_data", "F32LE"),
    2: ("int32_data", "S32LE"),
    8: ("int16_data", "S16LE"),
    16: ("int8_data", "S8"),
    32: ("uint8_data", "U8"),
}


def sound_of(message: Any, type_name: str, assumed: AudioFormat) -> tuple[bytes, AudioFormat]:
    """A message's bytes and their format, which is `assumed` as far as the message does not tell."""
    if type_name == AUDIO_STAMPED:
        info = message.audio.info
        if info.format not in _PORTAUDIO_FORMATS:
            raise InputError(f"info.format must be one of PortAudio's {list(_PORTAUDIO_FORMATS)}, not {info.format}.")
        field, encoding = _PORTAUDIO_FORMATS[info.format]
        values, audio_format = getattr(message.audio.audio_data, field), AudioFormat(encoding, info.rate, info.channels)
        if not len(values):
            raise InputError(f"info.format is {info.format}, but {field} is empty.")
    elif type_name in ARRAY_ENCODINGS:
        values, audio_format = message.data, replace(assumed, encoding=ARRAY_ENCODINGS[type_name])
    else:
        return bytes(message.data if type_name == AUDIO_DATA else message.audio.data), assumed
    if len(values) % audio_format.channels:
        raise InputError(f"Its {len(values)} samples do not divide among {audio_format.channels} channels.")
    return np.asarray(values, SAMPLE_TYPES[audio_format.encoding]).tobytes(), audio_format


def format_of(info: Any) -> AudioFormat:
    """The format that an AudioInfo of ros-drivers' package describes."""
    coding = info.coding_format.upper()
    return AudioFormat(
        info.sample_format.upper() if coding in ("WAVE", "") else coding, info.sample_rate, info.channels
    )
