"""The objects that a question is about, and the traits that tell them apart."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.dialog.colors import FITS, NEUTRAL, color_name, lightness, misfit
from vg3d_core.scene import Scene, SceneObject

# The least difference that a person would name: radians, natural logarithms, heights of the object, CIELAB units.
_MARGINS = {"side": 0.06, "distance": 0.15, "volume": 0.4, "height": 0.2, "level": 0.7, "lightness": 18.0}
_WIDEST_BEARING = math.radians(85)
_COLOR_MARGIN = 6.0
_TINTED = 8.0
_NO_LANDMARKS = {"floor", "ceiling", "wall", "object"}
_SURE = 0.4


class Lineup:
    """Without a `viewpoint` (3,), nothing is left, right, near or far."""

    def __init__(self, objects: Sequence[SceneObject], scene: Scene, viewpoint: np.ndarray | None) -> None:
        self.objects, self._scene, self._viewpoint = list(objects), scene, viewpoint

    def ranked(self, trait: str, sign: int, rank: int, among: Sequence[SceneObject]) -> SceneObject | None:
        """Number `rank`, from 0, from the high (`sign` 1) or low (-1) end of a trait, if its place is clear."""
        if trait not in self._traits or not 0 <= rank < len(among):
            return None
        values = self._traits[trait]
        order = sorted(among, key=lambda obj: -sign * values[obj])
        neighbours = order[max(rank - 1, 0) : rank] + order[rank + 1 : rank + 2]
        is_clear = all(abs(values[obj] - values[order[rank]]) >= _MARGINS[trait] for obj in neighbours)
        return order[rank] if is_clear else None

    def colored(self, name: str, among: Sequence[SceneObject]) -> list[SceneObject]:
        """Those that go best by a colour's name."""
        misfits = {obj: misfit(obj, name) for obj in among if obj.color is not None}
        if name not in NEUTRAL:  # every hue is close to white and gray, so those count only if nothing fits better
            hued = min((value for obj, value in misfits.items() if color_name(obj) not in NEUTRAL), default=math.inf)
            limit = min(hued, _TINTED)
            misfits = {obj: value for obj, value in misfits.items() if color_name(obj) not in NEUTRAL or value < limit}
        best = min(misfits.values(), default=math.inf)
        return [obj for obj, value in misfits.items() if value < best + _COLOR_MARGIN] if best <= FITS else []

    def landmarks(self) -> dict[SceneObject, str]:
        """For each object that has one, the name of a unique thing close by, to which it is clearly the nearest."""
        things = [obj for obj in self._scene.objects if not obj.is_alternative]
        counts, own = Counter(obj.label for obj in things), {obj.label for obj in self.objects}
        others = [
            obj
            for obj in things
            if counts[obj.label] == 1
            and obj.label not in own | _NO_LANDMARKS
            and obj.score * obj.names.get(obj.label, 1) >= _SURE
        ]
        if not others:
            return {}
        centers, halves = _level_boxes([*self.objects, *others], self._scene.axes)
        count = len(self.objects)
        apart = np.abs(centers[:count, None] - centers[count:]) - halves[:count, None] - halves[count:]
        gaps = np.linalg.norm(apart.clip(0), axis=-1)
        width = 2 * halves[:count].max(-1, keepdims=True)
        runner_up = np.partition(gaps, 1, axis=0)[1] if count > 1 else np.inf
        gaps[(1.5 * gaps + 0.5 * width > runner_up) | (gaps > 2 * width)] = np.inf
        gaps += 0.1 * np.linalg.norm(centers[:count, None] - centers[count:], axis=-1)
        return {
            obj: others[row.argmin()].label for obj, row in zip(self.objects, gaps, strict=True) if row.min() < np.inf
        }

    @cached_property
    def _traits(self) -> dict[str, dict[SceneObject, float]]:
        centers = np.array([obj.box.center for obj in self.objects]) @ self._scene.axes.T
        sizes = np.array([obj.box.size for obj in self.objects]) + 1e-3
        traits = {
            "volume": np.log(sizes).sum(1),
            "height": np.log(sizes[:, 2]),
            "level": (centers[:, 2] - sizes[:, 2] / 2) / max(sizes[:, 2].mean(), 0.1),
            "lightness": np.array([lightness(obj) for obj in self.objects]),
        }
        if self._viewpoint is not None:
            sights = (centers - self._scene.axes @ self._viewpoint) @ (1, 1j, 0)
            traits["distance"] = np.log(np.abs(sights) + 1e-3)
            bearings = -np.angle(sights * np.conj((sights / (np.abs(sights) + 1e-9)).sum()))
            if np.abs(bearings).max() < _WIDEST_BEARING:
                traits["side"] = bearings
        return {trait: dict(zip(self.objects, values.tolist(), strict=True)) for trait, values in traits.items()}


def _level_boxes(objects: Sequence[SceneObject], axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres (N, 3) and half sizes (N, 3) of the boxes around the objects in the level frame."""
    turns = np.abs(axes @ Rotation.from_quat([obj.box.orientation for obj in objects]).as_matrix())
    sizes = np.array([obj.box.size for obj in objects])
    return np.array([obj.box.center for obj in objects]) @ axes.T, (turns @ sizes[..., None])[..., 0] / 2
