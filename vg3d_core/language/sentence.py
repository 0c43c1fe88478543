"""Reduce a typed or spoken sentence to one spelling, whatever its case and punctuation."""

import re
import unicodedata

from vg3d_core.errors import InputError

MAX_WORDS = 200
MAX_CHARACTERS = 2_000

_CONTRACTIONS = [
    (re.compile(pattern), spelled_out)
    for pattern, spelled_out in [
        (r"\bcan't", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|there|what)'s\b", r"\1 is"),
        (r"'re\b", " are"),
        (r"'", ""),
    ]
]


def plain_words(text: str) -> str:
    """Lower-case words without accents or punctuation, joined by single spaces."""
    text = unicodedata.normalize("NFKD", text).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = "".join(character for character in text if not unicodedata.combining(character))
    for pattern, spelled_out in _CONTRACTIONS:
        text = pattern.sub(spelled_out, text)
    return " ".join(re.findall(r"[^\W_]+", text))


def normalize_sentence(text: str) -> str:
    """The `plain_words` of a request, refusing one that is empty or too long."""
    if not isinstance(text, str):
        raise InputError(f"The sentence must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS:
        raise InputError(
            f"The sentence is too long: {len(text):,} characters. "
            f"The limit is {MAX_WORDS} words and {MAX_CHARACTERS:,} characters."
        )
    words = plain_words(text)
    if not words:
        raise InputError('The sentence is empty: it has no words. Describe an object, as in "the mug on the table".')
    return words
