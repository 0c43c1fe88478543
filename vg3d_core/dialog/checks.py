"""Check the parts of a sentence that a best fit can get wrong: its colour, its anchors, and whether it tells at all."""
# ruff: noqa: SIM905

import difflib
import itertools
import re
from collections.abc import Sequence

from vg3d_core.dialog.colors import COLOR_NAMES, misfit
from vg3d_core.dialog.mentions import Mention, name_words, singular
from vg3d_core.language import reply
from vg3d_core.scene import SceneObject

_RELATES = re.compile(
    r"\b(?:(?:next|close|closer|closest|nearest|nearer|adjacent) to|near|nearest|by|beside|behind|under|underneath|"
    r"beneath|below|above|over|on|between|(?:left|right|front|back|top|side|middle|center|centre) of|from|against|"
    r"opposite|facing|touching|supporting|inside|in)"
    r" (?:the|a|an|my|your|our|that|this)$"
)
_SENDS = re.compile(r"\b(?:put|place|set|move|drop|leave|lay|release|throw|hang|stack|return|store|carry|deliver)\b")
_CARRIES = re.compile(r"\b(?:take|bring|carry|move|deliver|return|give|hand|connect|attach)\b")
_GOES_TO = re.compile(
    r"(?:(?:and )?(?:then )?\w+ (?:it|them) (?:in|on|to|into|onto)|(?:over |back )?(?:to|into|onto))(?: the| my)?"
)
_CORRECTS = re.compile(r"(?:(?:oh|um|uh) )?(?:(?:no|wait|sorry|actually|i mean|i meant|or rather) )+(?:the|a|my)")
_PUTS = re.compile(r"\b(?:put|place|drop|release|lay|hang)\b")
# Rooms, their surfaces, parts of things and people: real scenes have no box for them.
_UNBOXED = name_words(
    """kitchen bathroom bedroom lounge studio office hall hallway corridor garage garden house building lab apartment
    classroom livingroom wall floor ground ceiling carpet entrance entry entryway doorway exit opening space scene
    image photo screen scan camera perspective robot person man woman guy speaker furniture option grouping
    head foot feet leg arm seat edge base surface handle lid line stack pile bunch cluster circle column square
    morning evening moment minute second meantime hurry"""
)
_FLAT = name_words("window picture painting art poster sign whiteboard blackboard mirror outlet vent rug mat")
_ASKS_ONLY = reply.FILLERS | frozenset(
    """bring fetch give pass put place set move carry lift show point look locate search where will do kindly help
    see mind be able down some us is are hello hi open close turn off collect gather all every each both""".split()
)
_ENDS_A_REQUEST = reply.COURTESY | frozenset("for to me us you up over here all of them".split())
_LEADS_TO = frozenset("and then put place it them down over to on onto in into by near next beside the a my".split())
_MISSPELLED = 0.75


def colors_asked(mentions: list[Mention], words: str) -> list[str]:
    """The colours that the sentence gives its target: "the red mug", "the red one", "a mug that is red"."""
    colors: list[str] = []
    targets = [mention for mention in mentions if mention.role == "target"]
    for mention, following in itertools.zip_longest(mentions, mentions[1:]):
        is_alike = bool(targets) and singular(mention.phrase.head) == singular(targets[0].phrase.head)
        if is_alike or (mention.phrase.head == "one" and not mention.phrase.noun):
            if not mention.is_negated:
                colors += mention.phrase.adjectives
            after = words[mention.phrase.end : following.phrase.start if following else None]
            colors += re.findall(r"^ (?:(?:that|which|it) is|is|its|thats|in) (\w+)", after)
    return [color for color in colors if color in COLOR_NAMES]


def color_misfit(obj: SceneObject, colors: Sequence[str]) -> float:
    """A thing of two colours is held to neither: its mean is a third."""
    return misfit(obj, colors[0]) if len({COLOR_NAMES[color] for color in colors}) == 1 else 0.0


def absent_things(mentions: list[Mention], objects: Sequence[SceneObject]) -> list[Mention]:
    """The phrases that place something by a thing that the scene does not have."""
    absent, is_placing = [], False
    for mention in mentions:
        before = " ".join(mention.before)
        is_placing = bool(_RELATES.search(before)) or (is_placing and before in ("and the", "and a", "and"))
        is_placing |= before.endswith(("to the", "onto the", "into the"))
        head = singular(mention.phrase.head)
        if not is_placing or mention.role or mention.is_negated or mention.names_something:
            continue
        if mention.phrase.noun and mention.phrase.head in mention.phrase.noun and head not in _UNBOXED:
            known = {word for obj in objects for word in name_words(obj.label)}
            is_compound = any(word in head or head in word for word in known if min(len(word), len(head)) > 3)
            if not is_compound and not difflib.get_close_matches(head, known, 1, _MISSPELLED):
                absent.append(mention)
    return absent


def is_one_of_two(mention: Mention, mentions: list[Mention]) -> bool:
    """Whether it is one of the two ends of "between X and Y", which says nothing without either."""
    for first, second in itertools.pairwise(mentions):
        is_pair = second.before[:1] == ["and"] and {"between", "middle", "center", "centre"} & set(first.before[-4:])
        if is_pair and (mention is first or mention is second):
            return True
    return False


def lies_flat(mention: Mention) -> bool:
    """Whether it names a thing that scans often take for part of the wall or the floor."""
    return singular(mention.phrase.head) in _FLAT


def is_about_destination(mention: Mention, mentions: list[Mention], words: str) -> bool:
    """Whether a phrase names where the target goes, or describes that place."""
    for other in mentions:
        if other.role == "destination":
            target_start = next((m.phrase.start for m in mentions if m.role == "target"), 0)
            is_last = other.phrase.start > target_start
            return other.phrase.start < mention.phrase.start and (is_last or mention.phrase.start < target_start)
    before = " ".join(mention.before)
    if "from" in mention.before or mention is mentions[0]:
        return False
    return bool(_SENDS.search(words, 0, mention.phrase.start)) or (
        not _RELATES.search(before) and "and" not in mention.before
    )


def plain_destination(mentions: list[Mention], words: str) -> Mention | None:
    """The last phrase, if the wording makes it the destination: "take X to the Y", or a short "put X on the Y"."""
    if len(mentions) < 2 or mentions[-1].role == "target" or mentions[-1].is_negated:
        return None
    last = mentions[-1]
    before, command = " ".join(last.before), words[: last.phrase.start]
    is_carried = _CARRIES.search(command) and _GOES_TO.fullmatch(before)
    is_put = (
        len(mentions) == 2
        and mentions[0].role == "target"
        and _PUTS.search(command)
        and _LEADS_TO.issuperset(last.before)
    )
    return last if is_carried or (is_put and before) else None


def is_bare(mentions: list[Mention], words: str) -> bool:
    """Whether the sentence gives its target a name, perhaps a colour, and nothing more: "bring me the red mug"."""
    if not mentions or mentions[0].role != "target" or not COLOR_NAMES.keys() >= set(mentions[0].phrase.adjectives):
        return False
    first, *others = mentions
    if others and others[0].role != "destination":
        return False
    after = others[0].before if others else words[first.phrase.end :].split()
    return _ASKS_ONLY.issuperset(first.before) and (_LEADS_TO if others else _ENDS_A_REQUEST).issuperset(after)


def counts_asked(mentions: list[Mention], words: str, is_several: bool) -> list[int]:
    """How many targets the sentence says there are: "both mugs", "the two drills", "all three of the bowls".

    A sentence about one thing may count its kind, as in "of the two chairs, the left", so there it must be bare.
    """
    counts = [2] if is_several and "both" in words.split() else []
    said = next((mention for mention in mentions if mention.role == "target"), None)
    if said is None:
        return counts
    opening = words[: said.phrase.start].split()
    if is_several:
        near = opening if said is mentions[0] or reply.count_of(mentions[0].phrase.head) else said.before[-3:]
    else:
        others = [mention for mention in mentions if mention.phrase.start > said.phrase.start]
        is_sent = bool(others) and others[0].role == "destination"
        is_plain = (is_sent or _ENDS_A_REQUEST.issuperset(words[said.phrase.end :].split())) and all(
            word in _ASKS_ONLY - {"one"} or word in COLOR_NAMES or reply.count_of(word)
            for word in (*opening, *said.phrase.adjectives)
        )
        if not is_plain or not said.phrase.head.endswith("s"):
            return counts
        near = opening
    return counts + [count for word in (*near, *said.phrase.text.split()[:-1]) if (count := reply.count_of(word))]


def corrects_itself(mentions: list[Mention]) -> bool:
    """Such as "the white bowl, no, the green bowl"."""
    return any(_CORRECTS.fullmatch(" ".join(said.before)) for said in mentions[1:]) or any(
        said.phrase.text == "wait" and said.before == ["no"] for said in mentions[1:]
    )


def is_stray_word(mentions: list[Mention], words: str) -> bool:
    """Such as "yes" or "neither", which only a question gives a meaning."""
    return not mentions and set(reply.terms_of(words)) <= reply.YES | reply.NO | reply.NEITHER | reply.EVERY | reply.ANY


def is_stray_reply(mentions: list[Mention], words: str) -> bool:
    """Such as "the left one": it may be meant for a question about some other kind of thing."""
    if not mentions:
        return reply.REPLY_WORDS.issuperset(reply.terms_of(words))
    first, *others = mentions
    return (
        first.phrase.head in ("one", "ones") and not first.phrase.noun and all(said.role != "target" for said in others)
    )


def stance_in(mentions: list[Mention]) -> str:
    """The sentence's own viewpoint, as in "facing the window"; empty if it has none."""
    for said in mentions:
        if {"facing", "face", "looking"} & set(said.before[-3:]) and "for" not in said.before[-3:]:
            return f"facing the {said.phrase.text}"
    return ""
