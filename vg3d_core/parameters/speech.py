"""The speech node's parameters."""

from dataclasses import dataclass

from vg3d_core.errors import InputError
from vg3d_core.parameters import RELIABILITIES, Parameters, parameter
from vg3d_core.speech import DEFAULT_PAUSE_SEC, DEFAULT_WHISPER


@dataclass(frozen=True)
class SpeechParameters(Parameters):
    microphone: str = parameter("", "Part of the microphone's name. Empty: the system's default input.")
    audio_topic: str = parameter("", "A topic to listen to in place of a microphone.")
    audio_encoding: str = parameter("S16LE", "Of a topic that does not tell: MP3, or a PCM format such as S16LE.")
    audio_rate_hz: int = parameter(16000, "Of a topic that does not tell.", minimum=8000, maximum=384000)
    audio_channels: int = parameter(1, "Of a topic that does not tell.", minimum=1, maximum=64)
    reliability: str = parameter("auto", "Of the audio subscription. auto: as its publisher.", choices=RELIABILITIES)
    wake_word: str = parameter("", "What each command must open with, such as robot. Empty: nothing.")
    pause_sec: float = parameter(DEFAULT_PAUSE_SEC, "The pause that ends a command.", minimum=0.2, maximum=10)
    max_delay_sec: float = parameter(10.0, "A command that is understood later than this is dropped.", minimum=1)
    whisper_model: str = parameter(DEFAULT_WHISPER, "The Whisper model's hub name or folder.")
    whisper_device: str = parameter("cpu", "Where Whisper runs.", choices=("cpu", "cuda"))
    whisper_threads: int = parameter(1, "How many CPU threads Whisper uses.", minimum=1, maximum=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.microphone and self.audio_topic:
            raise InputError("Set either the parameter microphone or audio_topic, not both.")
