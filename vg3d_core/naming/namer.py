"""The two steps of open vocabulary: look at a scene's objects once, then hold each sentence's phrases against them."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import torch

from vg3d_core.language.phrases import noun_phrases
from vg3d_core.models.device import OnDevice
from vg3d_core.naming.color_shares import color_shares
from vg3d_core.naming.evidence import SeenObjects, chances_of
from vg3d_core.naming.labels import relabelled
from vg3d_core.naming.lexicon import Lexicon
from vg3d_core.naming.portraits import SIDE
from vg3d_core.naming.sightings import sight
from vg3d_core.naming.siglip import DEFAULT_IMAGE_MODEL, WIDTH, ImageTower, TextTower
from vg3d_core.naming.teaching import answering_to, spoken_names
from vg3d_core.naming.vocabulary import Words, own_entries
from vg3d_core.scene import Scene, SceneObject

_MAX_PHRASES = 8
_WORTH_TELLING = 0.02

_Tower = TypeVar("_Tower", ImageTower, TextTower)
_loaded: WeakValueDictionary[tuple[type, str, torch.device], Any] = WeakValueDictionary()


class Namer:
    """Each tower of SigLIP 2 loads when a picture, or a name that ships with no vector, first needs it."""

    def __init__(
        self, device: torch.device, vocabulary: Words | None = None, image_model: str | os.PathLike[str] | None = None
    ) -> None:
        source = os.fspath(image_model or DEFAULT_IMAGE_MODEL)
        self._own = own_entries(vocabulary)
        self._images = OnDevice(lambda on: _shared(ImageTower, source, on), device)
        self._texts = OnDevice(lambda on: _shared(TextTower, source, on), device)
        self._seen: WeakKeyDictionary[Scene, SeenObjects | None] = WeakKeyDictionary()

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self._own, lambda names: self._texts.run(lambda tower: tower.embed(names)))

    def name(self, scene: Scene) -> Scene:
        """The scene with an appearance and better names for the objects that can be seen well and had none."""
        is_unchanged = scene.memory is not None and not scene.changes and not scene.changes.segmented
        sightings = [] if is_unchanged else sight(scene)
        if not sightings:
            return scene
        places, pictures, qualities = zip(*sightings, strict=True)
        appearances = self._images.run(lambda tower: tower.embed(np.stack(pictures)))
        seen = [replace(scene.objects[at], appearance=vector) for at, vector in zip(places, appearances, strict=True)]
        named = dict(zip(places, relabelled(seen, qualities, self.lexicon), strict=True))
        return replace(scene, objects=[named.get(place, obj) for place, obj in enumerate(scene.objects)])

    def evidence(self, scene: Scene, words: str) -> dict[str, np.ndarray]:
        """For the names in plain `words`, the probability (N,) that each of the scene's objects is that thing."""
        evidence: dict[str, np.ndarray] = {}

        def tell(name: str, places: np.ndarray | int, chances: np.ndarray | float) -> None:
            told = evidence.setdefault(name, np.zeros(len(scene.objects)))
            told[places] = np.maximum(told[places], chances)

        spoken = spoken_names(scene, words)
        for place, span in spoken.items():
            tell(words[span.start : span.stop], place, 1.0)
        seen = self._seen_objects(scene)
        if seen is None and not any(obj.taught_name for obj in scene.objects):
            return evidence
        for phrase in noun_phrases(words)[:_MAX_PHRASES]:
            if not phrase.noun or any(phrase.end - 1 in span for span in spoken.values()):
                continue
            for place in answering_to(scene, phrase):
                tell(phrase.looks, place, 1.0)
            if seen is not None:
                chances = chances_of(phrase, seen, self.lexicon)
                if chances.max() >= _WORTH_TELLING:
                    tell(phrase.looks, seen.places, chances)
        return evidence

    def warm_up_images(self) -> None:
        self._images.run(lambda tower: tower.embed(np.zeros((1, SIDE, SIDE, 3), np.uint8)))
        self.lexicon.vectors([])

    def warm_up_texts(self) -> None:
        self._texts.run(lambda tower: tower.embed(["box"]))
        self.lexicon.vectors([])

    def _seen_objects(self, scene: Scene) -> SeenObjects | None:
        if scene not in self._seen:
            seen = {place: obj for place, obj in enumerate(scene.objects) if _is_seen(obj)}
            places, objects = np.array(list(seen)), list(seen.values())
            scores = np.array([obj.score for obj in objects])
            self._seen[scene] = (
                SeenObjects(places, scores, self.lexicon.read(objects), color_shares(scene, objects)) if seen else None
            )
        return self._seen[scene]


def _shared(kind: type[_Tower], source: str, device: torch.device) -> _Tower:
    """One copy of a tower serves all the grounders of a process."""
    key = (kind, source, device)
    return _loaded.get(key) or _loaded.setdefault(key, kind(source, device))


def _is_seen(obj: SceneObject) -> bool:
    return obj.appearance is not None and obj.appearance.shape == (WIDTH,)
