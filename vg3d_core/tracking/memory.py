"""What tracking keeps between clouds. Points stay as they were first seen, so that a slow drift adds up."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from vg3d_core.perception.points import readings_of
from vg3d_core.scene import Box, Cloud, Scene, SceneObject

NO_POINTS = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Points:
    """`xyz` (N, 3) float32 metres from `origin` (3,), which is where the sensor stood if `is_view`; `rgb` or None."""

    xyz: np.ndarray
    rgb: np.ndarray | None
    origin: np.ndarray
    is_view: bool

    @classmethod
    def of(cls, cloud: Cloud, viewpoint: np.ndarray | None) -> tuple[Points, np.ndarray]:
        """A copy of the cloud's real readings, and their indices (N,) in it."""
        valid, xyz, origin = readings_of(cloud, viewpoint)
        rgb = None if cloud.rgb is None else cloud.rgb.take(valid, axis=0)
        return cls(xyz.astype(np.float32), rgb, origin, viewpoint is not None), valid


@dataclass(frozen=True, eq=False)
class Trace:
    """What is known of one object.

    Attributes:
        points: (M,) its places in the memory's points.
        kinds: the names that its segment or detection had.
        place: its box when it was last reported as new or moved.
        key: its detector's id for it, if any.
    """

    points: np.ndarray
    kinds: frozenset[str]
    place: Box
    key: str = ""


@dataclass(frozen=True, eq=False)
class Memory:
    """The state of tracking.

    Attributes:
        points: None for scenes of boxes alone.
        traces: by id, of the scene's objects and of the hidden ones.
        hidden: objects out of sight, the longest hidden first.
        taken: removed objects that had been taught a name.
    """

    points: Points | None
    traces: dict[int, Trace]
    next_id: int
    hidden: list[SceneObject] = field(default_factory=list)
    taken: list[tuple[SceneObject, Trace]] = field(default_factory=list)

    @classmethod
    def of(cls, scene: Scene) -> Memory:
        """The memory of a scene that has no past."""
        points, owned = None, [NO_POINTS] * len(scene.objects)
        if scene.cloud is not None:
            points, valid = Points.of(scene.cloud, scene.viewpoint)
            owned = places_in(valid, len(scene.cloud), scene)
        traces = {
            obj.id: Trace(own, frozenset(obj.names), obj.box) for obj, own in zip(scene.objects, owned, strict=True)
        }
        return cls(points, traces, int(max(traces, default=-1)) + 1)


def places_in(valid: np.ndarray, count: int, scene: Scene) -> list[np.ndarray]:
    """Each object's points as places in `valid` (N,), which lists some of the cloud's `count` points."""
    place = np.full(count, -1, np.int32)
    place[valid] = np.arange(len(valid))
    return [own[own >= 0] for own in (place[obj.indices] for obj in scene.objects)]
