"""Carry live sound from the thread that receives it to the one that listens, with bounded memory and delay."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.speech.audio import MAX_AUDIO_SEC, AudioFormat, StreamDecoder
from vg3d_core.speech.listener import Heard, Listener

STALL_SEC = 2.0
_MAX_PIECE_SPACING_SEC = 5.0


class _Piece(NamedTuple):
    data: bytes
    format: AudioFormat
    arrival_sec: float
    after_gap: bool

    @property
    def seconds(self) -> float:
        return self.format.seconds(len(self.data))


class LiveAudio:
    """Any thread may `put`. One thread calls `drain`: after each `put`, and now and then to notice a stall.

    Args:
        max_delay_sec: a command that would come later than this after its sound arrived is dropped.

    Attributes:
        worst_delay_sec: the longest that sound had waited since its arrival, in the latest `drain`.
        peak: the loudest sample of the latest sound, from 0 to 1.
    """

    def __init__(self, listener: Listener, max_delay_sec: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.worst_delay_sec = self.peak = 0.0
        self._listener, self._max_delay_sec, self._clock = listener, max_delay_sec, clock
        self._lock = threading.Lock()
        self._waiting: deque[_Piece] = deque()
        self._waiting_sec = 0.0
        self._gap = False
        self._decoder: StreamDecoder | None = None
        self._stalls_at_sec = 0.0

    def put(self, data: bytes, audio_format: AudioFormat) -> None:
        seconds = audio_format.seconds(len(data))
        if seconds > MAX_AUDIO_SEC:
            raise InputError(f"It holds {seconds:.0f} s of sound. The limit is {MAX_AUDIO_SEC} s.")
        if not data:
            return
        with self._lock:
            if self._waiting_sec + seconds > MAX_AUDIO_SEC:
                self._waiting.clear()
                self._waiting_sec, self._gap = 0.0, True
            self._waiting.append(_Piece(data, audio_format, self._clock(), self._gap))
            self._waiting_sec, self._gap = self._waiting_sec + seconds, False

    def put_gap(self) -> None:
        """Sound was lost before the next `put`."""
        with self._lock:
            self._gap = True

    def drain(self) -> Iterator[Heard]:
        """Listen to all that waits. Undecodable sound raises InputError; the next call goes on after it."""
        self.worst_delay_sec = 0.0
        while (piece := self._take()) is not None:
            yield from self._hear(piece)
        if self._decoder is not None and self._clock() > self._stalls_at_sec and not self._waiting:
            yield from self._break_off()
        self._listener.read_ahead()

    def _take(self) -> _Piece | None:
        with self._lock:
            if not self._waiting:
                return None
            self._waiting_sec -= self._waiting[0].seconds
            return self._waiting.popleft()

    def _hear(self, piece: _Piece) -> Iterator[Heard]:
        if self._decoder is None or piece.format != self._decoder.format or piece.arrival_sec > self._stalls_at_sec:
            yield from self._break_off()
            self._decoder = StreamDecoder(piece.format)
        self._stalls_at_sec = piece.arrival_sec + min(piece.seconds, _MAX_PIECE_SPACING_SEC) + STALL_SEC
        if piece.after_gap:
            self._listener.mark_gap()
        if self._is_late(piece):
            self._listener.mark_gap()
            return
        try:
            samples = self._decoder.decode(piece.data)
        except InputError:
            self._listener.mark_gap()
            raise
        if len(samples):
            self.peak = float(np.abs(samples).max())
        for heard in self._listener.feed(samples):
            if heard.command is not None and self._is_late(piece):
                heard = Heard(reason=f"It was understood more than {self._max_delay_sec:g} s late.")
            yield heard

    def _is_late(self, piece: _Piece) -> bool:
        delay_sec = self._clock() - piece.arrival_sec
        self.worst_delay_sec = max(self.worst_delay_sec, delay_sec)
        return delay_sec > self._max_delay_sec

    def _break_off(self) -> list[Heard]:
        self._decoder = None
        return self._listener.break_off()
