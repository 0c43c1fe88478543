"""The shapes of reply that choose an object. Any other may exclude what it names, or only remark on it."""
# ruff: noqa: SIM905

import re
from collections.abc import Collection

from vg3d_core.dialog.colors import COLOR_NAMES
from vg3d_core.dialog.mentions import singular
from vg3d_core.language import reply
from vg3d_core.language.phrases import COLORS, noun_phrases

_TRAITS = frozenset({*COLORS, *reply.COMPARISONS, *reply.MIDDLE, *reply.ORDINALS})
_COMMANDS = frozenset("put place set move bring fetch give pass carry lift grasp drop show point will kindly".split())
_RELATIONS = frozenset(
    """on in at to of by from into onto with under underneath beneath below above over behind beside between near next
    inside against opposite across away facing touching""".split()
)
_LEADING = reply.FILLERS | reply.REPLY_WORDS | _COMMANDS | {"object"}
_FOLLOWING = (
    _TRAITS
    | _RELATIONS
    | reply.COURTESY
    | reply.YES
    | frozenset(
        """the a an my your one ones me us you it them up down there here side hand end corner edge most more very
        colored coloured color colour object number all both""".split()
    )
) - {"sorry", "actually"}
_SETS_ASIDE = re.compile(
    r"\b(?:instead of|(?:all|any|both|either|whichever)(?: \w+){0,2} but|(?:i|you) use|^but|wrong (?!one\b)\w+)\b"
)
_LINKS = re.compile(
    r"\b(?:(?:that|which) is|thats)(?: (?:sitting|standing|lying))?\b|\b(?:sitting|standing|lying)\b|"
    r"\band (?:then )?(?:put|place|set|move|bring|give|hand|carry|drop) (?:it|them)\b|"
    r"\b(?:is (?:the one|it|fine|good)|i (?:mean|meant|said|want)|instead)(?: please)?$"
)


def is_understood(words: str, names: Collection[str]) -> bool:
    """Whether plain `words` make one choice, and perhaps one rejection. `names` are the stems that name the rivals."""
    wanted, rejected = reply.split_rejection(words)
    if rejected:
        before = words.partition("not ")[0].split()
        if before[-1:] == ["is"] and before[-2:-1] not in (["it"], ["that"], ["which"]):
            return False
        wanted = wanted.replace(" but ", " ")
    return _is_one_choice(wanted, names) and _is_one_choice(rejected, names)


def _is_one_choice(words: str, names: Collection[str]) -> bool:
    """Known words lead up to the first that describes the object; what follows may only describe or send it."""
    tokens = words.split()
    words = " ".join(tokens)
    start = next(
        (
            at
            for at, word in enumerate(tokens)
            if word in _TRAITS or singular(word) in names or word.isdigit() or word in _RELATIONS - reply.FILLERS
        ),
        len(tokens),
    )
    things = [phrase for phrase in noun_phrases(words) if _is_placed(words[: phrase.start])]
    if any(not phrase.noun or singular(phrase.head) in names for phrase in things):
        return False  # in "left of the white one", the white one is only a landmark
    start = min([start, *(words.count(" ", 0, phrase.start) for phrase in things)])
    leading = tokens[:start]
    if not _LEADING.issuperset(leading) or _SETS_ASIDE.search(words):
        return False
    if start == len(tokens):
        return True
    if leading[-1:] == ["no"] or not (reply.OTHER | reply.NEITHER).isdisjoint(leading[:-1]):
        return False  # "no white", "different from the white one"

    for phrase in reversed(things):
        words = f"{words[: phrase.start]}object{words[phrase.end :]}"
    described = _LINKS.sub("", " ".join(words.split()[start:]))
    if "between" in words.split():
        described = described.replace(" and ", " to ", 1)
    rest = described.split()
    has_second_choice = any(
        word in ("the", "a", "an") and not _is_placed(" ".join(rest[: at + 1])) for at, word in enumerate(rest)
    )
    return (
        all(word in _FOLLOWING or singular(word) in names or word.isdigit() for word in rest)
        and not has_second_choice
        and len({COLOR_NAMES.get(word, word) for word in rest if word in COLORS}) < 2
        and sum(word in reply.ORDINALS or word.isdigit() for word in rest) < 2
    )


def _is_placed(before: str) -> bool:
    """Whether the words end in a relation, as in "next to the", so that what follows is a landmark or a place."""
    tokens = before.split()
    if tokens[-1:] and tokens[-1] in ("the", "a", "an", "my", "your"):
        tokens.pop()
    elif tokens[-1:] == ["to"] and tokens[-2:-1] not in (["next"], ["close"], ["closest"], ["nearest"]):
        return False  # "to stay"
    if tokens[-2:] in (["go", "with"], ["point", "to"], ["point", "at"]):
        return False
    return bool(tokens) and (
        tokens[-1] in _RELATIONS | {"nearest", "closest"} or (tokens[-1] == "and" and "between" in tokens)
    )
