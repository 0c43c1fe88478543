import pytest

from vg3d_core.language.spelling import mend_spelling

NAMES = ["mug", "can", "laptop", "refrigerator", "toaster", "bowl", "bolt"]
DICTIONARY = {"the", "of", "mug", "cat", "coaster", "to"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("teh mgu lfet of the labtop", "the mug left of the laptop"),
        ("the mugg clossest to the refridgerater", "the mug closest to the refrigerator"),
    ],
)
def test_slips_are_mended(typed, meant):
    assert mend_spelling(typed, NAMES, DICTIONARY) == meant


@pytest.mark.parametrize("typed", ["the cat", "the mugs", "the cyan mug", "the roaster", "the spatula", "the bol"])
def test_other_words_and_unclear_slips_stay(typed):
    assert mend_spelling(typed, NAMES, DICTIONARY) == typed
