"""How likely each object is to be the thing that a phrase names."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vg3d_core.language.phrases import Phrase
from vg3d_core.naming.lexicon import SHARPNESS, Lexicon, Readings

# Chosen on the dev views, with names of things that are there and of things that are not.
_WEIGHTS = np.array([0.8, 0.12, 1.2, 0.3, 2.0])
_EVEN_FIT = -4.8
_BEHIND_THE_BEST, _GOOD_FIT = 1.5, -2.5  # a better rival counts against an object, unless both fit well

_LEAST_CHANCE = 1e-4
_ENOUGH_OF_A_COLOR = 0.27
_UNKNOWN_CHANCE, _UNKNOWN_SIZE_FIT = np.exp(-4), -0.5


class SeenObjects(NamedTuple):
    """The objects of a scene that have an appearance: their `places` (N,) in its list, and their `scores` (N,)."""

    places: np.ndarray
    scores: np.ndarray
    readings: Readings
    color_shares: dict[str, np.ndarray]


def clues(phrase: Phrase, seen: SeenObjects, lexicon: Lexicon) -> np.ndarray:
    """(N, 5) in logarithms: how much better the phrase fits the picture than all known names do; the probability of
    the kinds that it covers; how well the size fits one of them; the segmenter's confidence; how much of it has
    the phrase's colours."""
    readings, noun = seen.readings, lexicon.known_form(phrase.noun)
    vector = lexicon.described(lexicon.vectors([noun])[0], phrase.adjectives)
    members, ones = lexicon.members(noun), np.ones(len(seen.places))
    shares = [seen.color_shares[word] for word in phrase.adjectives if word in seen.color_shares] or [ones]
    return np.column_stack(
        [
            SHARPNESS * readings.appearances @ vector - readings.baseline,
            np.log(readings.chances[:, members].sum(1) + _LEAST_CHANCE if members else _UNKNOWN_CHANCE * ones),
            readings.size_fit[:, members].max(1) if members else _UNKNOWN_SIZE_FIT * ones,
            np.log(seen.scores.clip(0.01)),
            np.log((np.mean(shares, axis=0) / _ENOUGH_OF_A_COLOR + 0.07).clip(max=1)),
        ]
    )


def chances_of(phrase: Phrase, seen: SeenObjects, lexicon: Lexicon) -> np.ndarray:
    """(N,) probabilities. They need not sum to 1: a table may hold two mugs, or none."""
    fit = clues(phrase, seen, lexicon) @ _WEIGHTS
    chances = expit(fit - _EVEN_FIT + _BEHIND_THE_BEST * (fit - min(fit.max(), _GOOD_FIT)).clip(max=0))
    if lexicon.knows(phrase.looks):  # a wide word such as "tool" fits no picture as well as the tool's own name does
        return np.maximum(chances, seen.readings.chances[:, lexicon.members(phrase.looks)].sum(1).clip(max=1))
    return chances
