"""Turn files and streams of any common format into what the models hear: float32 mono at 16 kHz."""

import os
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soxr

from vg3d_core.errors import InputError

SAMPLE_RATE = 16_000
MIN_RATE, MAX_RATE = 8_000, 384_000
MAX_CHANNELS = 64
MAX_AUDIO_SEC = 60

# By GStreamer's names, which ROS's audio_capture uses.
SAMPLE_TYPES = {
    "S8": "i1", "U8": "u1", "S16LE": "<i2", "S16BE": ">i2", "U16LE": "<u2", "U16BE": ">u2",
    "S32LE": "<i4", "S32BE": ">i4", "F32LE": "<f4", "F32BE": ">f4", "F64LE": "<f8", "F64BE": ">f8",
}  # fmt: skip
ENCODINGS = (*SAMPLE_TYPES, "MP3")


@dataclass(frozen=True)
class AudioFormat:
    """How a stream's bytes are laid out. Channels are interleaved. An MP3 stream carries its own rate and channels."""

    encoding: str
    rate: int
    channels: int

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise InputError(f"The audio encoding {self.encoding[:40]!r} is not one of {', '.join(ENCODINGS)}.")
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError(f"The sample rate must be {MIN_RATE} to {MAX_RATE} Hz, not {self.rate}.")
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise InputError(f"Audio must have 1 to {MAX_CHANNELS} channels, not {self.channels}.")

    def __str__(self) -> str:
        return "MP3" if self.encoding == "MP3" else f"{self.encoding}, {self.rate} Hz, {self.channels} channel(s)"

    def seconds(self, byte_count: int) -> float:
        """How long so many bytes last. MP3 is taken to have 128 kbit/s."""
        if self.encoding == "MP3":
            return byte_count / 16_000
        return byte_count / (np.dtype(SAMPLE_TYPES[self.encoding]).itemsize * self.channels * self.rate)


class StreamDecoder:
    """Decodes one stream piece by piece. A piece may end anywhere, even inside a sample."""

    def __init__(self, audio_format: AudioFormat) -> None:
        self.format = audio_format
        self._rest = b""
        self._resampler = soxr.ResampleStream(audio_format.rate, SAMPLE_RATE, 1, quality="LQ")
        self._mp3 = av.CodecContext.create("mp3", "r")
        self._mp3_layout, self._mp3_resampler = (0, ""), _frame_resampler()

    def decode(self, data: bytes) -> np.ndarray:
        return self._decode_mp3(data) if self.format.encoding == "MP3" else self._decode_pcm(data)

    def _decode_pcm(self, data: bytes) -> np.ndarray:
        dtype = np.dtype(SAMPLE_TYPES[self.format.encoding])
        data = self._rest + data
        whole = len(data) - len(data) % (dtype.itemsize * self.format.channels)
        samples, self._rest = np.frombuffer(data[:whole], dtype), data[whole:]
        if dtype.kind == "f":
            _check_range(samples)
        else:
            samples = samples / 2.0 ** (8 * dtype.itemsize - 1) - (dtype.kind == "u")
        return self._resampler.resample_chunk(samples.reshape(-1, self.format.channels).mean(1, dtype=np.float32))

    def _decode_mp3(self, data: bytes) -> np.ndarray:
        frames = []
        for packet in self._mp3.parse(data):
            try:
                decoded = self._mp3.decode(packet)  # type: ignore[attr-defined]
            except av.FFmpegError:  # a tag, or the half frame at which the stream was joined
                continue
            for frame in decoded:
                if self._mp3_layout != (frame.sample_rate, frame.layout.name):
                    self._mp3_layout, self._mp3_resampler = (frame.sample_rate, frame.layout.name), _frame_resampler()
                frames += self._mp3_resampler.resample(frame)
        return _samples_of(frames)


def read_audio(path: str | os.PathLike[str]) -> np.ndarray:
    """The sound in a file that FFmpeg can read, such as WAV, FLAC, MP3, Ogg or M4A."""
    resampler, frames, seconds = _frame_resampler(), [], 0.0
    try:
        # A playlist must not make FFmpeg open anything else.
        with Path(path).open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise InputError("It has no sound track.")
            for frame in container.decode(audio=0):
                seconds += frame.samples / frame.sample_rate
                if seconds > MAX_AUDIO_SEC:
                    raise InputError(f"It is longer than the limit of {MAX_AUDIO_SEC} s.")
                frames += resampler.resample(frame)
        samples = _samples_of(frames + resampler.resample(None))
        _check_range(samples)
    except av.FFmpegError as error:
        raise InputError(f"Cannot read {path}: it is not an audio file, or it is damaged.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    return samples


def _frame_resampler() -> av.AudioResampler:
    return av.AudioResampler(format="flt", layout="mono", rate=SAMPLE_RATE)


def _samples_of(frames: list[av.AudioFrame]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.float32), *(frame.to_ndarray()[0] for frame in frames)])


def _check_range(samples: np.ndarray) -> None:
    # Mixing and filtering overshoot 1 a little. Integers that were cast to float overshoot it by far.
    if not (np.abs(samples) <= 16).all():
        raise InputError("Floating-point samples must be finite and lie between -1 and 1.")
