"""Turn the network's probabilities into an answer that says whether it is safe to act."""

import re
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Answer, Status
from vg3d_core.language.prohibition import only_forbids
from vg3d_core.scene import SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

FOUND_PROBABILITY = 0.75

_DOUBT_EXPONENT = 0.25  # fits the probabilities to the accuracy from raw points, on the dev rooms
_LISTED_PROBABILITY = 0.005
_ALWAYS_LISTED = 5
_COLOR_WORDS = re.compile(r"\b(red|green|blue|yellow|orange|purple|pink|brown|black|white|gr[ae]y|beige|tan)\b")


def decide(match: "Match", words: str) -> Answer:
    trust = np.array([_trust(obj) for obj in match.objects])
    is_target, is_destination = match.target * trust, match.destination * trust
    candidates = [
        (match.objects[index], float(is_target[index]))
        for rank, index in enumerate(np.argsort(-is_target, kind="stable"))
        if rank < _ALWAYS_LISTED or is_target[index] >= _LISTED_PROBABILITY
    ]
    if only_forbids(words):
        return Answer("not_found", None, candidates, [], None, "The sentence forbids something, and asks for nothing.")
    if match.left_out:
        reason = (
            f"Not sure: the sentence may be about {len(match.objects) + match.left_out:,} objects, "
            f"and only {len(match.objects)} can be compared. Use a smaller part of the scene."
        )
        return Answer("ambiguous", candidates[0][0], candidates, [], None, reason)
    if match.target.sum() < 0.5:
        reason = "Nothing in the scene fits the description." if match.objects else "The scene has no objects."
        return Answer("not_found", None, candidates, [], None, reason)

    target, probability = candidates[0]
    status: Status = "found" if probability >= FOUND_PROBABILITY else "ambiguous"
    if status == "found":
        message = f"Found {_mention(target)}."
    else:
        rivals = [obj for obj, chance in candidates if chance >= 0.15 * probability]
        listed = " or ".join(map(_mention, rivals[:3])) + (f" or {len(rivals) - 3} more" if len(rivals) > 3 else "")
        message = f"Not sure: it may be {listed}."

    destination = None
    if match.destination.sum() > 0.5:
        place = match.objects[int(is_destination.argmax())]
        if is_destination.max() >= FOUND_PROBABILITY and place is not target:
            destination = place
            message += f" It goes to {_mention(place)}."
        else:
            message += " The destination is unclear."
    if target.color is None and _COLOR_WORDS.search(words):
        message += " The scene has no colours, so colour words could not be used."

    leaned_on = [match.objects[index] for index in np.argsort(-match.anchor) if match.anchor[index] > 0.5]
    anchors = [obj for obj in leaned_on if obj is not target and obj is not destination]
    return Answer(status, target, candidates, anchors, destination, message, [target] if status == "found" else [])


def _trust(obj: SceneObject) -> float:
    """From 0 to 1. The network chooses among the objects given; this allows for their being fragments or misnamed."""
    return (obj.score * max(obj.names.values(), default=0)) ** _DOUBT_EXPONENT


def _mention(obj: SceneObject) -> str:
    return f"the {obj.label} (object {obj.id})"
