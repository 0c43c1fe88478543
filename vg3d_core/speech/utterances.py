"""Cut a stream of sound into utterances: stretches of voice between pauses."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from vg3d_core.speech.audio import SAMPLE_RATE
from vg3d_core.speech.voice import FRAME_SAMPLES, VoiceDetector, is_drowned

FRAME_SEC = FRAME_SAMPLES / SAMPLE_RATE
MAX_UTTERANCE_SEC = 25
_VOICE_STARTS, _VOICE_STAYS = 0.5, 0.35
_LEAD_FRAMES, _TAIL_FRAMES = 12, 5
_MIN_VOICED_FRAMES = 6
_FORGET_AFTER_FRAMES = 160


@dataclass(frozen=True)
class Utterance:
    """The times are those of the voice, in seconds of the stream. `fault` says why it must not be used."""

    start_sec: float
    end_sec: float
    samples: np.ndarray
    fault: str | None = None


class UtteranceCutter:
    """An utterance ends when no voice was heard for `pause_sec`. How the stream is split into pieces has no effect."""

    def __init__(self, pause_sec: float) -> None:
        self._pause_sec = pause_sec
        self._detector = VoiceDetector()
        self._rest = np.zeros(0, np.float32)
        self._frames: deque[np.ndarray] = deque(
            maxlen=_LEAD_FRAMES + round(MAX_UTTERANCE_SEC / FRAME_SEC) + _TAIL_FRAMES
        )
        self._kept: list[np.ndarray] = []
        # Positions in the stream, in frames. The voice lasts from _start up to _end.
        self._now = self._end = self._voiced = 0
        self._start: int | None = None
        self._gap: int | None = None

    def feed(self, samples: np.ndarray) -> list[Utterance]:
        """The utterances that end within these samples."""
        samples = np.concatenate([self._rest, samples], dtype=np.float32)
        whole = len(samples) - len(samples) % FRAME_SAMPLES
        self._rest = samples[whole:]
        ended = []
        for frame in samples[:whole].reshape(-1, FRAME_SAMPLES):
            self._step(frame)
            if self._start is not None and (self._now - self._end) * FRAME_SEC >= self._pause_sec:
                ended += self._close()
        return ended

    def pausing(self) -> Utterance | None:
        """The utterance that will end if the present pause lasts."""
        return self._current() if self._now - self._end >= _TAIL_FRAMES else None

    def mark_gap(self) -> None:
        """Sound was lost here. Part of a sentence can mean another object, so one that touches the gap is spoilt."""
        self._gap = self._now

    def finish(self) -> list[Utterance]:
        """The stream has ended, and the open utterance with it."""
        self._rest = self._rest[:0]
        self._detector.reset()
        return self._close()

    def _step(self, frame: np.ndarray) -> None:
        probability = self._detector.probability(frame)
        self._frames.append(frame)
        self._now += 1
        if probability >= (_VOICE_STARTS if self._start is None else _VOICE_STAYS):
            if self._start is None:
                self._start = self._now - 1
            self._end = self._now
            self._voiced += 1
        if self._start is None:
            # A long stretch without a voice makes the network slow to notice the next one.
            if (self._now - self._end) % _FORGET_AFTER_FRAMES == 0:
                self._detector.reset()
        elif self._now - self._end <= _TAIL_FRAMES:
            self._kept = list(self._frames)[self._start - _LEAD_FRAMES - self._now :]

    def _current(self) -> Utterance | None:
        if self._start is None or self._voiced < _MIN_VOICED_FRAMES:
            return None
        samples, fault = np.concatenate(self._kept), None
        if (self._end - self._start) * FRAME_SEC > MAX_UTTERANCE_SEC:
            fault = f"The speech went on for more than {MAX_UTTERANCE_SEC} s."
        elif self._gap is not None and (self._start - self._gap) * FRAME_SEC < self._pause_sec:
            fault = "Part of the sound was lost."
        elif is_drowned(samples):
            fault = "The voice is no louder than the noise."
        return Utterance(self._start * FRAME_SEC, self._end * FRAME_SEC, samples, fault)

    def _close(self) -> list[Utterance]:
        utterance = self._current()
        self._start, self._voiced = None, 0
        return [] if utterance is None else [utterance]
