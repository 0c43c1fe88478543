"""Speech from Piper's neural voices, and noises to mix it with. All of it is float32 mono."""

import io
from functools import cache

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from scipy import signal

RATE = 16_000
VOICES = {
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
NOISES = ("hiss", "fan", "hum", "knocks", "beeps", "motor")


@cache
def _load_voice(name):
    from piper import PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICES[name] + suffix) for suffix in ("", ".json"))
    return PiperVoice.load(model, config)


@cache
def spoken(sentence, voice="ljspeech"):
    """The sentence, cut to its first and last audible sample. The voice's randomness is off, so it repeats."""
    from piper import SynthesisConfig

    chunks = list(_load_voice(voice).synthesize(sentence, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)))
    samples = soxr.resample(np.concatenate([chunk.audio_float_array for chunk in chunks]), chunks[0].sample_rate, RATE)
    audible = np.flatnonzero(np.abs(samples) > 0.01)
    return 0.5 * samples[audible[0] : audible[-1] + 1]


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def say(sentence, voice="ljspeech", rate=RATE):
    """The sentence with 1 s of silence before it and 1.5 s after it."""
    samples = np.concatenate([silence(1), spoken(sentence, voice), silence(1.5)])
    return samples if rate == RATE else soxr.resample(samples, RATE, rate)


def noise(kind, seconds, seed=0):
    """One of NOISES, with an RMS of 1."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * RATE)) / RATE
    hiss = random.standard_normal(len(time))
    pitch_hz = random.uniform(100, 300)
    samples = {
        "hiss": lambda: hiss,
        "fan": lambda: signal.lfilter([1], [1, -0.9], hiss),
        "hum": lambda: sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 12)),
        "knocks": lambda: signal.lfilter([1], [1, -0.95], hiss) * np.exp(-40 * (time % random.uniform(0.2, 0.9))),
        "beeps": lambda: np.sin(2 * np.pi * 5 * pitch_hz * time) * (time % 0.6 < 0.3),
        "motor": lambda: signal.sawtooth(2 * np.pi * pitch_hz * (time + 0.05 * np.sin(4 * time))) + 0.2 * hiss,
    }[kind]()
    return (samples / samples.std()).astype(np.float32)


def with_noise(samples, background, snr_db):
    """The ratio is that of the speech while it lasts to the whole background."""
    speech = np.trim_zeros(samples)
    background = np.resize(background, len(samples))
    return samples + background * (speech.std() / background.std() * 10 ** (-snr_db / 20))


def babble(sentences, seconds, seed=0):
    """All the sentences at once, over and over."""
    random = np.random.default_rng(seed)
    voices = [np.roll(spoken(sentence), random.integers(RATE * 10)) for sentence in sentences]
    return sum(np.resize(voice, round(seconds * RATE)) for voice in voices) / len(voices)


def pcm16(samples):
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def write_audio(file, samples, rate=RATE, container="wav", codec="pcm_s16le", layout="mono"):
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        output.mux(stream.encode(frame) + stream.encode(None))


def mp3(samples, rate=RATE):
    file = io.BytesIO()
    write_audio(file, samples, rate, "mp3", "mp3")
    return file.getvalue()
