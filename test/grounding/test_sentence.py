import pytest

from vg3d_core import InputError
from vg3d_core.language.sentence import MAX_WORDS, normalize_sentence


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("  The MUG,\tleft of the laptop!\n", "the mug left of the laptop"),
        ("It's the one that isn\N{RIGHT SINGLE QUOTATION MARK}t red.", "it is the one that is not red"),
        ("the café chair 🙂", "the cafe chair"),
        ("\ufeffthe trash_can", "the trash can"),
        ("[SEP] the right-hand door", "sep the right hand door"),
    ],
)
def test_spellings_of_a_sentence_agree(typed, words):
    assert normalize_sentence(typed) == words


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), (" ?! ", "empty"), ("chair " * 10_000, "too long"), ("a" * 5_000, "too long"), (None, "text")],
    ids=["empty", "punctuation", "many words", "one long word", "none"],
)
def test_unusable_sentences_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        normalize_sentence(text)


def test_the_longest_sentence_is_answered(grounder):
    from vg3d_core import Scene

    scene = Scene.from_boxes(["chair"], [(0, 0, 0.4)], [(0.5, 0.5, 0.8)])
    assert grounder.ground(scene, "xq7zk9w " * MAX_WORDS).candidates[0][0].id == 0
