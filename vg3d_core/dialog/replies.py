"""Settle a question with the speaker's reply."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from vg3d_core.answer import Answer, Failure, Option, Pending, Reason
from vg3d_core.decision import decide, destination_note, mention
from vg3d_core.dialog.colors import COLOR_NAMES
from vg3d_core.dialog.lineup import Lineup
from vg3d_core.dialog.mentions import name_words, singular
from vg3d_core.dialog.questions import confirmation_of, question_about
from vg3d_core.dialog.understanding import is_understood
from vg3d_core.language import reply
from vg3d_core.language.phrases import noun_phrases
from vg3d_core.language.prohibition import only_forbids
from vg3d_core.language.sentence import plain_words
from vg3d_core.scene import Scene, SceneObject

if TYPE_CHECKING:
    from vg3d_core.models.matcher import Match

_LIKELY_AMONG_RIVALS = 0.3
_SAME_COLOR = 60.0
_FITS_NONE = "None of them clearly fits that. "
_NOT_UNDERSTOOD = "That does not say which one to take. "
_STANDS_FOR_IT = re.compile(r"\b((?:the|that) (?:\w+ ){0,3}?)one\b")
_ALL_OF_A_COUNT = re.compile(rf"\ball (\d+|{'|'.join(reply.COUNTS)})(?=(?: of them)?(?: please)?$)")
_OPENS_WITH_PLACE = re.compile(
    r"^(?=(?:next to|near|by|beside|on|in|at|under|behind|between|(?:to the )?(?:left|right) of|"
    r"(?:close|closer|closest|nearest|far|farthest|furthest|away) (?:to|from)) )"
)


class Exchange:
    """An answer that awaits a reply, and the scene as it is now. `match` runs the network on plain words."""

    def __init__(self, previous: Answer, pending: Pending, scene: Scene, match: Callable[[str], "Match"]) -> None:
        self._previous, self._pending, self._scene, self._match = previous, pending, scene, match
        self._rivals = pending.rivals
        self._offered = [option.obj for option in previous.options] or previous.targets
        self._lineup = Lineup(self._rivals, scene, pending.viewpoint)
        self._names = {word for obj in self._rivals for word in name_words(obj.label)} | name_words(pending.noun)

    def settle(self, words: str) -> Answer | None:
        """The answer to a reply, or None if the words are a new request or other talk."""
        terms, tokens = reply.terms_of(words), words.split()
        if self._previous.status == "found" and not (reply.NO | reply.OTHER | {"not"}) & set(terms[:1]):
            return None
        if reply.cancels(words):
            return self._nothing("declined", "The request is withdrawn.")
        is_named = any(singular(term) in self._names and term not in reply.REPLY_WORDS for term in terms)
        if only_forbids(words.removeprefix("no ")):
            is_reply = words.startswith("no ") or _STANDS_FOR_IT.search(words)
            return self._ask(self._rivals, _NOT_UNDERSTOOD) if is_reply else None
        if all(words != plain_words(option.words) for option in self._previous.options):
            if count := _ALL_OF_A_COUNT.search(words):
                if reply.count_of(count[1]) != len(self._rivals):
                    return self._ask(self._rivals, f"There are {len(self._rivals)}. ")
                return self.settle(words.replace(count[0], "all"))
            if not is_understood(reply.with_plain_yes(words), self._names):
                return self._other_request(words)
        if is_named and reply.TAKING & set(tokens):
            return None
        if is_named and all(name_words(" ".join(terms)) <= name_words(obj.label) for obj in self._rivals):
            return None  # the name that they all share
        for option in self._previous.options:
            if terms == reply.terms_of(plain_words(option.words)):
                return self._chosen([option.obj], words)
        is_simple = all(
            term in reply.REPLY_WORDS or singular(term) in self._names or term.isdigit() or term == "object"
            for term in terms
        )
        if is_simple and (terms or "one" in tokens):
            if answer := self._by_rule(words):
                return answer
            if self._pending.viewpoint is not None or reply.VIEWED.isdisjoint(terms):
                return None if is_named else self._ask(self._rivals, _FITS_NONE)
        return self._by_network(words, is_named, is_simple and bool(terms))

    def _other_request(self, words: str) -> Answer:
        """Words that are not understood as a choice may ask for something else, but never settle on a rival."""
        phrases = noun_phrases(words)
        if phrases and not phrases[0].noun:
            return self._ask(self._rivals, _NOT_UNDERSTOOD)
        answer = decide(self._match(words), words, self._scene, self._pending.viewpoint)
        ids = {obj.id for obj in self._rivals}
        is_about_them = any(obj and obj.id in ids for obj in (answer.target, *answer.targets))
        if is_about_them or (answer.target is None and not reply.REPLY_WORDS.isdisjoint(words.split())):
            return self._ask(self._rivals, _NOT_UNDERSTOOD)
        return answer

    def _by_rule(self, words: str) -> Answer | None:
        wanted, rejected = (reply.terms_of(part) for part in reply.split_rejection(words))
        asked, pool = set(wanted), self._rivals
        traits = [term for term in wanted if term not in reply.YES | reply.NO | reply.OTHER | reply.NEITHER]
        traits = [term for term in traits if term not in reply.EVERY | reply.ANY]
        says_no = bool(asked & (reply.NO | reply.OTHER)) or ("not" in words.split() and not rejected)
        if rejected:
            if not (unwanted := self._having(rejected, pool)):
                return self._ask(pool)
            pool = [obj for obj in pool if obj not in unwanted]
        elif asked & reply.OTHER and len(pool) == len(self._offered) == 2 and not traits:
            return self._ask(pool, confirm=pool[1])  # neither was singled out, so which is "the other"?
        elif asked & reply.NEITHER or (says_no and (not traits or len(self._offered) == 1)):
            pool = [obj for obj in pool if obj not in self._offered]
            if not pool:
                return None if traits else self._nothing("declined", "Nothing else in the scene fits the request.")
            if not (traits or asked & reply.OTHER) or (len(pool) == 1 and len(self._offered) > 1):
                return self._ask(pool)
        elif not traits and not asked & (reply.EVERY | reply.ANY):
            agrees = asked & reply.YES and len(self._offered) == 1
            return self._chosen(self._offered, words) if agrees else self._ask(pool)

        if traits and not (pool := self._having(traits, pool)):
            return None
        if not pool:
            return self._nothing("declined", "Nothing else in the scene fits the request.")
        if asked & reply.EVERY and "both" in asked and len(pool) != 2:
            return self._ask(pool)
        if len(pool) == 1 or asked & reply.EVERY:
            return self._chosen(pool, words)
        if asked & reply.ANY:
            return self._chosen([next((obj for obj in self._offered if obj in pool), pool[0])], words)
        return self._ask(pool)

    def _having(self, terms: list[str], pool: list[SceneObject]) -> list[SceneObject]:
        """Those that have all the traits. Names and colours narrow the choice before anything is compared."""
        ranks = [reply.ORDINALS[term] for term in terms if term in reply.ORDINALS]
        comparisons = [reply.COMPARISONS[term] for term in terms if term in reply.COMPARISONS]
        for term in terms:
            if term.isdigit() and "object" in terms:
                pool = [obj for obj in pool if str(obj.id) == term]
            elif term.isdecimal() and int(term) > 0:
                ranks.append(int(term) - 1)
            elif term in COLOR_NAMES:
                pool = self._lineup.colored(term, pool)
                comparisons = [pair for pair in comparisons if pair[0] != "lightness" or len(pool) > 1]
            elif singular(term) in self._names:
                pool = [obj for obj in pool if singular(term) in name_words(obj.label)] or pool
            elif term not in {*reply.ORDINALS, *reply.COMPARISONS, *reply.MIDDLE, "object", "number"}:
                return []

        picks: set[SceneObject | None] = set()
        if reply.MIDDLE & set(terms):
            picks.add(self._lineup.ranked("side", 1, len(pool) // 2, pool) if len(pool) % 2 else None)
        for trait, sign in comparisons:
            rank = max(ranks[0], 0) if ranks else 0
            # A single object is "the left one" only if it was that among all of them.
            among = pool if len(pool) > 1 else self._rivals
            picks.add(self._lineup.ranked(trait, sign, rank, among) if len(among) > 1 else None)
        if ranks and not comparisons:
            picks.add(self._offered[ranks[0]] if ranks[0] < len(self._offered) else None)
        return [obj for obj in pool if not picks or picks == {obj}]

    def _by_network(self, words: str, is_named: bool, is_simple: bool) -> Answer | None:
        """Ground the reply as a description, with the name in place of "one", and let only the rivals count."""
        phrases = noun_phrases(words)
        opening = words[: phrases[0].start] if phrases else words
        is_reply = all(term in reply.REPLY_WORDS for term in reply.terms_of(opening))
        stands_in = _STANDS_FOR_IT.search(words)
        if stands_in and not (phrases and phrases[0].end < stands_in.start()):
            described = f"{words[: stands_in.end(1)]}{self._pending.noun}{words[stands_in.end() :]}"
        elif is_simple and not is_named:
            described = f"the {' '.join(reply.terms_of(words))} {self._pending.noun}"
        elif _OPENS_WITH_PLACE.match(words) and not is_named:
            described, is_reply = f"the {self._pending.noun} {words}", True
        elif is_reply and phrases and singular(phrases[0].head) in self._names:
            described = words
        else:
            return None

        described = f"{self._pending.stance} {described}".strip()
        match = self._match(described)
        ids = {obj.id for obj in self._rivals}
        among_rivals = match.target * [obj.id in ids for obj in match.objects]
        if among_rivals.sum() >= _LIKELY_AMONG_RIVALS:
            narrowed = match._replace(target=among_rivals * match.target.sum() / among_rivals.sum())
            answer = decide(narrowed, described, self._scene, self._pending.viewpoint)
            if not is_reply or match.destination.sum() > 0.5:
                return answer if self._is_current() else self._outdated()
            if answer.status == "found" and {obj.id for obj in answer.targets} <= ids:
                rivals = {obj.id: obj for obj in self._rivals}
                chosen = [rivals[obj.id] for obj in answer.targets]
                if self._previous.status != "found" or chosen != self._offered:
                    return self._chosen(chosen, words)
            if answer.status == "ambiguous":
                return self._ask(self._rivals)
        return None if is_named else self._ask(self._rivals, _FITS_NONE)

    def _chosen(self, chosen: list[SceneObject], words: str) -> Answer:
        targets = [now for obj in chosen if (now := self._in_place(obj))]
        if len(targets) < len(chosen) or not self._is_current():
            return self._outdated()
        others = [now for obj in self._rivals if obj not in chosen and (now := self._in_place(obj))]
        destination = self._pending.destination and self._in_place(self._pending.destination)
        if destination in targets:
            destination = None
        anchors = [now for obj in self._previous.anchors if (now := self._in_place(obj))]
        kept = {obj.id for obj in (*anchors, destination) if obj}
        return Answer(
            "found",
            targets[0],
            [(obj, 1.0) for obj in targets] + [(obj, 0.0) for obj in others],
            anchors,
            destination,
            f"Found {mention(*targets)}.{destination_note(destination, self._pending.is_sent)}",
            targets,
            reasons=[Reason(words, "target", obj) for obj in targets]
            + [reason for reason in self._previous.reasons if reason.role != "target" and reason.obj.id in kept],
            pending=self._pending,
        )

    def _ask(self, rivals: list[SceneObject], preface: str = "", confirm: SceneObject | None = None) -> Answer:
        rivals = [obj for obj in rivals if self._in_place(obj)]
        if not rivals or not self._is_current():
            return self._outdated()
        lineup = Lineup(rivals, self._scene, self._pending.viewpoint)
        question, options = (
            confirmation_of(confirm, lineup) if confirm in rivals and confirm else question_about(lineup)
        )
        now = {obj: self._in_place(obj) or obj for obj in rivals}
        return replace(
            self._previous,
            status="ambiguous",
            target=now[rivals[0]],
            targets=[],
            candidates=[(obj, 1 / len(rivals)) for obj in now.values()],
            message=f"Not sure. {preface}{question}",
            question=question,
            options=[Option(words, now[obj]) for words, obj in options],
            pending=replace(self._pending, rivals=list(now.values())),
        )

    def _outdated(self) -> Answer:
        return self._nothing("changed", "The scene has changed since the question. Please repeat the request.")

    def _nothing(self, failure: Failure, message: str) -> Answer:
        candidates = [(now, 0.0) for obj in self._rivals if (now := self._in_place(obj))]
        return Answer("not_found", None, candidates, [], None, message, failure=failure)

    def _is_current(self) -> bool:
        """Whether no rival has moved, which could make another "the left one". One that is gone does no harm."""
        ids = {obj.id for obj in self._scene.objects}
        return all(obj.id not in ids or self._in_place(obj) for obj in self._rivals)

    def _in_place(self, obj: SceneObject) -> SceneObject | None:
        """The object as the scene has it now. An id alone proves nothing: the scene may be an unrelated one."""
        now = next((other for other in self._scene.objects if other.id == obj.id), None)
        if now is None or now is obj:
            return now
        is_there = np.linalg.norm(now.box.center - obj.box.center) <= np.linalg.norm(obj.box.size) / 4 + 0.01
        has_name = now.label == obj.label or bool(now.names.keys() & obj.names.keys())
        has_color = (
            obj.color is None or now.color is None or np.linalg.norm(obj.color - now.color.astype(float)) < _SAME_COLOR
        )
        return now if is_there and has_name and has_color else None
