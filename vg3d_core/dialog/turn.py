"""One turn of a conversation: a sentence is either the reply to a question or a new request."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Answer
from vg3d_core.decision import decide
from vg3d_core.dialog.replies import Exchange
from vg3d_core.errors import InputError
from vg3d_core.scene import Scene

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match


def respond(
    match: Callable[[str], "Match"], scene: Scene, words: str, viewer: np.ndarray | None, previous: Answer | None
) -> Answer:
    """Answer plain `words`. `match` runs the network on plain words; a simple reply does not need it."""
    if previous is not None and not isinstance(previous, Answer):
        raise InputError(f"previous must be the Answer that asked the question, not {type(previous).__name__}.")
    if previous and previous.pending and (answer := Exchange(previous, previous.pending, scene, match).settle(words)):
        return answer
    return decide(match(words), words, scene, viewer)
