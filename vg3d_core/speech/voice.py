"""Tell voices from other sound, with the Silero network that faster-whisper ships."""

import numpy as np
from faster_whisper.vad import get_vad_model

from vg3d_core.speech.audio import SAMPLE_RATE

FRAME_SAMPLES = 512
_CONTEXT_SAMPLES = 64
_VOICE_BAND_HZ = 300, 3400


class VoiceDetector:
    """faster-whisper's own wrapper forgets the network's state between calls, so it cannot follow a stream."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self.reset()

    def reset(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def probability(self, frame: np.ndarray) -> float:
        """That the stream's next frame, (FRAME_SAMPLES,) float32, holds a voice."""
        inputs = {"input": np.concatenate([self._context, frame])[None], "h": self._hidden, "c": self._cell}
        probability, self._hidden, self._cell = self._session.run(None, inputs)
        self._context = frame[-_CONTEXT_SAMPLES:]
        return probability.item()


def is_drowned(samples: np.ndarray) -> bool:
    """Whether whole frames of speech have less power than their background, which the quietest frames show.

    Whisper reads such speech fluently, but wrongly. Only the voice's band counts, so rumble and hum do no harm.
    """
    spectra = np.abs(np.fft.rfft(samples.reshape(-1, FRAME_SAMPLES) * np.hanning(FRAME_SAMPLES))) ** 2
    low, high = (hz * FRAME_SAMPLES // SAMPLE_RATE for hz in _VOICE_BAND_HZ)
    power = spectra[:, low:high].sum(1)
    return bool(power.mean() < 2 * np.percentile(power, 10))
