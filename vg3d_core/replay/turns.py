"""A node's worker thread, in bag time."""

from collections.abc import Callable
from typing import Generic, TypeVar

from vg3d_core.errors import InputError
from vg3d_core.transforms import MissingTransform

Item = TypeVar("Item")


class Turns(Generic[Item]):
    """Works on one item at a time while only the newest waits. Work takes no time, but waiting for a transform does.

    Args:
        work: raises MissingTransform to be tried again, or another InputError to drop the item.
        on_drop: told why an item was dropped.
        timeout_sec: how long an item may wait for its transform.
        period_sec: the least time from one turn to the next, on average.

    Attributes:
        obstacle: what the present item waits for, or None.
    """

    def __init__(
        self, work: Callable[[Item], None], on_drop: Callable[[str], None], timeout_sec: float, period_sec: float = 0
    ) -> None:
        self.obstacle: str | None = None
        self._work, self._on_drop = work, on_drop
        self._timeout_ns, self._period_ns = round(timeout_sec * 1e9), round(period_sec * 1e9)
        self._waiting: tuple[Item, int] | None = None  # and its arrival
        self._present: tuple[Item, int] | None = None  # and the start of its turn
        self._free_ns = self._next_turn_ns = 0

    def submit(self, item: Item, now_ns: int) -> None:
        self.advance(now_ns)
        self._waiting = item, now_ns
        self.advance(now_ns)

    def advance(self, now_ns: int) -> None:
        """Let time pass in which nothing arrives."""
        while True:
            if self._present is not None:
                deadline_ns = self._present[1] + self._timeout_ns
                if now_ns <= deadline_ns:
                    return
                self._on_drop(str(self.obstacle))
                self._end_turn(deadline_ns)
            if self._waiting is None or now_ns < self._free_ns:
                return
            (item, arrival_ns), self._waiting = self._waiting, None
            start_ns = max(arrival_ns, self._free_ns)
            self._present, self._next_turn_ns = (item, start_ns), max(self._next_turn_ns + self._period_ns, start_ns)
            self._attempt(start_ns)

    def retry(self, now_ns: int) -> None:
        """Transforms have arrived."""
        self._attempt(now_ns)
        self.advance(now_ns)

    def _attempt(self, now_ns: int) -> None:
        if self._present is None:
            return
        try:
            self._work(self._present[0])
        except MissingTransform as error:
            self.obstacle = str(error)
            return
        except InputError as error:
            self._on_drop(str(error))
        self._end_turn(now_ns)

    def _end_turn(self, now_ns: int) -> None:
        self._present, self.obstacle, self._free_ns = None, None, max(now_ns, self._next_turn_ns)
