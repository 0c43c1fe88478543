"""A table of results."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Report:
    """`rows` maps each row's name to its values by column. None stands for a share of nothing."""

    title: str
    rows: dict[str, dict[str, float | None]]


def percent(hits: Sequence[bool]) -> float | None:
    return round(100 * sum(map(bool, hits)) / len(hits), 1) if len(hits) else None
