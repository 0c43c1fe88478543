"""The speech node, in bag time."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.parameters.speech import SpeechParameters
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import decode
from vg3d_core.replay.bags.records import Record
from vg3d_core.replay.topics import with_audio_info
from vg3d_core.speech.audio import AudioFormat
from vg3d_core.speech.listener import Listener
from vg3d_core.speech.live import LiveAudio
from vg3d_core.speech.messages import format_of, sound_of
from vg3d_core.speech.recognizer import Recognizer


class Hearing:
    """Turns the records of an audio topic into commands.

    Args:
        names: gives the names in the present scene. It is called only when there is speech to transcribe.

    Attributes:
        topics: those whose records it takes.
    """

    def __init__(
        self,
        bag: Bag,
        topic: str,
        settings: SpeechParameters,
        names: Callable[[], Sequence[str]],
        report: Callable[[str], None],
    ) -> None:
        self.topics = with_audio_info(bag, topic)
        self._report, self._now_sec = report, 0.0
        self._format = AudioFormat(settings.audio_encoding, settings.audio_rate_hz, settings.audio_channels)
        self._recognizer = _SceneRecognizer(settings, names)
        self._listener = _PatientListener(self._recognizer, settings.pause_sec, settings.wake_word)
        self._audio = LiveAudio(self._listener, settings.max_delay_sec, lambda: self._now_sec)

    @property
    def transcribe_sec(self) -> float:
        """How long the latest transcription took."""
        return self._recognizer.seconds

    def take(self, record: Record, now_ns: int) -> list[str]:
        self._now_sec = now_ns / 1e9
        try:
            if record.topic.name != self.topics[0]:
                self._format = format_of(decode(record))
                return []
            self._audio.put(*sound_of(decode(record), record.topic.type, self._format))
            return self._commands(self._audio.drain())
        except InputError as error:
            self._audio.put_gap()
            self._report(f"An audio message was dropped. {error}")
            return []

    def finish(self) -> None:
        self._commands(self._listener.break_off())

    def _commands(self, utterances: Iterable[Any]) -> list[str]:
        heard = list(utterances)
        for utterance in heard:
            if utterance.command is None:
                self._report(f"Speech gave no command. {utterance.reason}")
        return [utterance.command for utterance in heard if utterance.command is not None]


class _SceneRecognizer(Recognizer):
    def __init__(self, settings: SpeechParameters, names: Callable[[], Sequence[str]]) -> None:
        super().__init__(settings.whisper_model, settings.whisper_device, settings.whisper_threads)
        self._scene_names, self.seconds = names, 0.0

    def transcribe(self, samples: np.ndarray, names: Iterable[str] = ()) -> str | None:
        expected, start_sec = [*names, *self._scene_names()], time.perf_counter()
        text = super().transcribe(samples, expected)
        self.seconds = time.perf_counter() - start_sec
        return text


class _PatientListener(Listener):
    def read_ahead(self) -> None:
        """It only saves time for a live listener, and here it would have clouds perceived for nothing."""
