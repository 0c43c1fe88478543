"""Pair the noun phrases of a sentence with the objects of its answer."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Reason, Role
from vg3d_core.language.phrases import Phrase, noun_phrases
from vg3d_core.language.sentence import plain_words
from vg3d_core.scene import SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

_ROLES = ("target", "anchor", "destination")
_NEGATIONS = {"not", "no", "neither", "nor", "without", "except", "than", "dont", "isnt", "never", "nowhere", "non"}
_NEGATION_REACH = 7
LIKE_A_NAME = 0.55


@dataclass
class Mention:
    """A noun phrase, with the words `before` it, back to the previous phrase.

    Attributes:
        likeness: (K,) from 0 to 1, how well it names each of the match's objects.
        roles: (3,) the network's probabilities that it names the target, an anchor and the destination.
        role, obj: what it stands for in the answer, if anything.
    """

    phrase: Phrase
    before: list[str]
    likeness: np.ndarray
    roles: np.ndarray
    role: Role | None = None
    obj: SceneObject | None = None

    @property
    def is_negated(self) -> bool:
        return not _NEGATIONS.isdisjoint(self.before[-_NEGATION_REACH:])

    @property
    def names_something(self) -> bool:
        return bool(self.likeness.max(initial=0) >= LIKE_A_NAME)


def singular(word: str) -> str:
    """A stem that a noun shares with its plural."""
    for ending, stem in (
        ("ies", "y"),
        ("ves", "f"),
        ("fe", "f"),
        ("sses", "ss"),
        ("ss", "ss"),
        ("es", ""),
        ("s", ""),
        ("e", ""),
    ):
        if word.endswith(ending) and len(word) > len(ending) + 1:
            return word.removesuffix(ending) + stem
    return word


@functools.lru_cache(4096)
def name_words(name: str) -> frozenset[str]:
    return frozenset(singular(word) for word in plain_words(name).split() if word != "of")


def is_name_of(noun: str, obj: SceneObject) -> bool:
    """Whether the label ends in the noun: "chairs" names an office chair and an armchair, but no stool."""
    return _stem(obj.label).endswith(_stem(noun))


@functools.lru_cache(4096)
def _stem(name: str) -> str:
    return "".join(map(singular, plain_words(name).split()))


def mentions_in(words: str, match: "Match") -> list[Mention]:
    mentions, end = [], 0
    for phrase in noun_phrases(words):
        last = words.count(" ", 0, phrase.end) + 1
        said, count, head = name_words(phrase.noun), len(phrase.noun.split()), singular(phrase.head)
        spelled = [
            max(
                (weight for name, weight in obj.names.items() if head in name_words(name) or said >= name_words(name)),
                default=0,
            )
            ** 0.1
            for obj in match.objects
        ]
        likeness = np.maximum(spelled, match.likeness[:, last - min(count, 1) : last].max(1, initial=0))
        roles = match.roles[last - max(count, 1) : last].max(0)
        mentions.append(Mention(phrase, words[end : phrase.start].split(), likeness, roles))
        end = phrase.end
    return mentions


def assign(mentions: list[Mention], match: "Match", parts: Sequence[tuple[Role, int]]) -> None:
    """Give each part, a role and an index among the match's objects, the free phrase that names it.

    A target or a destination that none names, as in "the telly", takes the phrase that the network gives that role.
    """
    unnamed = []
    for role, index in parts:
        order, column = mentions[::-1] if role == "destination" else mentions, _ROLES.index(role)
        naming = [said for said in order if not said.role and said.likeness[index] >= LIKE_A_NAME]
        if naming:
            best = max(naming, key=lambda said: said.likeness[index] + said.roles[column] / 2 - said.is_negated / 2)
            best.role, best.obj = role, match.objects[index]
        elif role != "anchor":
            unnamed.append((role, index, order, column))
    for role, index, order, column in unnamed:
        likeliest = max(order, key=lambda said: said.roles[column], default=None)
        if likeliest and not likeliest.role:
            likeliest.role, likeliest.obj = role, match.objects[index]


def reasons_of(mentions: list[Mention], words: str, targets: Sequence[SceneObject]) -> list[Reason]:
    """A target that no phrase names is put down to the whole sentence."""
    said = next((mention.phrase.text for mention in mentions if mention.role == "target"), words)
    return [Reason(said, "target", obj) for obj in targets] + [
        Reason(mention.phrase.text, mention.role, mention.obj)
        for mention in mentions
        if mention.obj and mention.role and mention.role != "target"
    ]
