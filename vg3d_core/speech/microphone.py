"""Record from a microphone through PortAudio, at the device's own rate."""

from collections.abc import Callable
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.speech.audio import AudioFormat

_BLOCK_SEC = 0.05
_BUFFER_SEC = 0.3


class Microphone:
    """Records until it is closed.

    Args:
        name: part of the device's name, or its number. Empty: the system's default input.
        on_audio: called on PortAudio's thread with each block and its format.
        on_gap: called when sound was lost.
    """

    def __init__(self, name: str, on_audio: Callable[[bytes, AudioFormat], None], on_gap: Callable[[], None]) -> None:
        try:
            import sounddevice
        except OSError as error:
            raise InputError("A microphone needs PortAudio. Run: sudo apt install libportaudio2") from error

        def on_block(block: Any, _frames: int, _time: object, status: sounddevice.CallbackFlags) -> None:
            if status.input_overflow:
                on_gap()
            on_audio(bytes(block), self.format)

        try:
            device = sounddevice.query_devices(int(name) if name.isdecimal() else name or None, "input")
            self.name: str = device["name"]
            self.format = AudioFormat("S16LE", round(device["default_samplerate"]), 1)
            self._stream = sounddevice.RawInputStream(
                device=device["index"],
                samplerate=self.format.rate,
                channels=1,
                dtype="int16",
                blocksize=round(_BLOCK_SEC * self.format.rate),
                latency=_BUFFER_SEC,
                callback=on_block,
            )
            self._stream.start()
        except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
            inputs = [f"{d['index']}: {d['name']}" for d in sounddevice.query_devices() if d["max_input_channels"]]
            wanted = f'the microphone "{name}"' if name else "the default microphone"
            raise InputError(
                f"Cannot open {wanted}: {error}. The inputs are: {'; '.join(inputs) or 'none'}."
            ) from error

    def close(self) -> None:
        self._stream.close()
