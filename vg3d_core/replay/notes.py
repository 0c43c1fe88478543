"""What the user should know about a run, each kind of thing said once."""

import re
from collections import Counter

_MOST = 20


class Notes:
    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def add(self, note: str) -> None:
        """Notes that differ only in their numbers are of one kind."""
        kind = re.sub(r"\d+", "0", note)
        if kind in self._first or len(self._first) < _MOST:
            self._first.setdefault(kind, note)
            self._counts[kind] += 1

    def lines(self) -> list[str]:
        return [
            note if self._counts[kind] == 1 else f"{note} ({self._counts[kind]:,} times)"
            for kind, note in self._first.items()
        ]
