"""`vg3d ground --audio`."""

import json
import sys

import pytest
from synthetic_speech import noise, say, silence, with_noise, write_audio

from vg3d_core import Scene, save_scene
from vg3d_core.cli import main
from vg3d_core.language.sentence import plain_words

SENTENCE = "the chair closest to the window"


@pytest.fixture
def ground(recognizer, capsys, tmp_path, monkeypatch):
    """Runs `vg3d ground` on an office, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    centers = [[0.9, 0, 0.45], [4, 3, 0.45], [0, 0, 0.38], [4.5, 3.5, 1.5]]
    sizes = [[0.5, 0.5, 0.9], [0.5, 0.5, 0.9], [0.8, 1.6, 0.76], [1.2, 0.1, 1]]
    save_scene(Scene.from_boxes(["chair", "chair", "desk", "window"], centers, sizes), "office.scene")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["ground", "office.scene", *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_spoken_sentence_gets_the_answer_of_the_typed_one(ground):
    write_audio("said.wav", with_noise(say(SENTENCE), noise("fan", 5), snr_db=15), 48_000, layout="stereo")
    code, out, err = ground("--audio", "said.wav", "--json")
    answer = json.loads(out)
    assert code == 0
    assert f"Heard: {answer['transcript']}" in err
    assert plain_words(answer.pop("transcript")) == SENTENCE
    assert answer == json.loads(ground(SENTENCE, "--json")[1])


@pytest.mark.parametrize("samples", [silence(0.01), silence(3), noise("knocks", 3) * 0.1])
def test_a_recording_without_speech_is_bad_input(ground, samples):
    write_audio("said.wav", samples)
    assert ground("--audio", "said.wav") == (2, "", "Error: No sentence was heard in said.wav. It holds no speech.\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a SENTENCE or --audio"),
        ([SENTENCE, "--audio", "said.png"], "either a SENTENCE or --audio"),
        (["--audio", "office.scene"], "not an audio file"),
        (["--audio", "said.png", "--picture", "said.png"], "it is the input file"),
        (["--audio", "said.png", "--whisper-model", "large"], "neither a folder nor a hub name"),
    ],
)
def test_bad_arguments_exit_2(ground, arguments, cause):
    write_audio("said.png", silence(1))
    code, out, err = ground(*arguments)
    assert (code, out) == (2, "")
    assert cause in err


def test_without_the_extra_it_says_what_to_install(ground, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    code, _, err = ground("--audio", "said.wav")
    assert code == 2
    assert "faster_whisper" in err
    assert "pip install '.[speech]'" in err
