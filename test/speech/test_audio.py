"""Every supported file, stream and message gives the same sound."""

import array
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from synthetic_speech import RATE, mp3, write_audio

from vg3d_core import InputError
from vg3d_core.speech import AUDIO_STAMPED
from vg3d_core.speech.audio import SAMPLE_TYPES, AudioFormat, StreamDecoder, read_audio
from vg3d_core.speech.messages import format_of, sound_of

DEFAULT = AudioFormat("S16LE", RATE, 1)


def tone(rate, hz=440, seconds=1):
    return (0.5 * np.sin(2 * np.pi * hz * np.arange(rate * seconds) / rate)).astype(np.float32)


def assert_is_the_tone(samples):
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(RATE, rel=0.12)
    middle = samples[4000:12000]
    assert np.abs(np.fft.rfft(middle, RATE)).argmax() == 440
    assert middle.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)
    assert abs(middle.mean()) < 0.01


def decode_in_pieces(data, audio_format, seed=0):
    cuts = [0, *np.sort(np.random.default_rng(seed).integers(len(data), size=30)), len(data)]
    decoder = StreamDecoder(audio_format)
    return np.concatenate([decoder.decode(data[start:end]) for start, end in pairwise(cuts)])


def encode(samples, encoding):
    dtype = np.dtype(SAMPLE_TYPES[encoding])
    if dtype.kind != "f":
        samples = (samples.astype(float) + (dtype.kind == "u")) * 2 ** (8 * dtype.itemsize - 1)
    return samples.astype(dtype)


@pytest.mark.parametrize("encoding", SAMPLE_TYPES)
@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (16000, 1), (44100, 2), (48000, 6)])
def test_a_stream_may_be_cut_anywhere(encoding, rate, channels):
    data = encode(tone(rate).repeat(channels), encoding).tobytes()
    assert_is_the_tone(decode_in_pieces(data, AudioFormat(encoding, rate, channels), seed=rate))


def test_sound_above_8_khz_is_removed_and_not_folded_down():
    samples = StreamDecoder(AudioFormat("F32LE", 48000, 1)).decode(tone(48000, hz=15000).tobytes())
    assert np.abs(samples[1000:]).max() < 0.001


@pytest.mark.parametrize("joined_at", [0, 333])
def test_an_mp3_stream_tells_its_own_rate(joined_at):
    samples = decode_in_pieces(mp3(tone(RATE, seconds=2), 44100)[joined_at:], AudioFormat("MP3", RATE, 1))
    assert len(samples) == pytest.approx(2 * RATE, rel=0.2)
    assert_is_the_tone(samples[-RATE:])


def test_an_mp3_stream_recovers_from_garbage_and_from_a_change_of_rate():
    decoder = StreamDecoder(AudioFormat("MP3", RATE, 1))
    for seed, rate in enumerate([44100, 16000, 48000]):
        decoder.decode(np.random.default_rng(seed).bytes(20_000))
        samples = decoder.decode(mp3(tone(RATE, seconds=3), rate))
        assert_is_the_tone(samples[-RATE:])


@pytest.mark.parametrize("value", [np.nan, np.inf, 20_000])
def test_floats_that_are_no_sound_are_refused(value):
    with pytest.raises(InputError, match="between -1 and 1"):
        StreamDecoder(AudioFormat("F32LE", RATE, 1)).decode(np.float32([0, value]).tobytes())


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [("wav", "pcm_s16le", 44100), ("wav", "pcm_s24le", 8000), ("flac", "flac", 48000), ("mp3", "mp3", 44100),
     ("ogg", "libopus", 48000), ("ipod", "aac", 44100)],
)  # fmt: skip
def test_files_are_read_by_their_content(tmp_path, container, codec, rate):
    write_audio(str(tmp_path / "sound"), tone(RATE), rate, container, codec)
    assert_is_the_tone(read_audio(tmp_path / "sound"))


def test_unusable_files_are_named_with_the_cause(tmp_path):
    write_audio(str(tmp_path / "long.wav"), tone(RATE, seconds=61))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("the chair")
    (tmp_path / "list.txt").write_text("ffconcat version 1.0\nfile long.wav\n")
    causes = {"long.wav": "limit of 60 s", "absent.wav": "No such file", "": "directory"}
    for name, cause in (causes | dict.fromkeys(["empty.wav", "text.wav", "list.txt"], "not an audio file")).items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_audio(tmp_path / name)


def test_damaged_files_give_sound_or_an_input_error(tmp_path):
    random, path, outcomes = np.random.default_rng(0), tmp_path / "sound", set()
    for container, codec in [("wav", "pcm_f32le"), ("flac", "flac"), ("mp3", "mp3"), ("ipod", "aac")]:
        write_audio(str(path), tone(RATE), RATE, container, codec)
        whole = np.fromfile(path, np.uint8)
        for _ in range(25):
            damaged = whole[: random.integers(100, 2 * len(whole))].copy()
            damaged[random.integers(100, size=3)] = random.integers(256, size=3)
            damaged.tofile(path)
            try:
                outcomes.add(bool(np.isfinite(read_audio(path)).all()))
            except InputError:
                outcomes.add("refused")
    assert outcomes == {True, "refused"}


def audio_stamped(field, values, **info):
    """mgonzs13's message. Its package cannot be built beside the one of the same name that the ROS tests use."""
    data = {f"{kind}_data": [] for kind in ("float32", "int32", "int16", "int8", "uint8")} | {field: values}
    info = SimpleNamespace(**{"format": 8, "channels": 1, "rate": RATE, "chunk": 512} | info)
    return SimpleNamespace(audio=SimpleNamespace(info=info, audio_data=SimpleNamespace(**data)))


@pytest.mark.parametrize(
    ("code", "field", "encoding"),
    [(1, "float32_data", "F32LE"), (2, "int32_data", "S32LE"), (8, "int16_data", "S16LE"), (16, "int8_data", "S8"),
     (32, "uint8_data", "U8")],
)  # fmt: skip
def test_audio_stamped_tells_its_own_format(code, field, encoding):
    values = encode(tone(48000).repeat(2), encoding)
    message = audio_stamped(
        field, array.array(values.dtype.char, values.tobytes()), format=code, rate=48000, channels=2
    )
    data, audio_format = sound_of(message, AUDIO_STAMPED, DEFAULT)
    assert_is_the_tone(StreamDecoder(audio_format).decode(data))


@pytest.mark.parametrize(
    ("info", "cause"),
    [({"format": 4}, "PortAudio"), ({"format": 1}, "float32_data is empty"), ({"rate": 0}, "sample rate"),
     ({"channels": -1}, "channels"), ({"channels": 2}, "do not divide")],
)  # fmt: skip
def test_a_malformed_audio_stamped_is_refused_with_the_cause(info, cause):
    with pytest.raises(InputError, match=cause):
        sound_of(audio_stamped("int16_data", [1, 2, 3], **info), AUDIO_STAMPED, DEFAULT)


def test_audio_info_names_the_encoding():
    def described(coding):
        return format_of(SimpleNamespace(coding_format=coding, sample_format="S32LE", sample_rate=48000, channels=2))

    assert described("wave") == AudioFormat("S32LE", 48000, 2)
    assert described("mp3").encoding == "MP3"
    with pytest.raises(InputError, match="FLAC"):
        described("flac")
