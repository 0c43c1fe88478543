"""Read a reply to a question about which object was meant. All functions take plain words."""
# ruff: noqa: SIM905

import re

from vg3d_core.language.phrases import COLORS

COURTESY = frozenset(
    "please thanks thank you um uh er erm hmm ok okay oh ah well so sorry actually robot hey now just".split()
)
TAKING = frozenset("take pick choose select use get grab want need like prefer find".split())
FILLERS = (
    COURTESY
    | TAKING
    | frozenset(
        """the one ones a an that this it is its thats i mean meant said up go for with on at to in of from my your me
        side hand them these those which would id could can let us lets very most more colored coloured color colour
        then there over but instead and""".split()
    )
)
YES = frozenset("yes yeah yep yup sure correct exactly affirmative indeed".split())
NO = frozenset("no nope nah wrong negative".split())
OTHER = frozenset("other another different else others".split())
NEITHER = frozenset("neither none".split())
EVERY = frozenset("both all".split())
ANY = frozenset("either any whichever".split())
MIDDLE = frozenset("middle center centre central".split())
ORDINALS = {
    word: rank
    for rank, words in enumerate(["first 1st former", "second 2nd", "third 3rd", "fourth 4th", "fifth 5th"])
    for word in words.split()
} | {"last": -1, "latter": -1}
COUNTS = dict(zip("two three four five six seven eight nine ten eleven twelve".split(), range(2, 13), strict=True))
# Each word's trait, and whether it means the high or the low end.
COMPARISONS = {
    word: (trait, sign)
    for trait, sign, words in [
        ("side", -1, "left leftmost"),
        ("side", 1, "right rightmost"),
        ("distance", -1, "near nearer nearest close closer closest front"),
        ("distance", 1, "far farther farthest further furthest back rear"),
        ("volume", -1, "small smaller smallest little tiny"),
        ("volume", 1, "big bigger biggest large larger largest"),
        ("height", -1, "short shorter shortest"),
        ("height", 1, "tall taller tallest"),
        ("level", -1, "low lower lowest bottom"),
        ("level", 1, "high higher highest upper top"),
        ("lightness", -1, "dark darker darkest"),
        ("lightness", 1, "light lighter lightest pale"),
    ]
    for word in words.split()
}
VIEWED = MIDDLE | {word for word, (trait, _) in COMPARISONS.items() if trait in ("side", "distance")}
REPLY_WORDS = frozenset(
    {*YES, *NO, *OTHER, *NEITHER, *EVERY, *ANY, *MIDDLE, *ORDINALS, *COMPARISONS, *COLORS, "not", "number"}
)

_BESIDE = re.compile(r"\b(?:(?:next|close|closer|closest|nearer|nearest) to|near|nearest|beside) the\b")
_AGREES = re.compile(
    r"\b(?:that is|thats|you are|all) right\b|\bgo ahead\b|^(?:ok|okay|that one|that is the one|that is it)$"
)
_CANCELS = re.compile(r"\b(?:cancel|never ?mind|forget (?:it|that|about it)|stop|abort|nothing)\b")


def count_of(word: str) -> int | None:
    return int(word) if word.isdecimal() else (COUNTS | {"both": 2, "pair": 2, "couple": 2, "dozen": 12}).get(word)


def with_plain_yes(words: str) -> str:
    return _AGREES.sub("yes", words)


def terms_of(words: str) -> list[str]:
    """The words that tell: "um, the one next to the desk" gives "by" and "desk"."""
    return [word for word in with_plain_yes(_BESIDE.sub("by", words)).split() if word not in FILLERS]


def cancels(words: str) -> bool:
    return bool(_CANCELS.search(words)) and set(terms_of(_CANCELS.sub("", words))) <= NO


def split_rejection(words: str) -> tuple[str, str]:
    """What is wanted and what is not: "not the red one the big one" gives "the big one" and "the red one"."""
    rejection = re.search(
        r"\bnot ((?:the )?.+?)(?= the | but |$)", words.replace("on the ", "").replace("from the ", "")
    )
    if rejection is None:
        return words, ""
    return rejection.string[: rejection.start()] + rejection.string[rejection.end() :], rejection[1]
