"""The speech pipeline: sound -> utterances -> text -> commands."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.speech import DEFAULT_PAUSE_SEC
from vg3d_core.speech.recognizer import Recognizer
from vg3d_core.speech.utterances import Utterance, UtteranceCutter
from vg3d_core.speech.wake_word import WakeWord

AWAKE_SEC = 5.0


@dataclass(frozen=True)
class Heard:
    """What came of one utterance: a `command`, or else the `reason` why there is none."""

    command: str | None = None
    reason: str = ""


class Listener:
    """Follows one stream of float32 mono sound at 16 kHz.

    Args:
        pause_sec: the pause that ends a command.
        wake_word: what a command must open with, unless it follows the bare wake word within AWAKE_SEC.

    Attributes:
        names: the words to expect, most important first. Another thread may replace the sequence at any time.
    """

    def __init__(self, recognizer: Recognizer, pause_sec: float = DEFAULT_PAUSE_SEC, wake_word: str = "") -> None:
        self.names: Sequence[str] = ()
        self._recognizer = recognizer
        self._cutter = UtteranceCutter(pause_sec)
        self._wake_word = WakeWord(wake_word) if wake_word else None
        self._awake_until_sec = -math.inf
        self._last_read: tuple[float, str | None] = (-1.0, None)

    def feed(self, samples: np.ndarray) -> list[Heard]:
        return [self._judge(utterance) for utterance in self._cutter.feed(samples)]

    def read_ahead(self) -> None:
        """Transcribe while the speaker pauses, so that the text is ready if the pause turns out to be the end."""
        utterance = self._cutter.pausing()
        if utterance is not None and utterance.fault is None:
            self._text_of(utterance)

    def finish(self) -> list[Heard]:
        """The recording is complete."""
        return [self._judge(utterance) for utterance in self._cutter.finish()]

    def mark_gap(self) -> None:
        """Sound was lost here, and the stream goes on."""
        self._cutter.mark_gap()
        self._awake_until_sec = -math.inf

    def break_off(self) -> list[Heard]:
        """The stream has stopped. A sentence that no pause had ended may be only half of a command."""
        self._awake_until_sec = -math.inf
        if not self._cutter.finish():
            return []
        self._cutter.mark_gap()
        return [Heard(reason="The sound stopped before a pause had ended the sentence.")]

    def _judge(self, utterance: Utterance) -> Heard:
        awake, self._awake_until_sec = utterance.start_sec <= self._awake_until_sec, -math.inf
        if utterance.fault is not None:
            return Heard(reason=utterance.fault)
        text = self._text_of(utterance)
        if text is None:
            return Heard(reason="The voice has no clear words.")
        if self._wake_word is None:
            return Heard(text)
        command = self._wake_word.strip(text)
        if command is None:
            return Heard(text) if awake else Heard(reason=f'It did not open with "{self._wake_word.phrase}".')
        if not command:
            self._awake_until_sec = utterance.end_sec + AWAKE_SEC
            return Heard(reason="It was the wake word alone: the command may follow.")
        return Heard(command)

    def _text_of(self, utterance: Utterance) -> str | None:
        if self._last_read[0] != utterance.end_sec:
            names = [self._wake_word.phrase, *self.names] if self._wake_word else self.names
            self._last_read = utterance.end_sec, self._recognizer.transcribe(utterance.samples, names)
        return self._last_read[1]


def hear_recording(recognizer: Recognizer, samples: np.ndarray, names: Iterable[str] = ()) -> str:
    """The one sentence in a recording, however long its pauses are. Raises InputError if there is none."""
    listener = Listener(recognizer, pause_sec=math.inf)
    listener.names = list(names)
    listener.feed(samples)
    (heard,) = listener.finish() or [Heard(reason="It holds no speech.")]
    if heard.command is None:
        raise InputError(heard.reason)
    return heard.command
