"""The parameters of the nodes and of bag replay: described and validated fields of frozen dataclasses."""

import math
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any

from vg3d_core.errors import InputError

RELIABILITIES = ("auto", "reliable", "best_effort")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def parameter(
    default: bool | float | str | tuple,
    description: str,
    minimum: float = 0,
    maximum: float = math.inf,
    choices: Sequence[str] = (),
) -> Any:
    """A parameter of its default's type. A tuple is a list; the rules then hold for each item.

    ROS cannot read an empty list, so `("",)` stands for no strings, and empty strings are dropped from a list.
    """
    rules = {"description": description, "minimum": minimum, "maximum": maximum, "choices": choices}
    return field(default=default, metadata=rules)


@dataclass(frozen=True)
class Parameters:
    """Subclass it. config/vg3d.yaml lists each subclass's fields at their defaults."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            is_list = isinstance(spec.default, tuple)
            items = value if is_list else [value]
            if not isinstance(items, Sequence) or isinstance(items, str) or not all(_fits(spec, v) for v in items):
                raise InputError(f"The parameter {spec.name} must be {rule_of(spec)}, not {value!r}.")
            items = tuple(map(_kind(spec), items))
            object.__setattr__(self, spec.name, tuple(item for item in items if item != "") if is_list else items[0])


def _kind(spec: Field) -> type:
    return type(spec.default[0] if isinstance(spec.default, tuple) else spec.default)


def _fits(spec: Field, value: Any) -> bool:
    kind, rules = _kind(spec), spec.metadata
    if kind in (int, float):
        return type(value) in (int, kind) and math.isfinite(value) and rules["minimum"] <= value <= rules["maximum"]
    return type(value) is kind and (not rules["choices"] or value in rules["choices"])


def rule_of(spec: Field) -> str:
    kind, rules = _kind(spec), spec.metadata
    rule = f"one of {', '.join(rules['choices'])}" if rules["choices"] else _KINDS[kind]
    if kind in (int, float) and rules["maximum"] < math.inf:
        rule += f" from {rules['minimum']:g} to {rules['maximum']:g}"
    elif kind in (int, float) and rules["minimum"] > -math.inf:
        rule += f" of {rules['minimum']:g} or more"
    return f"a list, each item {rule}" if isinstance(spec.default, tuple) else rule
