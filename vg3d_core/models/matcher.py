"""Run the grounding network on one sentence, reusing what it worked out about the scene."""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn import functional

from vg3d_core.models.grounding import GroundingNetwork
from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.models.text_encoder import Names
from vg3d_core.scene import Scene, SceneObject

_MAX_REMEMBERED_NAMES = 10_000
_TEMPERATURE = 2.5
_KIND_EXPONENT = 0.5


class Match(NamedTuple):
    """Probabilities (K,) over the objects that survived pruning. What `target` or `destination` lack of 1 is "none".

    `left_out` counts the objects that the sentence may be about, but that there was no room to compare.
    """

    objects: list[SceneObject]
    target: np.ndarray
    destination: np.ndarray
    anchor: np.ndarray
    left_out: int = 0


class _EncodedScene(NamedTuple):
    objects: ObjectBatch
    names: Names
    origin: np.ndarray


class Matcher:
    """Safe to call from several threads."""

    def __init__(self, network: GroundingNetwork, device: torch.device) -> None:
        self._network, self._device = network.to(device), device
        self._scenes: WeakKeyDictionary[Scene, _EncodedScene] = WeakKeyDictionary()
        self._names: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}
        self._lock = threading.Lock()

    @torch.inference_mode()
    def match(self, scene: Scene, words: str, viewpoint: np.ndarray | None) -> Match:
        """Match normalised `words` to a scene's objects, seen from `viewpoint` (3,) in the cloud's frame."""
        if not scene.objects:
            return Match([], np.empty(0), np.empty(0), np.empty(0))
        with self._lock:
            if scene not in self._scenes:
                self._scenes[scene] = self._encode(scene)
            objects, names, origin = self._scenes[scene]
            tokens = self._network.text.tokenize([words])
        viewer = np.full(3, np.nan) if viewpoint is None else scene.axes @ viewpoint - origin
        logits = self._network(tokens, objects, names, objects.centers.new_tensor(viewer[None]))
        return Match(
            [scene.objects[index] for index in logits.kept[0].tolist()],
            _calibrated(logits.target[0], logits.kind[0]).cpu().numpy(),
            logits.destination[0].softmax(0)[:-1].cpu().numpy(),
            logits.anchor[0].sigmoid().cpu().numpy(),
            int(logits.left_out[0]),
        )

    def _encode(self, scene: Scene) -> _EncodedScene:
        vocabulary = Vocabulary()
        table = ObjectTable.from_scene(scene, vocabulary)
        if len(self._names) > _MAX_REMEMBERED_NAMES:
            self._names.clear()
        if new := [name for name in vocabulary if name not in self._names]:
            self._names.update(zip(new, zip(*self._network.text.embed_names(new), strict=True), strict=True))
        meanings, pieces = zip(*(self._names[name] for name in vocabulary), strict=True)
        names = Names(torch.stack(meanings), torch.stack(pieces))
        return _EncodedScene(ObjectBatch.from_tables([table]).to(self._device), names, table.origin())


def _calibrated(target: torch.Tensor, kind: torch.Tensor) -> torch.Tensor:
    """(K,) probabilities from the `target` (K + 1,) and `kind` (K,) logits.

    The network is too sure of its choice among objects of the right kind. The constants are fitted on the dev rooms.
    """
    among_objects = (target[:-1] / _TEMPERATURE + _KIND_EXPONENT * functional.logsigmoid(kind)).softmax(0)
    return among_objects * (1 - target.softmax(0)[-1])
