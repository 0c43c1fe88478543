"""Mend typing errors in the words that matter most: the scene's own names, and the words of place and colour."""

from collections.abc import Collection, Container, Iterable

_SHORTEST = 3
_SHORT = 4
_LONG = 8
# fmt: off
_COMMON = (
    "the", "with", "that", "from", "left", "right", "leftmost", "rightmost", "middle", "center", "corner", "between",
    "behind", "front", "above", "below", "under", "underneath", "beneath", "beside", "next", "near", "nearest",
    "closest", "closer", "close", "farthest", "furthest", "against", "opposite", "across", "inside", "facing",
    "looking", "second", "third", "fourth", "largest", "biggest", "larger", "bigger", "smallest", "smaller", "small",
    "tallest", "taller", "shortest", "shorter", "highest", "lowest", "bottom", "green", "blue", "yellow", "orange",
    "purple", "pink", "brown", "black", "white", "red", "pick", "bring", "please", "without",
)
# fmt: on


def mend_spelling(words: str, names: Iterable[str], dictionary: Container[str]) -> str:
    """Plain `words`, with each that is in no `dictionary` replaced by the one known word that it is a slip of.

    A word that is as like two known words stays as it is.
    """
    parts = words.split()
    strange = [place for place, word in enumerate(parts) if _is_strange(word, dictionary)]
    if strange:
        known = {word for name in names for word in name.split()}.union(_COMMON)
        for place in strange:
            parts[place] = _meant(parts[place], known)
    return " ".join(parts)


def _is_strange(word: str, dictionary: Container[str]) -> bool:
    forms = (word, word.removesuffix("s"), word.removesuffix("es"))
    return len(word) >= _SHORTEST and word.isalpha() and not any(form in dictionary for form in forms)


def _meant(word: str, known: Collection[str]) -> str:
    if word in known or word.removesuffix("s") in known:
        return word
    for slips in range(1, 2 + (len(word) >= _LONG)):
        like = [other for other in known if other[0] in word[:2] and _is_within(word, other, slips)]
        if len(word) <= _SHORT:  # with another letter, it may well be a rare word: "cyan" is no "can"
            like = [other for other in like if set(word) <= set(other)]
        if like:
            return min(like) if len({other.removesuffix("s") for other in like}) == 1 else word
    return word


def _is_within(first: str, second: str, slips: int) -> bool:
    """Whether so many letters added, dropped, changed or swapped turn one word into the other."""
    if not slips or abs(len(first) - len(second)) > slips:
        return first == second
    same = next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )
    first, second = first[same:], second[same:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:]), (first[1::-1] + first[2:], second)]
    return first == second or any(_is_within(*rest, slips - 1) for rest in rests)
