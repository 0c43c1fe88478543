"""Give one object a name of its own, and recognise that name in a sentence."""

import re
from dataclasses import replace

from vg3d_core.errors import InputError
from vg3d_core.language.phrases import COLORS, Phrase, noun_phrases
from vg3d_core.language.sentence import plain_words
from vg3d_core.naming.vocabulary import plain_name
from vg3d_core.scene import Scene, SceneObject

_INTRODUCTION = re.compile(
    r"(?i)^(?:(?:this|that|it)(?: one)?(?: is|['\N{RIGHT SINGLE QUOTATION MARK}]s)(?: called)? |"
    r"call (?:this|that|it) )?(?:(?:the|an?) )?"
)


def teach(scene: Scene, object_id: int, name: str | None) -> Scene:
    """The scene with one object called `name`, as in "blue gripper jig" or "this is the blue gripper jig".

    The name becomes the object's label, and leaves any other object that had it. None takes a taught name away.
    """
    if not isinstance(scene, Scene):
        raise InputError(f"Expected a Scene, not {type(scene).__name__}.")
    if not any(obj.id == object_id for obj in scene.objects):
        raise InputError(f"The scene has no object with the id {object_id!r}.")
    if not isinstance(name, str | None):
        raise InputError(f"A name must be text, not {type(name).__name__}.")
    if name is not None:
        name = _INTRODUCTION.sub("", " ".join(name.split())).rstrip(".!")
    words = name if name is None else plain_name(name)

    def renamed(obj: SceneObject) -> SceneObject:
        if obj.id == object_id and name:
            return replace(obj, label=name, taught_name=name)
        if obj.taught_name and (obj.id == object_id or plain_words(obj.taught_name) == words):
            return replace(obj, label=next(iter(obj.names), "object"), taught_name=None)
        return obj

    return replace(scene, objects=[renamed(obj) for obj in scene.objects])


def spoken_names(scene: Scene, words: str) -> dict[int, range]:
    """The taught names that plain `words` spell out: for each object's place in the scene, the name's characters.

    Where one name holds another, as "spare jig" holds "jig", the longer counts.
    """
    names = {place: plain_words(obj.taught_name) for place, obj in enumerate(scene.objects) if obj.taught_name}
    spoken, rest = {}, f" {words} "
    for place in sorted(names, key=lambda place: -len(names[place])):
        if (start := rest.find(f" {names[place]} ")) >= 0:
            spoken[place] = range(start, start + len(names[place]))
            rest = rest.replace(f" {names[place]} ", f" {'_' * len(names[place])} ")
    return spoken


def answering_to(scene: Scene, phrase: Phrase) -> list[int]:
    """The places of the objects whose taught name the phrase shortens: "jig" or "blue jig" for "blue gripper jig"."""
    places = []
    for place, obj in enumerate(scene.objects):
        taught = plain_words(obj.taught_name).split() if obj.taught_name else []
        colors = COLORS.intersection(phrase.adjectives) if COLORS.intersection(taught) else ()
        heads = [own.head for own in noun_phrases(" ".join(["the", *taught]))[:1]] if taught else []
        if phrase.head in heads and {*phrase.noun.split(), *colors} <= set(taught):
            places.append(place)
    return places
