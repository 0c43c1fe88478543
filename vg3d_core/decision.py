"""Turn the network's probabilities into an answer that says whether it is safe to act."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Answer, Failure, Pending, Role
from vg3d_core.dialog import checks
from vg3d_core.dialog.colors import CONTRADICTS, DULL, FITS, color_name
from vg3d_core.dialog.lineup import Lineup
from vg3d_core.dialog.mentions import assign, is_name_of, mentions_in, name_words, reasons_of
from vg3d_core.dialog.pooling import leaders_of
from vg3d_core.dialog.questions import question_about
from vg3d_core.language import reply
from vg3d_core.language.phrases import COLORS
from vg3d_core.language.prohibition import only_forbids
from vg3d_core.scene import Scene, SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

FOUND_PROBABILITY = 0.75
DESTINATION_PROBABILITY = 0.6

_DOUBT_EXPONENT = 0.25  # fits the probabilities to the accuracy from raw points, on the dev rooms
_RIVAL_SHARE = 0.15
_UNFIT = 0.3
_SURE_OF_A_FIT = 0.9
_CLEARLY_FITS = 8.0
_AS_TRUSTED = 0.9
_LISTED_PROBABILITY = 0.005
_ALWAYS_LISTED = 5


def decide(match: "Match", words: str, scene: Scene, viewer: np.ndarray | None) -> Answer:
    """The answer to a request. `viewer` (3,) is from where a question's "left" and "right" are judged."""
    if not match.objects:
        return Answer("not_found", None, [], [], None, "The scene has no objects.", failure="kind")
    return _Decision(match, words, scene, viewer).answer()


def mention(*objects: SceneObject) -> str:
    if len(objects) == 1:
        return f"the {objects[0].label} (object {objects[0].id})"
    return f"{len(objects)} objects: " + ", ".join(f"{obj.label} {obj.id}" for obj in objects)


def destination_note(destination: SceneObject | None, is_sent: bool) -> str:
    if destination is not None:
        return f" It goes to {mention(destination)}."
    return " The destination is unclear." * is_sent


class _Decision:
    """Objects go by their index in the match. Of the boxes of one thing, only its leader counts."""

    def __init__(self, match: "Match", words: str, scene: Scene, viewer: np.ndarray | None) -> None:
        self._match, self._words, self._scene, self._viewer = match, words, scene, viewer
        self._objects, self._is_several = match.objects, match.several > 0.5
        self._trust = np.array([_trust(obj) for obj in match.objects])
        is_wanted = match.fits if self._is_several else match.target
        self._leaders = leaders_of(match.objects, (is_wanted + match.destination + 0.1 * match.anchor) * self._trust)
        self._is_leader = self._leaders == np.arange(len(self._leaders))
        self._fits = self._pooled(match.fits, np.maximum)
        self._chances = (self._fits if self._is_several else self._pooled(match.target, np.add)) * self._trust
        self._order = self._ranking()
        self._best = self._order[0]

        self._place = self._choose_place()
        leaned_on = self._pooled(match.anchor, np.maximum)
        self._anchors = [
            int(index)
            for index in np.argsort(-leaned_on)
            if leaned_on[index] > 0.5 and index not in (self._best, self._place)
        ]
        parts: list[tuple[Role, int]] = [("target", self._best)]
        parts += [("destination", self._place)] if self._place is not None else []
        self._mentions = mentions_in(words, match)
        assign(self._mentions, match, [*parts, *(("anchor", index) for index in self._anchors)])
        self._named = next((said for said in self._mentions if said.role == "target"), None)
        self._noun = (self._named and self._named.phrase.noun) or self._objects[self._best].label
        self._colors = checks.colors_asked(self._mentions, words)

        self._is_bare = checks.is_bare(self._mentions, words)
        self._is_none = bool(match.target.sum() < 0.5)
        self._correct_by_name()

        self._is_sent, self._absent_anchors, self._absent_places = bool(match.destination.sum() > 0.5), [], []
        for absent in checks.absent_things(self._mentions, match.objects):
            is_place = checks.is_about_destination(absent, self._mentions, words)
            (self._absent_places if is_place else self._absent_anchors).append(absent.phrase.noun)
        if self._absent_places:
            self._place, self._is_sent = None, True

    def answer(self) -> Answer:
        if only_forbids(self._words):
            return self._not_found("request", "The sentence forbids something, and asks for nothing.")
        if self._match.request < 0.5 or self._is_stray_word():
            return self._not_found("request", "The sentence asks for no object.")
        if self._match.left_out:
            message = (
                f"Not sure: the sentence may be about {len(self._objects) + self._match.left_out:,} objects, "
                f"and only {len(self._objects)} can be compared. Use a smaller part of the scene."
            )
            return Answer("ambiguous", self._objects[self._best], self._candidates(), [], None, message)
        if failure := self._failure():
            return self._not_found(*failure)

        twins = self._twins()
        least = _UNFIT if self._is_several else _RIVAL_SHARE * self._chances[self._best]
        rivals = [i for i in self._order if i == self._best or i in twins or self._chances[i] >= least]
        doubt = "" if twins and not self._is_several else self._doubt(rivals)
        if doubt is not None:
            return self._ambiguous(rivals, doubt)
        targets = [self._objects[index] for index in (rivals if self._is_several else [self._best])]
        return replace(self._described(f"Found {mention(*targets)}.", targets), status="found", targets=targets)

    def _correct_by_name(self) -> None:
        """Where the sentence uses the objects' own name, overrule the network on what a rule can tell exactly."""
        said = self._named and self._named.phrase.noun
        is_called = np.array([bool(said) and is_name_of(said or "", obj) for obj in self._objects])
        if not is_called[self._best]:
            return
        if self._is_several:
            self._chances = self._chances * is_called
        if self._is_bare:
            misfits = np.array([checks.color_misfit(obj, self._colors) for obj in self._objects])
            is_plain_fit = is_called & (misfits <= _CLEARLY_FITS)
            if self._is_several:
                self._chances = np.where(is_plain_fit, np.maximum(self._chances, self._trust), self._chances)
            if self._is_none and is_plain_fit[self._best] and self._match.target.sum() > 0:
                self._is_none = False
                if not self._is_several:
                    self._chances = self._chances / self._match.target.sum()
        self._order = [self._best, *(index for index in self._ranking() if index != self._best)]

    def _failure(self) -> tuple[Failure, str] | None:
        """Which part of the sentence nothing fits, if any."""
        is_none = self._is_none
        has_kind = self._match.kind.max() >= 0.5 or bool(self._named and self._named.likeness[self._best] > 0.8)
        if is_none and self._is_stray_reply():
            return "request", "The sentence names no object, and replies to no question."
        if is_none and not has_kind:
            first = self._named or next((said for said in self._mentions if not said.names_something), None)
            what = first.phrase.noun if first and not first.names_something and "to" not in first.before[-1:] else ""
            return "kind", f"The scene has no {what or 'such object'}."
        kin = [obj for index, obj in enumerate(self._objects) if self._is_kin(index)]
        if self._colors and min(checks.color_misfit(obj, self._colors) for obj in kin) > (
            FITS if is_none else CONTRADICTS
        ):
            seen = " or ".join(dict.fromkeys(name for obj in kin if (name := color_name(obj))))
            return "color", f"The scene has no {self._colors[0]} {self._noun}, only {seen}."
        has_other_anchor = any(
            said.names_something and said.role != "destination" for said in self._mentions if said is not self._named
        )
        if self._absent_anchors and (is_none or not has_other_anchor):
            return "anchor", f"The scene has no {self._absent_anchors[0]} to find the {self._noun} by."
        if is_none:
            return "description", f"No {self._noun} fits the rest of the description."
        return None

    def _twins(self) -> list[int]:
        """The other objects that a bare name, as in "the chair", fits just as well, whatever the network prefers."""
        best = self._objects[self._best]
        if not self._is_bare or not name_words(self._noun) <= name_words(best.label):
            return []
        return [
            index
            for index in self._order[1:]
            if self._objects[index].label == best.label
            and self._trust[index] >= _AS_TRUSTED * self._trust[self._best]
            and checks.color_misfit(self._objects[index], self._colors) <= checks.color_misfit(best, self._colors) + 1
        ]

    def _doubt(self, rivals: list[int]) -> str | None:
        """None if it is safe to act. Otherwise a sentence on why not, which is empty if a question says it all."""
        wanted = rivals if self._is_several else [self._best]
        if self._absent_anchors:
            return f" The scene has no {self._absent_anchors[0]}."
        if self._is_several and "both" in self._words.split() and len(wanted) != 2:
            return f" The sentence asks for two, and {len(wanted)} may fit."
        if self._is_stray_reply():
            return " The sentence names no object, and replies to no question."
        tolerance = DULL if self._match.target.sum() > _SURE_OF_A_FIT and not self._is_bare else FITS
        if any(checks.color_misfit(self._objects[index], self._colors) > tolerance for index in wanted):
            return f" It does not look {self._colors[0]}."
        return "" if min(self._chances[index] for index in wanted) < FOUND_PROBABILITY else None

    def _ambiguous(self, rivals: list[int], doubt: str) -> Answer:
        objects = [self._objects[index] for index in rivals]
        faced = next((said for said in self._mentions if {"facing", "face", "looking"} & set(said.before[-3:])), None)
        stance = f"facing the {faced.phrase.text}" if faced and "for" not in faced.before else ""
        viewer = None if stance else self._viewer
        question, options = question_about(Lineup(objects, self._scene, viewer))
        answer = self._described(f"Not sure.{doubt}", objects[:1])
        pending = Pending(objects, self._noun, viewer, stance, answer.destination, self._is_sent)
        return replace(
            answer, message=f"{answer.message} {question}", question=question, options=options, pending=pending
        )

    def _not_found(self, failure: Failure, message: str) -> Answer:
        destination = None if failure == "request" or self._place is None else self._objects[self._place]
        return Answer("not_found", None, self._candidates(), [], destination, message, failure=failure)

    def _described(self, message: str, targets: list[SceneObject]) -> Answer:
        """An ambiguous answer with all that the sentence says of `targets`."""
        destination = None if self._place is None else self._objects[self._place]
        if self._absent_places:
            message += f" The scene has no {self._absent_places[0]}, so there is no destination."
        else:
            message += destination_note(destination, self._is_sent)
        if targets[0].color is None and COLORS.intersection(self._words.split()):
            message += " The scene has no colours, so colour words could not be used."
        anchors = [self._objects[index] for index in self._anchors if self._objects[index] not in targets]
        reasons = [
            reason
            for reason in reasons_of(self._mentions, self._words, targets)
            if reason.role != "destination" or destination
        ]
        return Answer("ambiguous", targets[0], self._candidates(), anchors, destination, message, reasons=reasons)

    def _ranking(self) -> list[int]:
        return [int(index) for index in np.argsort(-self._chances, kind="stable") if self._is_leader[index]]

    def _candidates(self) -> list[tuple[SceneObject, float]]:
        return [
            (self._objects[index], float(self._chances[index]))
            for rank, index in enumerate(self._order)
            if rank < _ALWAYS_LISTED or self._chances[index] >= _LISTED_PROBABILITY
        ]

    def _choose_place(self) -> int | None:
        chances = self._pooled(self._match.destination, np.add) * self._trust
        place = int(chances.argmax())
        is_target = place == self._best or (self._is_several and self._chances[place] >= _UNFIT)
        return place if chances[place] >= DESTINATION_PROBABILITY and not is_target else None

    def _pooled(self, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
        pooled = np.zeros(len(values))
        combine.at(pooled, self._leaders, values)
        return pooled

    def _is_kin(self, index: int) -> bool:
        return self._match.kind[index] >= 0.5 or self._objects[index].label == self._objects[self._best].label

    def _is_stray_word(self) -> bool:
        """Such as "yes" or "neither", with no question to answer."""
        terms = set(reply.terms_of(self._words))
        return not self._mentions and terms <= reply.YES | reply.NO | reply.NEITHER | reply.EVERY | reply.ANY

    def _is_stray_reply(self) -> bool:
        """Such as "the left one": it may answer a question about some other kind of thing."""
        if not self._mentions:
            return reply.REPLY_WORDS.issuperset(reply.terms_of(self._words))
        first = self._mentions[0].phrase
        return first.head in ("one", "ones") and not first.noun and (self._named is None or self._named.phrase is first)


def _trust(obj: SceneObject) -> float:
    """From 0 to 1. The network chooses among the objects given; this allows for their being fragments or misnamed."""
    return (obj.score * max(obj.names.values(), default=0)) ** _DOUBT_EXPONENT
