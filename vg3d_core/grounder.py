"""The pipeline: a cloud becomes a scene once, and each sentence is answered from the scene."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.answer import Answer
from vg3d_core.checks import as_numbers
from vg3d_core.dialog.turn import respond
from vg3d_core.errors import InputError
from vg3d_core.language.sentence import normalize_sentence
from vg3d_core.models.device import OnDevice, choose_device
from vg3d_core.models.grounding import load_grounding
from vg3d_core.models.matcher import Match, Matcher
from vg3d_core.models.sam import DEFAULT_MASK_MODEL, Sam
from vg3d_core.models.segmentation import load_segmentation
from vg3d_core.models.weights import find_weights
from vg3d_core.naming.namer import Namer
from vg3d_core.naming.vocabulary import Words
from vg3d_core.perception.perceiver import find_objects
from vg3d_core.perception.second_opinion import picture_opinions
from vg3d_core.perception.segments import Segment, segment
from vg3d_core.perception.surface import Surface
from vg3d_core.scene import Cloud, Scene
from vg3d_core.tracking import MAX_MOVE_M, track_cloud, warm_up_tracking

MODELS = ("default",)
QUALITIES = ("fast", "fine")


class Grounder:
    """Finds the object that a sentence means. Each network loads when it is first needed.

    Args:
        model: the grounding model, one of MODELS.
        device: "cpu" or "cuda"; by default CUDA when there is one. A network that overfills the GPU moves to the CPU.
        weights: a folder that `vg3d train` wrote. A network that it lacks keeps the shipped weights.
        text_encoder: a folder with a copy of the pretrained text encoder, for use without the hub.
        quality: "fast" finds objects by geometry; "fine" also asks SAM 2 about a cloud's camera picture.
        mask_model: a folder with a copy of SAM 2.
        vocabulary: further names for objects: a list, or a text file with one on each line.
        image_model: a folder with a copy of SigLIP 2.
    """

    def __init__(
        self,
        model: str = "default",
        device: str | None = None,
        weights: str | os.PathLike[str] | None = None,
        text_encoder: str | os.PathLike[str] | None = None,
        *,
        quality: str = "fast",
        mask_model: str | os.PathLike[str] | None = None,
        vocabulary: Words | None = None,
        image_model: str | os.PathLike[str] | None = None,
    ) -> None:
        if model not in MODELS:
            raise InputError(f'Unknown model "{model}". This version has: {", ".join(MODELS)}.')
        if quality not in QUALITIES:
            raise InputError(f'Unknown quality "{quality}". Use "fast" or "fine".')
        self.device = choose_device(device)
        files = find_weights(Path(weights) if weights else None)
        encoder = os.fspath(text_encoder) if text_encoder else None
        self._segmenter = OnDevice(lambda on: load_segmentation(files["segmentation"]).to(on), self.device)
        masks = os.fspath(mask_model or DEFAULT_MASK_MODEL)
        self._sam = OnDevice(lambda on: Sam(on, masks), self.device) if quality == "fine" else None
        self._namer = Namer(self.device, vocabulary, image_model)
        self._matcher = OnDevice(lambda on: Matcher(load_grounding(files["grounding"], encoder), on), self.device)

    def perceive(
        self, cloud: Cloud, up: ArrayLike | None = None, previous: Scene | None = None, max_move_m: float = MAX_MOVE_M
    ) -> Scene:
        """Find and name the objects of a cloud.

        Args:
            up: (3,) in the cloud's frame. If it is left out and the cloud does not say, it is estimated.
            previous: the scene of an earlier cloud in the same frame. Its objects keep their ids, even if they have
                moved by up to `max_move_m`, and only what has changed is recomputed.
        """
        scene = track_cloud(cloud, up, previous, partial(find_objects, segment=self._segment), max_move_m)
        return self._namer.name(scene)

    def ground(
        self, scene: Scene, sentence: str, viewpoint: ArrayLike | None = None, previous: Answer | None = None
    ) -> Answer:
        """Answer a sentence. "Left" and "behind" are judged from `viewpoint` (3,), by default the scene's own.

        With `previous`, the speaker's last answer, the sentence may be a reply to its question: "the left one".
        """
        if not isinstance(scene, Scene):
            raise InputError(f"Expected a Scene, not {type(scene).__name__}. Make one with perceive(cloud).")
        words = normalize_sentence(sentence)
        viewer = scene.viewpoint if viewpoint is None else as_numbers(viewpoint, "viewpoint", (3,))
        words = self._matcher.run(lambda matcher: matcher.mend_spelling(scene, words))

        def match(words: str) -> Match:
            evidence = self._namer.evidence(scene, words)
            return self._matcher.run(lambda matcher: matcher.match(scene, words, viewer, evidence))

        return respond(match, scene, words, viewer, previous)

    def prepare(self, scene: Scene) -> None:
        """Do now what the first sentence about a scene would wait for: read its names and appearances."""
        self._namer.evidence(scene, "")
        self._matcher.run(lambda matcher: matcher.prepare(scene))

    def warm_up(self) -> None:
        """Load and compile everything now, so that the first real cloud and sentence do not wait for it."""
        self.warm_up_perception()
        self.warm_up_grounding()
        self.warm_up_names()

    def warm_up_perception(self) -> None:
        """The half of `warm_up` for a process that only perceives."""
        self.perceive(Cloud(np.random.default_rng(0).random((500, 3)) * (0.3, 0.3, 0.01)))
        warm_up_tracking()
        self._namer.warm_up_images()

    def warm_up_grounding(self) -> None:
        """The half of `warm_up` for a process that only answers."""
        self.ground(Scene.from_boxes(["box"] * 2, [(0, 0, 0), (2, 0, 0)], [(1, 1, 1)] * 2), "the box")

    def warm_up_names(self) -> None:
        """For a process that answers about perceived scenes. Scenes of boxes never need it."""
        self._namer.warm_up_texts()

    def _segment(self, surface: Surface) -> list[Segment]:
        sam = self._sam
        opinion = (lambda seen, pool: sam.run(lambda model: picture_opinions(model, seen, pool))) if sam else None
        return self._segmenter.run(lambda network: segment(surface, network, opinion))
