"""Word a question whose options each pick out one object."""

from collections import Counter
from collections.abc import Iterator

from vg3d_core.answer import Option
from vg3d_core.dialog.colors import color_name
from vg3d_core.dialog.lineup import Lineup
from vg3d_core.language.sentence import plain_words
from vg3d_core.scene import SceneObject

MAX_OPTIONS = 4

_SURE_NAME = 0.5
# A trait, then its words for the low end and the high end: of two objects, and of more.
_COMPARISONS = [
    ("volume", ("smaller", "bigger"), ("smallest", "biggest")),
    ("level", ("lower", "upper"), ("lowest", "highest")),
    ("height", ("shorter", "taller"), ("shortest", "tallest")),
    ("distance", ("nearer", "farther"), ("nearest", "farthest")),
    ("lightness", ("darker", "lighter"), ("darkest", "lightest")),
]


def question_about(lineup: Lineup, may_be_all: bool = False) -> tuple[str, list[Option]]:
    """By one trait if one tells them all apart; otherwise the likeliest objects, each by the first trait that fits."""
    objects = lineup.objects
    if len(objects) == 1:
        return confirmation_of(objects[0], lineup)
    words: dict[SceneObject, str] = {}
    for described in _descriptions(lineup):
        if len(described) == len(objects) <= MAX_OPTIONS:
            options = [Option(text, obj) for obj, text in described.items()]
            break
        words = described | words
    else:
        offered = [obj for obj in objects if obj in words] or objects
        if len(offered) == len(objects) - 1 < MAX_OPTIONS:
            (rest,) = (obj for obj in objects if obj not in words)
            offered, words = [*offered, rest], words | {rest: "the other one"}
        count = MAX_OPTIONS if len(offered) == len(objects) <= MAX_OPTIONS else MAX_OPTIONS - 1
        options = [Option(words.get(obj, f"object {obj.id}"), obj) for obj in offered[:count]]
    choices = ["all of them"] * may_be_all + [option.words for option in options]
    *firsts, last = choices + ["another one"] * (len(options) < len(objects))
    question = f"{', '.join(firsts)} or {last}?"
    return question[0].upper() + question[1:], options


def confirmation_of(obj: SceneObject, lineup: Lineup) -> tuple[str, list[Option]]:
    """A question that "yes" settles. It says all that helps a person to know which object is meant."""
    if len(lineup.objects) > 1:
        words = next((found[obj] for found in _descriptions(lineup) if obj in found), f"object {obj.id}")
    else:
        landmark = lineup.landmarks().get(obj)
        words = " ".join(filter(None, ["the", color_name(obj), obj.label, landmark and f"by the {landmark}"]))
    return f"Do you mean {words}?", [Option(words, obj)]


def _descriptions(lineup: Lineup) -> Iterator[dict[SceneObject, str]]:
    """For each trait, the objects that it singles out, with their words, in the order in which to say them."""
    objects = lineup.objects
    names = {obj: plain_words(obj.label) for obj in objects}
    counts = Counter(names.values())
    yield {
        obj: f"the {obj.label}"
        for obj, name in names.items()
        if counts[name] == 1
        and obj.names.get(obj.label, 1) >= _SURE_NAME
        and not any(f" {name} " in f" {other} " for other in counts if other != name)
    }

    colors = {obj: color_name(obj) for obj in objects}
    counts = Counter(name or "" for name in colors.values())
    yield {
        obj: f"the {name} one"
        for obj, name in colors.items()
        if name and counts[name] == 1 and lineup.colored(name, objects) == [obj]
    }

    last = len(objects) - 1
    inner = {2: {1: "the middle one"}, 3: {1: "the second from the left", 2: "the second from the right"}}
    places = {0: "the left one", **inner.get(last, {}), last: "the right one"}
    yield {obj: words for rank, words in places.items() if (obj := lineup.ranked("side", -1, rank, objects))}

    yield {obj: f"the one by the {name}" for obj, name in lineup.landmarks().items()}

    for trait, of_two, of_more in _COMPARISONS:
        ends = zip((-1, 1), of_two if last == 1 else of_more, strict=True)
        yield {obj: f"the {word} one" for sign, word in ends if (obj := lineup.ranked(trait, sign, 0, objects))}
