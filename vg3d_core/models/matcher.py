"""Run the grounding network on one sentence, reusing what it worked out about the scene."""

import threading
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn import functional

from vg3d_core.language.sentence import plain_words
from vg3d_core.language.spelling import mend_spelling
from vg3d_core.models.grounding import GroundingNetwork
from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.models.packing import pack_linear_layers
from vg3d_core.models.text_encoder import Names
from vg3d_core.scene import Scene, SceneObject

_MAX_REMEMBERED_NAMES = 10_000
_TEMPERATURE = 2.0
_KIND_EXPONENT = 0.25


class Match(NamedTuple):
    """Probabilities for a sentence of W words, over the K objects that survived pruning.

    Attributes:
        target, destination: (K,). What they lack of 1 is "none".
        anchor: (K,) that the sentence leans on the object.
        kind, fits: (K,) that it is of the target's kind; that it fits the whole description.
        several, request: that the sentence asks for all that fit; that it asks for an object at all.
        roles: (W, 3) that a word names the target, an anchor or the destination.
        likeness: (K, W) up to 1, how like each word is to the object's names. Not a probability.
        sureness: (K,) the probability of each object's likeliest name, given the evidence.
        evidence: for each name that came with the sentence, the probability (K,) that it is each object's.
        left_out: how many objects the sentence may be about, but there was no room to compare.
    """

    objects: list[SceneObject]
    target: np.ndarray
    destination: np.ndarray
    anchor: np.ndarray
    kind: np.ndarray
    fits: np.ndarray
    several: float
    request: float
    roles: np.ndarray
    likeness: np.ndarray
    left_out: int = 0
    sureness: np.ndarray | None = None
    evidence: Mapping[str, np.ndarray] | None = None


class _EncodedScene(NamedTuple):
    table: ObjectTable
    vocabulary: Vocabulary
    objects: ObjectBatch
    names: Names


class Matcher:
    """Safe to call from several threads."""

    def __init__(self, network: GroundingNetwork, device: torch.device) -> None:
        self._network, self._device = network.to(device), device
        if device.type == "cpu":
            pack_linear_layers(network)
        self._scenes: WeakKeyDictionary[Scene, _EncodedScene] = WeakKeyDictionary()
        self._names: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}
        self._lock = threading.Lock()

    def mend_spelling(self, scene: Scene, words: str) -> str:
        names = (name for obj in scene.objects for name in (*obj.names, obj.taught_name or ""))
        return mend_spelling(words, map(plain_words, set(names)), self._network.text.dictionary)

    @torch.inference_mode()
    def prepare(self, scene: Scene) -> None:
        if scene.objects:
            with self._lock:
                self._encoded(scene)

    @torch.inference_mode()
    def match(
        self, scene: Scene, words: str, viewpoint: np.ndarray | None, evidence: Mapping[str, np.ndarray] | None = None
    ) -> Match:
        """Match normalised `words` to a scene's objects, seen from `viewpoint` (3,) in the cloud's frame.

        `evidence` gives further names, each with the probability (N,) that it is each object's.
        """
        count = len(words.split())
        if not scene.objects:
            none = np.empty(0)
            return Match([], none, none, none, none, none, 0.0, 1.0, np.zeros((count, 3)), np.empty((0, count)))
        with self._lock:
            encoded = self._with_evidence(self._encoded(scene), evidence) if evidence else self._encoded(scene)
            tokens, word_of_token = self._network.text.tokenize([words])
        viewer = np.full(3, np.nan) if viewpoint is None else scene.axes @ viewpoint - encoded.table.origin()
        objects = encoded.objects
        spare = objects.present.new_tensor([[obj.is_alternative for obj in scene.objects]])
        logits = self._network(tokens, objects, encoded.names, objects.centers.new_tensor(viewer[None]), spare)

        def by_word(by_token: torch.Tensor) -> np.ndarray:
            """(W, C) the largest of each word's tokens (T, C). The last row takes the tokens of no word."""
            values = np.zeros((count + 1, by_token.shape[1]))
            np.maximum.at(values, word_of_token[0].clip(max=count), by_token.cpu().numpy())
            return values[:-1]

        kept = logits.kept[0].tolist()
        anchor, kind, fits = torch.cat([logits.anchor, logits.kind, logits.fits]).sigmoid().cpu().numpy()
        return Match(
            [scene.objects[index] for index in kept],
            _calibrated(logits.target[0], logits.kind[0]).cpu().numpy(),
            logits.destination[0].softmax(0)[:-1].cpu().numpy(),
            anchor,
            kind,
            fits,
            float(logits.several.sigmoid()),
            float(logits.request.sigmoid()),
            by_word(logits.roles[0].softmax(-1)[:, 1:]),
            by_word(logits.likeness[0].T).T,
            int(logits.left_out[0]),
            encoded.table.name_weights.max(1)[kept],
            {name: chances[kept] for name, chances in (evidence or {}).items()},
        )

    def _encoded(self, scene: Scene) -> _EncodedScene:
        if scene not in self._scenes:
            vocabulary = Vocabulary()
            table = self._network.reviser.revise(ObjectTable.from_scene(scene, vocabulary), vocabulary)
            self._scenes[scene] = self._encode(table, vocabulary)
        return self._scenes[scene]

    def _with_evidence(self, scene: _EncodedScene, evidence: Mapping[str, np.ndarray]) -> _EncodedScene:
        vocabulary = Vocabulary(scene.vocabulary)
        names = np.array([vocabulary[name] for name in evidence])
        return self._encode(scene.table.with_evidence(names, np.column_stack(list(evidence.values()))), vocabulary)

    def _encode(self, table: ObjectTable, vocabulary: Vocabulary) -> _EncodedScene:
        if len(self._names) > _MAX_REMEMBERED_NAMES:
            self._names.clear()
        if new := [name for name in vocabulary if name not in self._names]:
            self._names.update(zip(new, zip(*self._network.text.embed_names(new), strict=True), strict=True))
        meanings, pieces = zip(*(self._names[name] for name in vocabulary), strict=True)
        names = Names(torch.stack(meanings), torch.stack(pieces))
        return _EncodedScene(table, vocabulary, ObjectBatch.from_tables([table]).to(self._device), names)


def _calibrated(target: torch.Tensor, kind: torch.Tensor) -> torch.Tensor:
    """(K,) probabilities from the `target` (K + 1,) and `kind` (K,) logits.

    The network is too sure of its choice among objects of the right kind. The constants are fitted on the dev rooms.
    """
    among_objects = (target[:-1] / _TEMPERATURE + _KIND_EXPONENT * functional.logsigmoid(kind)).softmax(0)
    return among_objects * (1 - target.softmax(0)[-1])
