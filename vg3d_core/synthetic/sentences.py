"""Sentences about a layout, generated with their exact answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from vg3d_core.synthetic import wording
from vg3d_core.synthetic.relations import Relations, Verdict
from vg3d_core.synthetic.tabletops import COLORS

Item = TypeVar("Item")

_NEVER_DESCRIBED = {"wall", "floor", "ceiling", "object"}
_RELATION_WEIGHTS = {
    **dict.fromkeys(["left_of", "right_of", "behind", "in_front_of", "near", "between"], 4.0),
    **dict.fromkeys(["on", "supporting", "above", "below", "leftmost", "rightmost", "middle"], 2.5),
    "color": 2.5,
    "any": 0.7,
}


@dataclass
class Description:
    """A sentence and its answer, as object indices. No target means that nothing fits; several, that all do."""

    text: str
    target_name: str
    targets: list[int]
    anchors: list[int] = field(default_factory=list)
    destinations: list[int] = field(default_factory=list)


def _pick(random: np.random.Generator, options: Sequence[Item]) -> Item:
    return options[int(random.integers(len(options)))]


class SentenceGenerator:
    """Describes the objects of one layout. `color_names` lets sentences use colours."""

    def __init__(
        self,
        labels: Sequence[str],
        relations: Relations,
        random: np.random.Generator,
        color_names: Sequence[str] | None = None,
    ) -> None:
        self.labels, self.relations, self.random = np.array(labels), relations, random
        self.color_names = None if color_names is None else np.array(color_names)
        self.described = [index for index, label in enumerate(labels) if label not in _NEVER_DESCRIBED]
        self.unique = [index for index in self.described if len(self._kind(labels[index])) == 1]

    def request(self, absent_names: Sequence[str]) -> Description | None:
        """A request in a random style, now and then for something that is not there. None if the draw fails."""
        random = self.random
        draw = random.random()
        if draw < 0.003:
            return Description(_pick(random, wording.SMALL_TALK), "", [])
        description = self._absent(_pick(random, absent_names)) if draw < 0.025 else self._describe()
        if description is None:
            return None
        place = self._describe(simple=random.random() < 0.5) if random.random() < 0.3 else None
        if place and place.target_name != description.target_name:
            text = _pick(random, wording.PLACINGS).format(description.text, place.text)
            description = replace(description, destinations=place.targets)
        else:
            text = _pick(random, wording.REQUESTS).format(description.text)
        if random.random() < 0.15:
            text = _pick(random, wording.COURTESIES).format(text)
        return replace(description, text=text)

    def _kind(self, name: str) -> np.ndarray:
        """Every object that `name` may mean: "chair" takes in "office chair"."""
        return np.flatnonzero([label == name or label.endswith(f" {name}") for label in self.labels])

    def _say(self, name: str) -> str:
        synonym = _pick(self.random, wording.SYNONYMS.get(name, [name]))
        return synonym if self.random.random() < 0.25 and not len(self._kind(synonym)) else name

    def _absent(self, name: str) -> Description | None:
        spoken = " ".join(" ".join([label, *wording.SYNONYMS.get(label, [])]) for label in self.labels)
        if not self.unique or any(word.rstrip("s") in spoken for word in name.split()):
            return None
        phrase = _pick(
            self.random, wording.PHRASES[_pick(self.random, ["any", "any", "color", "near", "on", "left_of"])]
        )
        anchor = self.labels[_pick(self.random, self.unique)]
        return Description(phrase.format(t=name, a=anchor, color=_pick(self.random, list(COLORS))), name, [])

    def _describe(self, simple: bool = False) -> Description | None:
        random = self.random
        if not self.described:
            return None
        example = _pick(random, self.unique if simple and self.unique else self.described)
        name = str(self.labels[example])
        kind, spoken = self._kind(name), self._say(name)
        anchors = [index for index in self.unique if index not in kind]
        distances = np.linalg.norm(self.relations.centers[anchors] - self.relations.centers[example], axis=1)
        anchors = [anchors[i] for i in np.argsort(distances * random.lognormal(0, 0.8, len(anchors)))]
        color = ""
        if self.color_names is not None:
            color = self.color_names[example] if random.random() < 0.75 else _pick(random, list(COLORS))
            if random.random() < 0.15 and color in self.color_names[kind]:
                kind, spoken, color = kind[self.color_names[kind] == color], f"{color} {spoken}", ""

        anchors = anchors[: 0 if simple else _pick(random, [0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2])]
        verdicts = self._judge(kind, anchors, color)
        weights = np.array([self._weight(relation, *verdict) for relation, verdict in verdicts.items()])
        if random.random() >= weights.sum() and not simple:
            return None
        relation = list(verdicts)[random.choice(len(weights), p=weights / weights.sum())]
        slots = dict(zip("ab", (self._say(str(self.labels[anchor])) for anchor in anchors), strict=False))
        text = _pick(random, wording.PHRASES[relation]).format(t=spoken, color=color, **slots)
        return Description(text, name, kind[verdicts[relation][0]].tolist(), anchors)

    def _judge(self, kind: np.ndarray, anchors: list[int], color: str) -> dict[str, Verdict]:
        if len(anchors) == 2:
            return self.relations.between(kind, *anchors)
        if anchors:
            return self.relations.to_anchor(kind, anchors[0])
        verdicts = self.relations.alone(kind)
        if color and self.color_names is not None:
            verdicts["color"] = (self.color_names[kind] == color, self.color_names[kind] != color)
        return verdicts

    @staticmethod
    def _weight(relation: str, fits: np.ndarray, fails: np.ndarray) -> float:
        """Never a relation with a borderline object; mostly one that singles one object out of several."""
        if not (fits | fails).all():
            return 0.0
        weight = _RELATION_WEIGHTS.get(relation, 1.0)
        if relation == "any":
            return weight * (2.0 if len(fits) > 1 else 0.6)
        if not fits.any():
            return weight * (0.25 if relation == "color" else 0.002)
        return weight * (0.06 if fits.sum() > 1 else 1.0 if len(fits) > 1 else 0.07)
