"""Ways to single out objects of a layout, with their exact answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from vg3d_core.synthetic import wording
from vg3d_core.synthetic.relations import Relations, Verdict
from vg3d_core.synthetic.tabletops import COLORS

Item = TypeVar("Item")

_NEVER_DESCRIBED = {"wall", "floor", "ceiling", "object"}
_FILTERS = {"color", "on", "near", "inside", "left_of", "right_of", "behind", "in_front_of", "below", "against"}
_FILTERS |= {"not_color", "not_on", "not_near", "supporting"}
_MAY_FIT_NONE = {
    "color": 0.5,
    **dict.fromkeys(["on", "near", "below", "between", "left_of", "right_of", "behind"], 0.03),
}
_WEIGHTS = {
    **dict.fromkeys(["left_of", "right_of", "behind", "in_front_of", "near", "on", "inside"], 5.0),
    **dict.fromkeys(["supporting", "above", "below", "leftmost", "rightmost", "middle", "corner", "central"], 3.0),
    **dict.fromkeys([f"{rank}_from_{side}" for rank in range(1, 5) for side in ("left", "right")], 4.0),
    **dict.fromkeys(["not_near", "not_on", "not_against", "not_supporting", "closest", "farthest"], 2.0),
    **dict.fromkeys(["taller_than", "shorter_than", "larger_than", "smaller_than", "closer_than", "narrowest"], 0.5),
    "between": 12.0,
    "color": 4.0,
}


@dataclass
class Condition:
    """A relation as `wording` names it. With a `frame`, it is judged by someone who faces, or stands at, the anchor."""

    relation: str
    anchors: list["Reference"] = field(default_factory=list)
    color: str = ""
    frame: list[str] | None = None


@dataclass
class Reference:
    """The `objects` called `name` that meet the conditions, in turn."""

    name: str
    objects: list[int]
    conditions: list[Condition] = field(default_factory=list)

    def anchors(self) -> list[int]:
        return [
            index
            for condition in self.conditions
            for anchor in condition.anchors
            for index in (*anchor.objects, *anchor.anchors())
        ]


def pick(random: np.random.Generator, options: Sequence[Item]) -> Item:
    return options[int(random.random() * len(options))]


class Referrer:
    """Refers to the objects of one layout. `color_names` lets it use colours."""

    def __init__(
        self,
        labels: Sequence[str],
        relations: Relations,
        random: np.random.Generator,
        color_names: Sequence[str] | None = None,
    ) -> None:
        self.labels, self.relations, self.random = list(labels), relations, random
        self.color_names = None if color_names is None else np.array(color_names)
        self.described = [index for index, label in enumerate(labels) if label not in _NEVER_DESCRIBED]
        self.unique = [index for index in self.described if len(self.kind(labels[index])) == 1]

    def kind(self, name: str) -> np.ndarray:
        """Every object that `name` may mean: "chair" takes in "office chair"."""
        return np.flatnonzero([label == name or label.endswith(f" {name}") for label in self.labels])

    def refer(self, example: int, conditions: int, several: bool = False, nested: bool = False) -> Reference | None:
        """Objects of the kind of `example`: mostly one, unless `several`. None if the draw fails.

        A `nested` reference is an anchor. It means exactly one object, and its own anchors need no conditions.
        """
        name = self.labels[example]
        reference = Reference(name, self.kind(name).tolist())
        for step in range(conditions):
            if not self._narrow(reference, several or step < conditions - 1, nested):
                return None
        return None if nested and len(reference.objects) != 1 else reference

    def _narrow(self, reference: Reference, keep_several: bool, nested: bool) -> bool:
        kind = np.array(reference.objects)
        template, verdicts = self._options(kind, self.kind(reference.name), nested)
        verdicts |= {
            f"not_{name}": (fails, fits)
            for name, (fits, fails) in verdicts.items()
            if fits.any() and fails.any() and (f"not_{name}" in wording.CLAUSES or f"not_{name}" in wording.HAVINGS)
        }
        for earlier in reference.conditions:
            verdicts.pop(earlier.relation, None)
        weights = np.array([_weight(name, *verdict, keep_several) for name, verdict in verdicts.items()])
        if 3 * self.random.random() >= weights.sum():
            return False
        template.relation = list(verdicts)[self.random.choice(len(weights), p=weights / weights.sum())]
        reference.objects = kind[verdicts[template.relation][0]].tolist()
        reference.conditions.append(template)
        return True

    def _options(self, kind: np.ndarray, kin: np.ndarray, nested: bool) -> tuple[Condition, dict[str, Verdict]]:
        """A condition that lacks only its relation, and the verdict of each relation that it could have."""
        random, relations, near = self.random, self.relations, pick(self.random, kind.tolist())
        draw = random.random()
        if draw < 0.14 and self.color_names is not None:
            color = str(self.color_names[near]) if random.random() < 0.7 else pick(random, list(COLORS))
            return Condition("", color=color), {
                "color": (self.color_names[kind] == color, self.color_names[kind] != color)
            }
        if draw < 0.36:
            return Condition(""), relations.alone(kind)
        first = self._anchor(near, kin, may_nest=not nested, may_be_any=draw > 0.6)
        if first is None:
            return Condition(""), {}
        if draw < 0.45 and not nested:
            away = random.random() < 0.25
            frame = wording.STANDINGS if away else wording.FACINGS
            return Condition("", [first], frame=frame), relations.facing(kind, first.objects[0], away)
        if draw < 0.55:
            second = self._anchor(near, np.append(kin, first.objects), may_nest=False, may_be_any=False)
            if second is None:
                return Condition(""), {}
            return Condition("", [first, second]), relations.between(kind, first.objects[0], second.objects[0])
        if len(first.objects) > 1 or first.name in _NEVER_DESCRIBED:
            verdicts = relations.to_any(kind, np.array(first.objects))
            allowed = {"wall": ["against"], "floor": ["on"]}.get(first.name, list(verdicts))
            return Condition("", [first]), {name: verdicts[name] for name in allowed}
        verdicts = relations.to_anchor(kind, first.objects[0])
        del verdicts["against"]
        return Condition("", [first]), verdicts

    def _anchor(self, near: int, taken: np.ndarray, may_nest: bool, may_be_any: bool) -> Reference | None:
        """An object, likelier a close one, that is alone of its kind or singled out by a condition of its own."""
        random, relations = self.random, self.relations
        pool = self.unique if random.random() < 0.55 or not (may_nest or may_be_any) else range(len(self.labels))
        others = [i for i in pool if i not in taken and self.labels[i] not in ("ceiling", "object")]
        if not others:
            return None
        apart = np.abs(relations.centers[others] - relations.centers[near]) - relations.sizes[others] / 2
        distances = np.linalg.norm(apart.clip(0), axis=1) + 0.05 * relations.scale
        index = others[int(np.argmin(distances * random.lognormal(0, 0.8, len(others))))]
        name, kind = self.labels[index], self.kind(self.labels[index])
        if np.isin(kind, taken).any():
            return None
        if name in _NEVER_DESCRIBED or (len(kind) > 1 and not (may_nest and random.random() < 0.8)):
            return Reference(name, kind.tolist()) if may_be_any and len(kind) <= 8 else None
        if len(kind) == 1:
            is_colored = self.color_names is not None and random.random() < 0.1
            colors = [Condition("color", color=str(self.color_names[index]))] if is_colored else []  # type: ignore[index]
            return Reference(name, [index], colors)
        attempts = (self.refer(index, 1, nested=True) for _ in range(4))
        return next((found for found in attempts if found and not np.isin(found.anchors(), taken).any()), None)


def _weight(relation: str, fits: np.ndarray, fails: np.ndarray, keep_several: bool) -> float:
    """Never a relation with a borderline object; mostly one that singles one object out of several."""
    count = int(fits.sum())
    if relation == "any" or not (fits | fails).all():
        return 0.0
    weight = _WEIGHTS.get(relation, 1.0)
    if keep_several:
        return weight if relation in _FILTERS and 1 < count < len(fits) else 0.0
    if not count:
        return weight * _MAY_FIT_NONE.get(relation, 0.0) * 0.4
    return weight * (0.04 if count > 1 else 1.0 if len(fits) > 1 else 0.05)
