"""Find the command that follows a wake word."""

import re

from vg3d_core.errors import InputError
from vg3d_core.language.sentence import plain_words

_GREETINGS = ("hello", "hey", "hi", "ok", "okay")


class WakeWord:
    """It must open the utterance, after a greeting at most. Case, accents, punctuation and spaces do not count."""

    def __init__(self, phrase: str) -> None:
        self.phrase = phrase
        self._letters = _letters(phrase)
        if not self._letters:
            raise InputError(f'The wake word "{phrase}" has no letters.')

    def strip(self, text: str) -> str | None:
        """What follows the wake word, which may be nothing. None if the text does not open with it."""
        openings = {greeting + self._letters for greeting in ("", *_GREETINGS)}
        for word in re.finditer(r"([\w'\N{RIGHT SINGLE QUOTATION MARK}]+)\W*", text):
            if _letters(text[: word.end(1)]) in openings:
                return text[word.end() :]
        return None


def _letters(text: str) -> str:
    return plain_words(text).replace(" ", "")
