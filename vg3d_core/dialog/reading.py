"""What a sentence says of a scene: the network's probabilities, pooled by thing and tied to the sentence's phrases."""

from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Role
from vg3d_core.dialog import checks
from vg3d_core.dialog.colors import COLOR_NAMES, FITS
from vg3d_core.dialog.mentions import LIKE_A_NAME, Mention, assign, is_name_of, mentions_in, name_words, singular
from vg3d_core.dialog.pooling import leaders_of
from vg3d_core.scene import SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

DESTINATION_PROBABILITY = 0.6
FOUND_AMONG_PERCEIVED = 0.75  # the object meant may be one that perception missed
UNFIT = 0.3
SURE_OF_A_FIT = 0.9

_DOUBT_EXPONENT = 0.25  # fits the probabilities to the accuracy from raw points, on the dev rooms
_AS_TRUSTED = 0.9
_KINDRED_NAME = 0.3
_PLAIN_MISFIT = 8.0
_LIKE_MISFIT = 5.0
_PICTURED_WEIGHT = 0.5
_PICTURE_SUFFICES = 0.3
_IN_DOUBT = 0.5
_FAR_LESS_LIKE = 0.05


class Reading:
    """Objects go by their index in the match, which has at least one. Of the boxes of one thing, only one counts.

    Attributes:
        chances: (K,) that each object is the target, or one of the targets if `is_several`.
        order: the objects that count, likeliest first; `best` is the first.
        place: the destination, if it is clear. `is_sent` says whether the sentence names one at all.
        named: the phrase that names the target, if any. `noun` is its noun, or else the best object's label.
        misfits: (K,) how far each object is from `colors`, those that the sentence gives the target.
        is_bare: whether the sentence gives the target only a name and perhaps a colour.
        is_none: whether nothing fits the description.
        absent_anchors, absent_places: what the target's and the destination's descriptions name but the scene lacks.
        unused: anchors that the scene lacks too, but that the choice does not need.
    """

    def __init__(self, match: "Match", words: str) -> None:
        self.match, self.words, self.objects = match, words, match.objects
        self.is_several, self.is_none = match.several > 0.5, bool(match.target.sum() < 0.5)
        self._trust = _trust(match, words)
        is_wanted = match.fits if self.is_several else match.target
        self._leaders = leaders_of(match.objects, (is_wanted + match.destination + 0.1 * match.anchor) * self._trust)
        self.chances = self._pooled(is_wanted, np.maximum if self.is_several else np.add) * self._trust
        self.best = self._ranking()[0]
        self.place, self.is_sent = self._choose_place(), bool(match.destination.sum() > 0.5)
        leaned_on = self._pooled(match.anchor, np.maximum)
        self.anchors = [
            int(i) for i in np.argsort(-leaned_on) if leaned_on[i] > 0.5 and i not in (self.best, self.place)
        ]

        parts: list[tuple[Role, int]] = [("target", self.best)]
        parts += [("destination", self.place)] if self.place is not None else []
        self.mentions = mentions_in(words, match)
        assign(self.mentions, match, [*parts, *(("anchor", index) for index in self.anchors)])
        self.named = next((said for said in self.mentions if said.role == "target"), None)
        self.noun = (self.named and self.named.phrase.noun) or self.objects[self.best].label
        self._place_by_name()
        if self.place is not None and not self._is_as_described(self.place):
            self.place, self.is_sent = None, True
        self.is_bare = checks.is_bare(self.mentions, words)

        self.colors = checks.colors_asked(self.mentions, words)
        self._mean_misfits = np.array([checks.color_misfit(obj, self.colors) for obj in self.objects])
        self.misfits = self._mean_misfits * [self._color_weight(obj, self.colors) for obj in self.objects]
        self._correct_by_name()
        self._correct_by_picture()
        self.order = self._ranking()
        self.best = self.order[0]

        self.absent_anchors: list[str] = []
        self.absent_places: list[str] = []
        self.unused: list[str] = []
        for absent in checks.absent_things(self.mentions, match.objects):
            if checks.is_about_destination(absent, self.mentions, words):
                self.absent_places.append(absent.phrase.noun)
            else:
                (self.unused if self._can_do_without(absent) else self.absent_anchors).append(absent.phrase.noun)
        if self.absent_places:
            self.place, self.is_sent = None, True

    def twins(self) -> list[int]:
        """The other objects that a bare name, as in "the chair", fits just as well, whatever the network prefers."""
        label = self.objects[self.best].label
        if not self.is_bare or not name_words(self.noun) <= name_words(label):
            return []
        return [
            index
            for index in self.order[1:]
            if self.objects[index].label == label
            and self._trust[index] >= _AS_TRUSTED * self._trust[self.best]
            and self._mean_misfits[index] <= max(self._mean_misfits[self.best] + 1, _LIKE_MISFIT)
        ]

    def kin(self) -> list[int]:
        """The objects of the target's kind."""
        label = self.objects[self.best].label
        return [i for i in self.order if self.match.kind[i] >= 0.5 or self.objects[i].label == label]

    def is_misnamed(self, said: Mention, index: int) -> bool:
        """Whether only its picture gives it a name that perception knows, and gave to another object but not to it."""
        obj, head = self.objects[index], singular(said.phrase.head)
        if obj.appearance is None or obj.taught_name or any(head in name_words(name) for name in obj.names):
            return False
        return bool(said.phrase.noun) and any(
            is_name_of(said.phrase.noun, other) and self._trust[at] >= FOUND_AMONG_PERCEIVED
            for at, other in enumerate(self.objects)
        )

    def _is_as_described(self, place: int) -> bool:
        """Whether the destination has the name and the colour that it is given, as surely as a target must."""
        obj = self.objects[place]
        said = next((mention for mention in self.mentions if mention.role == "destination"), None)
        if said is None:
            return obj.appearance is None or name_words(obj.label) <= name_words(self.words)
        colors = [word for word in said.phrase.adjectives if word in COLOR_NAMES]
        if checks.color_misfit(obj, colors) * self._color_weight(obj, colors) > FITS:
            return False
        if not said.phrase.noun or singular(said.phrase.head) in name_words(obj.label):
            return True
        if obj.appearance is None:
            return obj.score >= 1 or bool(said.likeness[place] >= LIKE_A_NAME)
        if obj.taught_name and name_words(obj.taught_name) <= name_words(self.words):
            return True
        is_pictured = self._pictured(said)[place] * self._trust[place] >= FOUND_AMONG_PERCEIVED
        return bool(is_pictured) and not self.is_misnamed(said, place)

    def _pictured(self, said: Mention) -> np.ndarray:
        """(K,) that each object is what the phrase names, by its picture or its taught name."""
        evidence = (self.match.evidence or {}).get(said.phrase.looks, np.zeros(len(self.objects)))
        return self._pooled(evidence, np.maximum)

    def _correct_by_name(self) -> None:
        """Where the sentence uses the objects' own name, overrule the network on what a rule can tell exactly."""
        is_called = np.array([is_name_of(self.noun, obj) for obj in self.objects])
        if not (self.named and self.named.phrase.noun and is_called[self.best]):
            return
        is_plain_fit = is_called & (self._mean_misfits <= _PLAIN_MISFIT) & self.is_bare
        if self.is_several:
            is_sure = is_plain_fit & (self._mean_misfits <= _LIKE_MISFIT) & (self._trust >= _AS_TRUSTED)
            self.chances = np.where(is_sure, np.maximum(self.chances, self._trust), self.chances * is_called)
        if self.is_none and is_plain_fit[self.best] and self.match.target.sum() > 0:
            self.is_none = False
            if not self.is_several:
                self.chances = self.chances / self.match.target.sum()

    def _correct_by_picture(self) -> None:
        """A bare name asks only what things look like, and of that their pictures know more than the network."""
        evidence = self.match.evidence or {}
        if not self.named or self.named.phrase.looks not in evidence:
            return
        pictured = self._pictured(self.named)
        if self.is_several:  # whatever its label, a thing that looks like one of them is not clearly out
            fits = 1 if self.is_bare else self._pooled(self.match.fits, np.maximum)
            self.chances = np.maximum(self.chances, (pictured * self._trust * fits).clip(max=_IN_DOUBT))
            return
        is_unseen = np.array([obj.appearance is None and not obj.taught_name for obj in self.objects])
        if self.is_bare and pictured.max() >= _PICTURE_SUFFICES:
            unseen = self.chances * is_unseen
            weights = pictured * (self.chances + 0.005) + unseen
            self.chances = weights / weights.sum() * np.maximum(pictured * self._trust, unseen)
            self.is_none = False
        else:  # whatever else the sentence says, a thing that looks nothing like its name is not meant
            is_like = (pictured / (_FAR_LESS_LIKE * pictured.max() + 1e-9)).clip(max=1)
            self.chances = self.chances * np.where(is_unseen, 1, is_like)

    def has_other_anchor(self) -> bool:
        return any(said.names_something and said.role in (None, "anchor") for said in self.mentions)

    def _can_do_without(self, absent: Mention) -> bool:
        """Whether a choice among several holds though an anchor has no box of its name, as often in real rooms.

        The anchor may have a kindred name, or lie flat on a wall, or the sentence may have other anchors.
        """
        if self.match.target.sum() < SURE_OF_A_FIT or len(self.kin()) < 2 or self.is_several:
            return False
        taken = [said.obj for said in self.mentions]
        is_renamed = any(absent.likeness[i] >= _KINDRED_NAME and self.objects[i] not in taken for i in self.anchors)
        return is_renamed or (
            not checks.is_one_of_two(absent, self.mentions) and (self.has_other_anchor() or checks.lies_flat(absent))
        )

    def _place_by_name(self) -> None:
        """Where the network has no destination, take the only thing of the name that the wording gives it."""
        said = checks.plain_destination(self.mentions, self.words) if self.place is None else None
        if said and said.phrase.noun and not said.phrase.adjectives:
            called = [index for index in self._ranking() if is_name_of(said.phrase.noun, self.objects[index])]
            if len(called) == 1 and called[0] != self.best and self._trust[called[0]] >= _AS_TRUSTED:
                self.place, self.is_sent = called[0], True
                said.role, said.obj = "destination", self.objects[self.place]
                self.anchors = [index for index in self.anchors if index != self.place]

    def _color_weight(self, obj: SceneObject, colors: list[str]) -> float:
        """A colour in a taught name is only a name, and a picture shows colours that the mean hides."""
        if obj.taught_name and not name_words(obj.taught_name).isdisjoint(name_words(" ".join(colors))):
            return 0.0
        return 1.0 if obj.appearance is None else _PICTURED_WEIGHT

    def _ranking(self) -> list[int]:
        return [int(index) for index in np.argsort(-self.chances, kind="stable") if self._leaders[index] == index]

    def _choose_place(self) -> int | None:
        chances = self._pooled(self.match.destination, np.add) * self._trust
        place = int(chances.argmax())
        is_target = place == self.best or (self.is_several and self.chances[place] >= UNFIT)
        return place if chances[place] >= DESTINATION_PROBABILITY and not is_target else None

    def _pooled(self, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
        pooled = np.zeros(len(values))
        combine.at(pooled, self._leaders, values)
        return pooled


def _trust(match: "Match", words: str) -> np.ndarray:
    """(K,) from 0 to 1. The network chooses among the objects given; this allows for fragments and wrong names."""
    sureness = match.sureness
    if sureness is None:
        sureness = np.array([max(obj.names.values(), default=0) for obj in match.objects])
    trust = (np.array([obj.score for obj in match.objects]) * sureness).clip(0, 1) ** _DOUBT_EXPONENT
    is_vouched_for = [bool(obj.taught_name) and name_words(obj.label) <= name_words(words) for obj in match.objects]
    return np.where(is_vouched_for, 1.0, trust)
