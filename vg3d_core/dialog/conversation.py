"""Keep the questions that a robot has asked, so that each reply reaches its own question and no other."""

import random
from collections.abc import Callable

from vg3d_core.answer import Answer
from vg3d_core.errors import InputError

QUESTION_LIFETIME_SEC = 60.0
_MAX_OPEN = 256


class Questions:
    """The answers that await a reply, by id. `clock` gives seconds; a question from its future has expired too."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._open: dict[int, tuple[Answer, float]] = {}
        self._last_id = random.randrange(2**31)  # so that an id from before a restart means nothing
        self._spoken_id = 0

    @property
    def spoken(self) -> int:
        """For sentences that carry no id, as on a topic: the id of the last answer, if it was to one of them."""
        return self._spoken_id if self._is_open(self._spoken_id) else 0

    def open(self, answer: Answer | None, is_spoken: bool = False) -> int:
        """Call with every answer, and None for a refusal. Returns its id if it can be replied to, otherwise 0."""
        self._spoken_id = 0
        if answer is None or answer.pending is None:
            return 0
        if len(self._open) >= _MAX_OPEN:
            del self._open[next(iter(self._open))]
        self._last_id += 1
        self._open[self._last_id] = answer, self._clock()
        self._spoken_id = self._last_id if is_spoken else 0
        return self._last_id

    def get(self, question_id: int) -> Answer | None:
        """The `previous` answer for a sentence that replies to `question_id`; None for 0."""
        if question_id and not self._is_open(question_id):
            raise InputError(f"Question {question_id} is unknown or has expired. Repeat the whole request.")
        return self._open[question_id][0] if question_id else None

    def clear(self) -> None:
        self._open.clear()

    def _is_open(self, question_id: int) -> bool:
        return question_id in self._open and 0 <= self._clock() - self._open[question_id][1] <= QUESTION_LIFETIME_SEC
