"""A scene as the grounding network sees it: arrays in the level frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.language.sentence import plain_words
from vg3d_core.scene import Scene

NAMES_PER_OBJECT = 5


class Vocabulary(dict[str, int]):
    """Numbers each name in the order of its first look-up."""

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


@dataclass
class ObjectTable:
    """N objects, z up, walls along the axes.

    Attributes:
        centers, sizes: (N, 3) axis-aligned boxes, in metres.
        colors: (N, 3) from 0 to 1; NaN where unknown.
        scores: (N,) confidence that each is an object.
        names, name_weights: (N, NAMES_PER_OBJECT) numbers in a Vocabulary, and their probabilities.
    """

    centers: np.ndarray
    sizes: np.ndarray
    colors: np.ndarray
    scores: np.ndarray
    names: np.ndarray
    name_weights: np.ndarray

    def __len__(self) -> int:
        return len(self.centers)

    @classmethod
    def from_scene(cls, scene: Scene, vocabulary: Vocabulary) -> ObjectTable:
        """The table of a scene with at least one object. Its names are added to `vocabulary`."""
        objects = scene.objects
        turns = scene.axes @ Rotation.from_quat([obj.box.orientation for obj in objects]).as_matrix()
        names = np.zeros((len(objects), NAMES_PER_OBJECT), np.int64)
        weights = np.zeros(names.shape)
        for row, obj in enumerate(objects):
            for column, (name, weight) in enumerate(list(obj.names.items())[:NAMES_PER_OBJECT]):
                names[row, column], weights[row, column] = vocabulary[plain_words(name)], weight
        return cls(
            centers=np.array([obj.box.center for obj in objects]) @ scene.axes.T,
            sizes=np.einsum("nij,nj->ni", np.abs(turns), [obj.box.size for obj in objects]),
            colors=np.array([np.full(3, np.nan) if obj.color is None else obj.color / 255 for obj in objects]),
            scores=np.array([obj.score for obj in objects]),
            names=names,
            name_weights=weights,
        )

    def with_evidence(self, names: np.ndarray, chances: np.ndarray) -> ObjectTable:
        """Each object gets the further `names` (P,) with probabilities `chances` (N, P); its own share the rest."""
        chances = chances / chances.sum(1, keepdims=True).clip(1)
        numbers = np.hstack([self.names, np.broadcast_to(names, chances.shape)])
        weights = np.hstack([self.name_weights * (1 - chances.sum(1, keepdims=True)), chances])
        best = np.argsort(-weights, axis=1, kind="stable")[:, :NAMES_PER_OBJECT]
        return replace(
            self, names=np.take_along_axis(numbers, best, 1), name_weights=np.take_along_axis(weights, best, 1)
        )

    def origin(self) -> np.ndarray:
        """(3,) the middle of the scene's footprint, at the height of its lowest point."""
        low, high = (self.centers - self.sizes / 2).min(0), (self.centers + self.sizes / 2).max(0)
        return np.append((low + high)[:2] / 2, low[2])
