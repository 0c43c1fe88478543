"""Compare how objects look, and how large they are, with every name that is known."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from vg3d_core.naming.shipped import load_embeddings
from vg3d_core.naming.vocabulary import Entry, everyday_entries
from vg3d_core.scene import SceneObject

SHARPNESS = 100.0  # turns a cosine into a logit

_OWN_NAME_BONUS = 3.0
_LOOKS_WEIGHT = 1.5
_SPREAD_IF_LARGER, _SPREAD_IF_SMALLER = 0.35, 0.55  # of the length's logarithm; a hidden part makes it smaller
_MAX_REMEMBERED = 10_000
# fmt: off
_SAME_LOOK = {
    "grey": "gray", "tan": "beige", "cream": "beige", "maroon": "red", "navy": "blue", "violet": "purple",
    "golden": "gold", "turquoise": "teal", "clear": "transparent", "colourful": "colorful", "circular": "round",
    "metallic": "metal",
}
# fmt: on


class Readings(NamedTuple):
    """N objects against E entries.

    Attributes:
        appearances: (N, WIDTH).
        baseline: (N,) the log of the summed exponentials of all entries' logits, by appearance alone.
        size_fit: (N, E) a log-likelihood, 0 at best.
        chances: (N, E) the probability of each entry, by appearance and size.
    """

    appearances: np.ndarray
    baseline: np.ndarray
    size_fit: np.ndarray
    chances: np.ndarray


class Lexicon:
    """The everyday vocabulary and a user's `own`. `embed` is asked only for names that ship with no vector."""

    def __init__(self, own: Sequence[Entry], embed: Callable[[Sequence[str]], np.ndarray]) -> None:
        self._embed, self._lock = embed, threading.Lock()
        self._shipped, self._looks = load_embeddings()
        self._remembered: dict[str, np.ndarray] = {}
        everyday = {entry.names[0]: entry for entry in everyday_entries()}
        own = [_completed(entry, everyday.pop(entry.names[0], None)) for entry in own]
        self.entries = [*own, *everyday.values()]
        self.own_count = len(own)
        self._vectors = self.vectors([name for entry in self.entries for name in entry.names])
        self._starts = np.cumsum([0, *(len(entry.names) for entry in self.entries[:-1])])
        self._log_lengths = np.log([entry.length or np.nan for entry in self.entries])
        self._members: dict[str, list[int]] = defaultdict(list)
        for place, entry in enumerate(self.entries):
            for noun in {*entry.kinds, *(ending for name in entry.names for ending in _endings(name))}:
                self._members[noun].append(place)

    def read(self, objects: Sequence[SceneObject]) -> Readings:
        """The readings of one object or more, each with an appearance."""
        appearances = np.array([obj.appearance for obj in objects], np.float32)
        logits = np.maximum.reduceat(SHARPNESS * appearances @ self._vectors.T, self._starts, axis=1)
        logits[:, : self.own_count] += _OWN_NAME_BONUS
        excess = np.log([max(obj.box.size.max(), 0.01) for obj in objects])[:, None] - self._log_lengths
        spreads = np.nan_to_num(excess / np.where(excess > 0, _SPREAD_IF_LARGER, _SPREAD_IF_SMALLER), nan=1.0)
        size_fit = -2.5 * np.log1p(spreads**2 / 4)
        joint = logits + size_fit
        chances = np.exp(joint - logsumexp(joint, 1, keepdims=True))
        return Readings(appearances, logsumexp(logits, 1), size_fit, chances)

    def known_form(self, noun: str) -> str:
        """`noun`, or its singular if only that is known."""
        forms = (noun, noun.removesuffix("s"), noun.removesuffix("es"), noun[:-3] + "y" if noun[-3:] == "ies" else noun)
        return next((form for form in forms if form in self._members), noun)

    def knows(self, noun: str) -> bool:
        return self.known_form(noun) in self._members

    def members(self, noun: str) -> list[int]:
        """The entries that `noun` covers. For an unknown one, those of its longest known ending, if it has one."""
        endings = map(self.known_form, _endings(noun.partition(" of ")[0] if noun not in self._members else noun))
        return next((self._members[ending] for ending in endings if ending in self._members), [])

    def vectors(self, names: Sequence[str]) -> np.ndarray:
        """(N, WIDTH) unit vectors."""
        with self._lock:
            if len(self._remembered) > _MAX_REMEMBERED:
                self._remembered.clear()
            if new := sorted({name for name in names if name not in self._shipped and name not in self._remembered}):
                self._remembered.update(zip(new, self._embed(new), strict=True))
            return np.array(
                [self._shipped[name] if name in self._shipped else self._remembered[name] for name in names]
            )

    def described(self, vector: np.ndarray, adjectives: Sequence[str]) -> np.ndarray:
        """A name's `vector` (WIDTH,) with what the adjectives of colour, material and shape add."""
        looks = [self._looks[look] for word in adjectives if (look := _SAME_LOOK.get(word, word)) in self._looks]
        vector = vector + _LOOKS_WEIGHT * sum(looks) / max(len(looks), 1) ** 0.5
        return vector / np.linalg.norm(vector)


def _endings(name: str) -> list[str]:
    words = name.split()
    return [name] if "of" in words else [" ".join(words[start:]) for start in range(len(words))]


def _completed(own: Entry, everyday: Entry | None) -> Entry:
    """A user's entry, with what the everyday one of that name says besides."""
    if everyday is None:
        return own
    names = tuple(dict.fromkeys(own.names + everyday.names))
    return Entry(own.label, names, own.kinds + everyday.kinds, own.length or everyday.length)
