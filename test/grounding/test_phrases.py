import random

import pytest

from vg3d_core.language.phrases import noun_phrases


@pytest.mark.parametrize(
    ("words", "texts"),
    [
        ("the mustard", ["mustard"]),
        ("mustard", ["mustard"]),
        ("pick up the power drill", ["power drill"]),
        ("put the mug left of the laptop on the shelf", ["mug", "laptop", "shelf"]),
        ("can you hand me the soda can next to the hand soap", ["soda can", "hand soap"]),
        ("water the plant with the bottle of water", ["plant", "bottle of water"]),
        ("the orange on the left side of the orange bowl", ["orange", "orange bowl"]),
        ("the carton of orange juice that is orange", ["carton of orange juice"]),
        ("no the blue one", ["blue one"]),
        ("the light blue cup under the ceiling light", ["light blue cup", "ceiling light"]),
        ("the drill bit on the top part", ["drill bit"]),
        ("on the left", []),
    ],
)
def test_the_things_of_a_sentence(words, texts):
    assert [phrase.text for phrase in noun_phrases(words)] == texts


def test_the_parts_of_a_phrase():
    box, other = noun_phrases("the big yellow cereal box behind the leftmost red thing")
    assert (box.adjectives, box.noun, box.head) == (("big", "yellow"), "cereal box", "box")
    assert (box.looks, other.noun, other.looks) == ("yellow cereal box", "", "red object")


def test_any_words_give_ordered_spans_of_themselves():
    rng = random.Random(0)
    stock = ["the", "of", "orange", "light", "can", "one", "mug", "left", "is", "pick", "you", "side", "that", "blue"]
    for _ in range(2000):
        words, end = " ".join(rng.choices(stock, k=rng.randint(1, 8))), -1
        for phrase in noun_phrases(words):
            assert end < phrase.start < phrase.end and words[phrase.start : phrase.end] == phrase.text
            end = phrase.end
