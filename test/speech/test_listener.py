"""The real voice detector and the real Whisper, on synthesised speech."""

import numpy as np
import pytest
from synthetic_speech import NOISES, RATE, babble, noise, pcm16, say, silence, spoken, with_noise

from vg3d_core import InputError
from vg3d_core.language.sentence import plain_words
from vg3d_core.speech.audio import AudioFormat
from vg3d_core.speech.listener import Listener, hear_recording
from vg3d_core.speech.live import STALL_SEC, LiveAudio
from vg3d_core.speech.utterances import UtteranceCutter
from vg3d_core.speech.wake_word import WakeWord

BOTTLE = "pick up the green bottle behind the laptop"
CHAIR = "the chair closest to the window"
LAMP = "find the lamp behind the couch"
NAMES = ["bottle", "laptop", "chair", "window", "lamp", "couch", "trash can"]
PCM = AudioFormat("S16LE", RATE, 1)


def commands(heard):
    return [plain_words(item.command) for item in heard if item.command is not None]


def hear(recognizer, *parts, names=NAMES, **options):
    listener = Listener(recognizer, **options)
    listener.names = names
    return listener.feed(np.concatenate([*parts, silence(1.5)]))


def test_each_sentence_is_one_command(recognizer):
    assert commands(hear(recognizer, say(BOTTLE), say(CHAIR), names=[])) == [BOTTLE, CHAIR]


@pytest.mark.parametrize("kind", NOISES)
def test_speech_is_understood_in_noise(recognizer, kind):
    assert commands(hear(recognizer, with_noise(say(CHAIR), noise(kind, 10), snr_db=10))) == [CHAIR]


@pytest.mark.parametrize("gain", [0.02, 8])
def test_faint_and_clipped_speech_is_understood(recognizer, gain):
    assert commands(hear(recognizer, np.clip(say(CHAIR) * gain, -1, 1))) == [CHAIR]


def test_speech_is_noticed_after_minutes_of_noise(recognizer):
    samples = with_noise(np.concatenate([silence(180), say(BOTTLE)]), noise("fan", 30), snr_db=10)
    assert commands(hear(recognizer, samples)) == [BOTTLE]


def test_a_hesitation_does_not_split_a_command(recognizer):
    parts = silence(1), spoken("pick up the green bottle"), silence(0.6), spoken("behind the laptop")
    assert commands(hear(recognizer, *parts)) == [BOTTLE]


@pytest.mark.parametrize("level", [0, 0.002, 0.03, 0.3])
def test_silence_and_noise_give_no_command(recognizer, level):
    assert commands(hear(recognizer, *(noise(kind, 4) * level for kind in NOISES))) == []


def test_whisper_itself_neither_invents_a_phrase_nor_recites_the_names(recognizer):
    """Even if the voice detector were fooled."""
    for samples in (silence(2), *(noise(kind, 2) * 0.1 for kind in ("hiss", "knocks", "motor"))):
        assert recognizer.transcribe(samples, NAMES) is None


def test_a_voice_without_words_gives_no_command(recognizer):
    sentences = [BOTTLE, CHAIR, LAMP] * 2
    heard = hear(recognizer, say(CHAIR)[::-1], say(LAMP)[::-1], babble(sentences, 3), say("thank you"))
    assert len(heard) >= 3
    assert commands(heard) == []


def test_speech_under_louder_noise_gives_no_command(recognizer):
    (heard,) = hear(recognizer, with_noise(say(BOTTLE), noise("fan", 10), snr_db=-6))
    assert "noise" in heard.reason


def test_names_mend_the_spelling(recognizer):
    samples = say("bring me the flour next to the window")
    for name in ("flour", "flower"):
        heard = hear(recognizer, samples, names=[name, "window", "table"])
        assert commands(heard) == [f"bring me the {name} next to the window"]


def test_names_do_not_replace_an_object_that_is_absent(recognizer):
    assert commands(hear(recognizer, say(BOTTLE), names=["kettle", "model", "bowl", "desktop"])) == [BOTTLE]


def test_unusable_names_do_no_harm(recognizer):
    names = ["", "x" * 100_000, "<|endoftext|>", "\0", "椅子", *(f"thing {number}" for number in range(2000))]
    assert commands(hear(recognizer, say(CHAIR), names=names)) == [CHAIR]


def test_a_long_sentence_is_whole_and_an_endless_one_is_refused(recognizer):
    parts = [spoken(BOTTLE), silence(0.2), spoken(CHAIR), silence(0.2), spoken(LAMP), silence(0.2)]
    assert commands(hear(recognizer, *parts)) == [f"{BOTTLE} {CHAIR} {LAMP}"]
    (heard,) = hear(recognizer, *parts * 5)
    assert "more than 25 s" in heard.reason


def test_how_the_stream_is_split_has_no_effect():
    samples = with_noise(np.concatenate([say(BOTTLE), say(CHAIR)]), noise("fan", 10), snr_db=15)
    whole = UtteranceCutter(0.8).feed(samples)
    cutter, cuts = UtteranceCutter(0.8), np.sort(np.random.default_rng(0).integers(len(samples), size=400))
    pieces = [utterance for piece in np.split(samples, cuts) for utterance in cutter.feed(piece)]
    assert len(whole) == 2
    assert [utterance.samples.tobytes() for utterance in pieces] == [utterance.samples.tobytes() for utterance in whole]
    assert whole[0].start_sec == pytest.approx(1, abs=0.1)
    assert whole[0].end_sec == pytest.approx(1 + len(spoken(BOTTLE)) / RATE, abs=0.15)


def test_a_recording_is_one_sentence_however_it_is_cut(recognizer):
    samples = np.concatenate([spoken("pick up the green bottle"), silence(2), spoken("behind the laptop")])
    assert plain_words(hear_recording(recognizer, samples, NAMES)) == BOTTLE


def test_a_window_so_short_that_whisper_loops_gives_way_to_the_full_one(recognizer):
    samples = np.concatenate([spoken("pick up the green bottle"), silence(3), spoken("behind the laptop")])
    assert plain_words(recognizer.transcribe(samples)) == BOTTLE


@pytest.mark.parametrize(
    ("phrase", "text", "command"),
    [
        ("robot", "Robot, the mug.", "the mug."),
        ("robot", "Okay, robot. The mug.", "The mug."),
        ("Hey R2-D2", "Hey, R2D2! The mug.", "The mug."),
        ("robot", "Robot.", ""),
        ("robot", "Robert, the mug.", None),
        ("robot", "Robot's mug.", None),
        ("robot", "The robot has the mug.", None),
        ("hey robot", "Robot, the mug.", None),
    ],
)
def test_the_wake_word_must_open_the_text(phrase, text, command):
    assert WakeWord(phrase).strip(text) == command


def test_only_what_follows_the_wake_word_is_a_command(recognizer):
    addressed, woken, too_late = say(f"Robot, {BOTTLE}"), [say("Robot."), say(CHAIR)], [say("Robot."), silence(4)]
    heard = hear(recognizer, say(LAMP), addressed, *woken, say(LAMP), *too_late, say(LAMP), wake_word="robot")
    assert commands(heard) == [BOTTLE, CHAIR]


class Stream:
    """LiveAudio on a clock that the test moves."""

    def __init__(self, recognizer):
        self.now = 0.0
        self.audio = LiveAudio(Listener(recognizer), max_delay_sec=10, clock=lambda: self.now)

    def play(self, samples, drain=True):
        heard = []
        for start in range(0, len(samples), 800):
            self.now += 0.05
            self.audio.put(pcm16(samples[start : start + 800]), PCM)
            heard += self.audio.drain() if drain else []
        return heard


def test_the_text_is_ready_before_the_pause_has_ended(recognizer, monkeypatch):
    stream = Stream(recognizer)
    assert stream.play(say(CHAIR)[:-RATE]) == []
    monkeypatch.setattr(recognizer, "transcribe", None)
    assert commands(stream.play(silence(0.6))) == [CHAIR]


@pytest.mark.parametrize("fault", ["gap", "stall", "unnoticed stall", "bad samples"])
def test_no_part_of_a_broken_sentence_is_a_command(recognizer, fault):
    stream = Stream(recognizer)
    heard = stream.play(np.concatenate([spoken("pick up the green bottle"), silence(0.3)]))
    if fault == "gap":
        stream.audio.put_gap()
    elif fault == "bad samples":
        stream.audio.put(np.float32([np.nan]).tobytes(), AudioFormat("F32LE", RATE, 1))
        with pytest.raises(InputError):
            list(stream.audio.drain())
    else:
        stream.now += STALL_SEC + 1
        if fault == "stall":
            assert "stopped" in next(stream.audio.drain()).reason
    heard += stream.play(np.concatenate([spoken("behind the laptop"), say(CHAIR)]))
    assert commands(heard) == [CHAIR]


def test_a_listener_that_falls_behind_drops_old_commands_and_recovers(recognizer):
    stream = Stream(recognizer)
    stream.play(np.concatenate([say(BOTTLE), silence(70), say(LAMP), silence(12), say(CHAIR)]), drain=False)
    assert sum(piece.seconds for piece in stream.audio._waiting) <= 60
    assert commands(stream.audio.drain()) == [CHAIR]
    assert stream.audio.worst_delay_sec > 10
