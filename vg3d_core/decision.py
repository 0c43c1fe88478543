"""Turn the network's probabilities into an answer that says whether it is safe to act."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Answer, Failure, Pending
from vg3d_core.dialog import checks
from vg3d_core.dialog.colors import CONTRADICTS, DULL, FITS, color_name
from vg3d_core.dialog.lineup import Lineup
from vg3d_core.dialog.mentions import reasons_of
from vg3d_core.dialog.questions import question_about
from vg3d_core.dialog.reading import FOUND_AMONG_PERCEIVED, SURE_OF_A_FIT, UNFIT, Reading
from vg3d_core.language.phrases import COLORS
from vg3d_core.language.prohibition import only_forbids
from vg3d_core.scene import Scene, SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

FOUND_PROBABILITY = 0.71
FOUND_WITHOUT_ANCHOR = 0.85

_RIVAL_SHARE = 0.15
_LISTED_PROBABILITY = 0.005
_ALWAYS_LISTED = 5
_STRAY = "The sentence names no object, and replies to no question."


def decide(match: "Match", words: str, scene: Scene, viewer: np.ndarray | None) -> Answer:
    """The answer to a request. `viewer` (3,) is from where a question's "left" and "right" are judged."""
    if not match.objects:
        return Answer("not_found", None, [], [], None, "The scene has no objects.", failure="kind")
    reading = Reading(match, words)
    if only_forbids(words):
        return _not_found(reading, "request", "The sentence forbids something, and asks for nothing.")
    if match.request < 0.5 or checks.is_stray_word(reading.mentions, words):
        return _not_found(reading, "request", "The sentence asks for no object.")
    if match.left_out:
        message = (
            f"Not sure: the sentence may be about {len(match.objects) + match.left_out:,} objects, "
            f"and only {len(match.objects)} can be compared. Use a smaller part of the scene."
        )
        return Answer("ambiguous", match.objects[reading.best], _candidates(reading), [], None, message)
    if failure := _failure(reading):
        return _not_found(reading, *failure)

    twins = [] if reading.is_several else reading.twins()
    least = UNFIT if reading.is_several else _RIVAL_SHARE * reading.chances[reading.best]
    rivals = [i for i in reading.order if i == reading.best or i in twins or reading.chances[i] >= least]
    wanted = rivals if reading.is_several else [reading.best]
    doubt = _doubt(reading, wanted)
    if doubt or twins or reading.chances[wanted].min() < _needed(reading):
        return _ambiguous(reading, [match.objects[index] for index in rivals], doubt, scene, viewer)
    targets = [match.objects[index] for index in wanted]
    return replace(_described(reading, f"Found {mention(*targets)}.", targets), status="found", targets=targets)


def mention(*objects: SceneObject) -> str:
    if len(objects) == 1:
        return f"the {objects[0].label} (object {objects[0].id})"
    return f"{len(objects)} objects: " + ", ".join(f"{obj.label} {obj.id}" for obj in objects)


def destination_note(destination: SceneObject | None, is_sent: bool) -> str:
    if destination is not None:
        return f" It goes to {mention(destination)}."
    return " The destination is unclear." * is_sent


def _failure(reading: Reading) -> tuple[Failure, str] | None:
    """Which part of the sentence nothing fits, if any."""
    named, is_none = reading.named, reading.is_none
    if is_none and checks.is_stray_reply(reading.mentions, reading.words):
        return "request", _STRAY
    if is_none and reading.match.kind.max() < 0.5 and not (named and named.likeness[reading.best] > 0.8):
        is_unknown = named and not named.names_something and named.before[-1:] != ["to"]
        return "kind", f"The scene has no {(named and is_unknown and named.phrase.noun) or 'such object'}."
    kin = reading.kin()
    if reading.misfits[kin].min() > (FITS if is_none else CONTRADICTS):
        seen = " or ".join(dict.fromkeys(name for index in kin if (name := color_name(reading.objects[index]))))
        return "color", f"The scene has no {reading.colors[0]} {reading.noun}, only {seen}."
    if reading.absent_anchors and (is_none or not reading.has_other_anchor()):
        return "anchor", f"The scene has no {reading.absent_anchors[0]} to find the {reading.noun} by."
    if is_none and reading.is_bare and reading.colors:
        return "color", f"No {reading.noun} in the scene looks {reading.colors[0]}."
    if is_none:
        return "description", f"Nothing that could be the {reading.noun} fits the rest of the description."
    return None


def _needed(reading: Reading) -> float:
    """The least probability at which to act."""
    if reading.unused:
        return FOUND_WITHOUT_ANCHOR
    return FOUND_AMONG_PERCEIVED if reading.objects[reading.best].score < 1 else FOUND_PROBABILITY


def _doubt(reading: Reading, wanted: list[int]) -> str:
    """Why it is not safe to act even on a likely object; empty if it is."""
    if reading.absent_anchors:
        return f"The scene has no {reading.absent_anchors[0]}."
    for count in checks.counts_asked(reading.mentions, reading.words, reading.is_several):
        if count != len(wanted):
            return f"The sentence asks for {count}, and {len(wanted)} may fit."
    if checks.corrects_itself(reading.mentions):
        return "The sentence corrects itself."
    if checks.is_stray_reply(reading.mentions, reading.words):
        return _STRAY
    if reading.is_bare and reading.named and any(reading.is_misnamed(reading.named, index) for index in wanted):
        return f"It may be no {reading.noun}."
    tolerance = DULL if reading.match.target.sum() > SURE_OF_A_FIT and not reading.is_bare else FITS
    return f"It does not look {reading.colors[0]}." if reading.misfits[wanted].max() > tolerance else ""


def _ambiguous(
    reading: Reading, rivals: list[SceneObject], doubt: str, scene: Scene, viewer: np.ndarray | None
) -> Answer:
    stance = checks.stance_in(reading.mentions)
    viewer = None if stance else viewer
    question, options = question_about(Lineup(rivals, scene, viewer), may_be_all=reading.is_several)
    answer = _described(reading, f"Not sure. {doubt}".strip(), rivals[:1])
    pending = Pending(rivals, reading.noun, viewer, stance, answer.destination, reading.is_sent)
    return replace(answer, message=f"{answer.message} {question}", question=question, options=options, pending=pending)


def _not_found(reading: Reading, failure: Failure, message: str) -> Answer:
    destination = None if failure == "request" or reading.place is None else reading.objects[reading.place]
    return Answer("not_found", None, _candidates(reading), [], destination, message, failure=failure)


def _described(reading: Reading, message: str, targets: list[SceneObject]) -> Answer:
    """An ambiguous answer with all that the sentence says of `targets`."""
    destination = None if reading.place is None else reading.objects[reading.place]
    if reading.absent_places:
        message += f" The scene has no {reading.absent_places[0]}, so there is no destination."
    else:
        message += destination_note(destination, reading.is_sent)
    if reading.unused:
        message += f" The scene has nothing named {reading.unused[0]}."
    if targets[0].color is None and COLORS.intersection(reading.words.split()):
        message += " The scene has no colours, so colour words could not be used."
    anchors = [reading.objects[index] for index in reading.anchors if reading.objects[index] not in targets]
    reasons = reasons_of(reading.mentions, reading.words, targets)
    reasons = [reason for reason in reasons if destination or reason.role != "destination"]
    return Answer("ambiguous", targets[0], _candidates(reading), anchors, destination, message, reasons=reasons)


def _candidates(reading: Reading) -> list[tuple[SceneObject, float]]:
    return [
        (reading.objects[index], float(reading.chances[index]))
        for rank, index in enumerate(reading.order)
        if rank < _ALWAYS_LISTED or reading.chances[index] >= _LISTED_PROBABILITY
    ]
