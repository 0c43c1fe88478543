"""From the previous scene and what is new to the next scene."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.errors import InputError
from vg3d_core.perception.perceiver import describe_points
from vg3d_core.perception.points import MIN_POINTS
from vg3d_core.scene import Changes, Cloud, Scene, as_up
from vg3d_core.tracking.comparison import SAME, Comparison
from vg3d_core.tracking.evidence import Evidence, of_fresh, of_known
from vg3d_core.tracking.grid import same_color
from vg3d_core.tracking.identity import MAX_MOVE_M, pair_up
from vg3d_core.tracking.memory import NO_POINTS, Memory, Points, Trace, places_in
from vg3d_core.tracking.update import Update

_MOSTLY_SAME = 0.8
# The segmenter has learnt from whole rooms, so it gets about a room's worth around a change.
_CONTEXT_M = 2.5
_LEAST_CONTEXT_POINTS = 5_000
_SAME_UP = np.cos(np.radians(3))


def track_cloud(
    cloud: Cloud,
    up: ArrayLike | None,
    previous: Scene | None,
    find_objects: Callable[[Cloud, ArrayLike | None], Scene],
    max_move_m: float = MAX_MOVE_M,
) -> Scene:
    """The scene of a cloud in the frame of `previous`.

    `find_objects` takes a cloud and its up. It runs only if the points differ, and in a large map only near them.
    """
    _check(previous, max_move_m)
    if previous is None or not isinstance(cloud, Cloud):
        return track_scene(find_objects(cloud, up), None)
    # A cloud that has no word on its sensor may have been recognised as a camera's.
    was_optical = previous.viewpoint is not None and not previous.viewpoint.any()
    viewpoint = previous.viewpoint if cloud.viewpoint is None and was_optical else cloud.viewpoint
    step = _Step(previous, cloud, viewpoint)
    up = cloud.up if up is None else as_up(up)
    if step.is_mostly_same():
        up = previous.axes[2] if up is None else up
        if up @ previous.axes[2] > _SAME_UP and previous.objects:
            scene = Scene([], previous.axes, viewpoint, cloud)
            if not len(step.changed_places):
                return step.finish(scene, (), max_move_m, segmented=False)
            if part := step.around_changes(cloud):
                return step.finish(
                    replace(scene, objects=find_objects(part, up).objects), (), max_move_m, segmented=True
                )
    return step.finish(find_objects(cloud, up), (), max_move_m, segmented=True)


def track_scene(
    scene: Scene, previous: Scene | None, max_move_m: float = MAX_MOVE_M, keys: Sequence[str] = ()
) -> Scene:
    """A scene that was made by itself, as by `Scene.from_boxes`, with the ids of `previous` and its changes.

    Args:
        max_move_m: how far an object may have moved and still be the same.
        keys: a tracking detector's own id for each object; empty where it has none. An object with a key that is
            a number gets that as its id, unless this or a higher id was given before.
    """
    _check(previous, max_move_m)
    if len(keys) not in (0, len(scene.objects)):
        raise InputError(f"keys must hold one id for each of the {len(scene.objects)} objects, not {len(keys)}.")
    if previous is None and not any(keys):
        changes = Changes(added=tuple(obj.id for obj in scene.objects), segmented=scene.cloud is not None)
        return replace(scene, changes=changes, memory=Memory.of(scene))
    step = _Step(previous or Scene([]), scene.cloud, scene.viewpoint)
    return step.finish(scene, keys, max_move_m, segmented=scene.cloud is not None)


def start_afresh(scene: Scene) -> Scene:
    """An empty `previous` that keeps only the taught objects of `scene`, as hidden ones, and gives no id again."""
    memory = scene.memory or Memory.of(scene)
    taught = [obj for obj in (*memory.hidden, *scene.objects) if obj.taught_name]
    points, traces = memory.points if taught else None, {obj.id: memory.traces[obj.id] for obj in taught}
    return replace(scene, objects=[], cloud=None, memory=replace(memory, points=points, traces=traces, hidden=taught))


def warm_up_tracking() -> None:
    """Compile now what the second cloud of a stream would wait for."""
    random, scene = np.random.default_rng(0), None
    for kind, depth in ((np.float32, 1.0), (np.float64, 0.9)):
        cloud = Cloud(random.uniform((0, 0, depth), (0.05, 0.05, depth), (500, 3)).astype(kind), optical=True)
        empty = Scene([], viewpoint=cloud.viewpoint, cloud=cloud)
        scene = track_scene(replace(empty, objects=describe_points(empty, [np.arange(250)])), scene)
    same_color(np.zeros((1, 3), np.uint8), 0, np.zeros((1, 3), np.uint8), 0)


def _check(previous: Scene | None, max_move_m: float) -> None:
    if not isinstance(previous, Scene | None):
        raise InputError(f"previous must be the Scene of an earlier cloud, not {type(previous).__name__}.")
    if not max_move_m >= 0:
        raise InputError(f"max_move_m must be 0 or more, not {max_move_m}.")


class _Step:
    """The known objects, weighed against a new cloud."""

    def __init__(self, previous: Scene, cloud: Cloud | None, viewpoint: np.ndarray | None) -> None:
        self._previous = previous
        memory = previous.memory or Memory.of(previous)
        self._points: Points | None = None
        self._valid: np.ndarray = NO_POINTS
        if cloud is not None:
            self._points, self._valid = Points.of(cloud, viewpoint)
        self._comparison = Comparison(memory.points, self._points) if memory.points and self._points else None
        # Whoever has changed the scene's objects has the last word.
        in_use = {obj.taught_name for obj in previous.objects if obj.taught_name}
        self._memory = memory = replace(
            memory,
            hidden=[obj for obj in memory.hidden if obj.taught_name not in in_use],
            taken=[(obj, trace) for obj, trace in memory.taken if obj.taught_name not in in_use],
        )
        objects = {obj.id: obj for obj in (*memory.hidden, *previous.objects)}
        unknown = {obj.id: Trace(NO_POINTS, frozenset(obj.names), obj.box) for obj in objects.values()}
        self._known = of_known(list(objects.values()), unknown | memory.traces, self._comparison)
        self._visible = {obj.id for obj in previous.objects}

    def is_mostly_same(self) -> bool:
        if self._comparison is None or len(self._valid) < MIN_POINTS:
            return False
        return bool(np.mean(self._comparison.new.verdict == SAME) > _MOSTLY_SAME)

    @cached_property
    def changed_places(self) -> np.ndarray:
        """(K, 3) where there is something for the segmenter to look at, from the origin of the new points."""
        assert self._comparison is not None
        hidden = [one.trace.points for one in self._known if one.obj.id not in self._visible]
        shifted = [one for one in self._known if one.obj.id in self._visible and one.is_shifted]
        return np.concatenate(
            [
                self._comparison.changed_places(ignored=np.concatenate([NO_POINTS, *hidden])),
                *(one.obj.box.corners() - self._comparison.after.origin for one in shifted),
            ]
        )

    def around_changes(self, cloud: Cloud) -> Cloud | None:
        """The cloud with NaN for the points far from any change. None if that saves little."""
        assert self._points is not None
        level = self._previous.axes[:2].astype(np.float32)
        changed, (x, y) = self.changed_places @ level.T, level @ self._points.xyz.T
        low, high = changed.min(0) - _CONTEXT_M, changed.max(0) + _CONTEXT_M
        near = self._valid[(x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])]
        if not _LEAST_CONTEXT_POINTS < len(near) < len(self._valid) / 2:
            return None
        xyz = np.full_like(cloud.xyz, np.nan)
        xyz[near] = cloud.xyz[near]
        return Cloud(xyz, cloud.rgb, optical=cloud.optical, views=cloud.views)

    def finish(self, scene: Scene, keys: Sequence[str], max_move_m: float, segmented: bool) -> Scene:
        if scene.axes[2] @ self._previous.axes[2] <= _SAME_UP:
            for one in self._known:
                one.differs = one.displaced = True  # its box is no longer upright
        for one in self._known:
            if one.is_quiet and not segmented and (one.obj.id in self._visible or one.present < _MOSTLY_SAME):
                one.present, one.absent = float(one.obj.id in self._visible), 0.0  # a speck must not flicker
        count = len(scene.objects)
        owned = [NO_POINTS] * count if scene.cloud is None else places_in(self._valid, len(scene.cloud), scene)
        uses = Counter(keys)
        keys = [key if uses[key] == 1 else "" for key in keys] or [""] * count
        fresh: list[Evidence] = [
            of_fresh(obj, np.sort(points), key, self._comparison)
            for obj, points, key in zip(scene.objects, owned, keys, strict=True)
        ]
        update = Update(scene, self._memory, self._visible, self._points, self._valid, self._comparison)
        return update.apply(self._known, fresh, pair_up(self._known, fresh, max_move_m), segmented)
