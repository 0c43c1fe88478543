"""Make the next scene and its memory, once it is known which segment is which object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.handover.axes import turned_like
from vg3d_core.perception.perceiver import describe_points
from vg3d_core.scene import Box, Changes, Scene, SceneObject
from vg3d_core.tracking.comparison import EMPTY, SAME, UNSEEN, Comparison
from vg3d_core.tracking.evidence import Evidence, of_fresh
from vg3d_core.tracking.identity import NOISE_M, has_moved, is_gone, is_twin, stays
from vg3d_core.tracking.intruders import find_intruders
from vg3d_core.tracking.memory import NO_POINTS, Memory, Points, Trace

MAX_HIDDEN = 100
MAX_HIDDEN_POINTS = 500_000

_MAX_GIVEN_ID = 1 << 30
_POSE_ERROR_M = 0.03
_VACATED = 0.25
_MUCH_KNOWN = 0.8
_SURE = 0.7


@dataclass(eq=False)
class _Entry:
    """An object of the next scene, with its `points` (M,) in the new cloud.

    If it is `anchored`, the memory keeps its old points and adds only those that are `extra`.
    """

    obj: SceneObject
    trace: Trace
    points: np.ndarray
    anchored: bool = False
    extra: np.ndarray | None = None


class Update:
    """`scene` holds the fresh objects, `visible` the previous scene's ids, and `valid` (N,) the cloud's `points`."""

    def __init__(
        self,
        scene: Scene,
        memory: Memory,
        visible: set[int],
        points: Points | None,
        valid: np.ndarray,
        comparison: Comparison | None,
    ) -> None:
        self._scene, self._memory, self._visible = scene, memory, visible
        self._points, self._valid, self._comparison = points, valid, comparison
        self._next_id = max(memory.next_id, int(max(visible, default=-1)) + 1)
        self._taken = list(memory.taken)
        self._moved: list[int] = []

    def apply(
        self, known: list[Evidence], fresh: list[Evidence], pairs: dict[Evidence, Evidence], segmented: bool
    ) -> Scene:
        merged = self._superseded(known, fresh, pairs)
        entries = [
            self._continued(old, pairs.get(old)) for old in known if old in pairs or (stays(old) and old not in merged)
        ]
        lost = [old for old in known if old not in pairs and not stays(old)]
        # A tracking detector knows its object again, wherever it was.
        hidden = [old for old in lost if old.trace.key or not is_gone(old)]
        self._taken += [(old.obj, old.trace) for old in lost if old not in hidden and old.obj.taught_name]
        if segmented or self._comparison is None:
            paired = set(pairs.values())
            entries += self._newcomers([new for new in fresh if new not in paired], known, entries)
            entries = self._without_surplus(entries, len(fresh))
            self._share_out(entries)

        now = {entry.obj.id for entry in entries}
        out_of_sight = {old.obj.id for old in hidden}
        changes = Changes(
            added=tuple(sorted(now - self._visible)),
            moved=tuple(sorted(now.intersection(self._moved))),
            removed=tuple(sorted({old.obj.id for old in known} - now - out_of_sight)),
            hidden=tuple(sorted(out_of_sight & self._visible)),
            segmented=segmented,
        )
        objects = [
            entry.obj if self._points is None else replace(entry.obj, indices=self._valid[entry.points])
            for entry in sorted(entries, key=lambda entry: (entry.obj.is_alternative, entry.obj.id))
        ]
        memory = self._remember(entries, hidden, known, segmented)
        return replace(self._scene, objects=objects, changes=changes, memory=memory)

    def _continued(self, old: Evidence, new: Evidence | None) -> _Entry:
        """A known object stays as it was, unless the points show it changed or show more of it."""
        comparison = self._comparison
        if new is None:
            # From elsewhere, a part of it is all that there is to fit a box to.
            if not old.displaced or (comparison is not None and comparison.has_sensor_moved):
                return _Entry(old.obj, old.trace, old.points, anchored=not old.differs)
            (refitted,) = describe_points(self._scene, [self._valid[old.points]])
            return _Entry(replace(old.obj, box=turned_like(refitted.box, old.obj.box)), old.trace, old.points)
        if comparison is not None and not old.displaced and stays(old):
            # Whatever now stands in space that was empty is not part of an object that has not moved.
            is_outgrown = new.differs and not (comparison.is_still and new.displaced) and _outgrows(new, old.obj.box)
            if not is_outgrown:
                revealed = comparison.new.verdict[new.points] > (EMPTY if comparison.is_still else SAME)
                extra = new.points[revealed & ~np.isin(new.points, old.points)]
                points = np.sort(np.append(old.points, extra), kind="stable")
                return _Entry(old.obj, old.trace, points, not old.differs, extra)

        box, trace = turned_like(new.obj.box, old.obj.box), replace(old.trace, kinds=new.trace.kinds)
        if self._has_moved(old, new):
            self._moved.append(old.obj.id)
            trace = replace(trace, place=box)
        elif abs(np.log((box.size + NOISE_M) / (trace.place.size + NOISE_M))).max() > 0.2:
            trace = replace(trace, place=box)
        # It is named anew if it may show another side, or much more of itself.
        is_familiar = comparison is not None and new.present > 0.5 and old.obj.id not in self._moved
        named = old.obj if is_familiar or old.obj.taught_name else new.obj
        obj = replace(named, id=old.obj.id, box=box, indices=new.obj.indices, is_alternative=new.obj.is_alternative)
        return _Entry(replace(obj, color=new.obj.color, score=new.obj.score), trace, new.points)

    def _has_moved(self, old: Evidence, new: Evidence) -> bool:
        if self._comparison is None:
            return has_moved(old, new, NOISE_M)
        if self._comparison.has_sensor_moved:
            has_left = (old.displaced or not old.present) and min(old.absent, new.absent) > _VACATED
            return has_left and has_moved(old, new, _POSE_ERROR_M)
        return has_moved(old, new, NOISE_M / 2)

    def _superseded(
        self, known: list[Evidence], fresh: list[Evidence], pairs: dict[Evidence, Evidence]
    ) -> set[Evidence]:
        """Fragments of things that show more fully now, and are surer segments for it."""
        if self._comparison is None or self._comparison.is_still:
            return set()
        before = {new: old for old, new in pairs.items()}
        score = np.zeros(len(self._valid))
        for new in fresh:
            is_fuller = new not in before or (new.differs and _outgrows(new, before[new].obj.box))
            if is_fuller and new.present < _MUCH_KNOWN and not new.obj.is_alternative:
                score[new.points] = new.obj.score
        return {
            old
            for old in known
            if old not in pairs
            and stays(old)
            and not old.obj.taught_name
            and np.sum(score[old.points] > old.obj.score) > _MUCH_KNOWN * len(old.points)
        }

    def _newcomers(self, fresh: list[Evidence], known: list[Evidence], entries: list[_Entry]) -> list[_Entry]:
        """Of the segments that continue no object, those that are more than other outlines of known things."""
        comparison = self._comparison
        if comparison is not None:
            is_known = self._claimed(entries) & (comparison.new.verdict == SAME)
            fresh = [
                new
                for new in fresh
                if (new.present < 0.9 if new.obj.is_alternative else is_known[new.points].sum() <= len(new.points) / 2)
            ]
            if comparison.is_still:
                # Where nothing has changed, a doubtful segment that was not there before is the segmenter's whim.
                was_claimed = self._claimed(known)
                fresh = [
                    new for new in fresh if new.differs or new.obj.score > _SURE or was_claimed[new.points].mean() > 0.5
                ]
                is_claimed = self._claimed([*entries, *fresh])
                strays = find_intruders(comparison, is_claimed)
                found = describe_points(self._scene, [self._valid[points] for points in strays])
                fresh += [of_fresh(obj, points, "", comparison) for obj, points in zip(found, strays, strict=True)]

        given = {new: int(key) for new in fresh if (key := new.trace.key).isdecimal() and len(key) < 12}
        ids = {number: new for new, number in given.items() if self._next_id <= number < _MAX_GIVEN_ID}
        self._next_id = max(self._next_id, max(ids, default=-1) + 1)
        numbered = set(ids.values())
        for new in fresh:
            if new not in numbered:
                ids[self._next_id] = new
                self._next_id += 1
        return [
            _Entry(replace(self._with_its_name(new, fresh), id=number), new.trace, new.points)
            for number, new in ids.items()
        ]

    def _with_its_name(self, new: Evidence, newcomers: list[Evidence]) -> SceneObject:
        """A thing that was carried off and put down again is a new object, but gets back the name it was taught."""
        owners = [taken for taken in self._taken if is_twin(Evidence(*taken, color=taken[0].color), new)]
        if len(owners) != 1 or new.obj.is_alternative or new.absent < 0.5:
            return new.obj
        if any(other is not new and not other.obj.is_alternative and is_twin(other, new) for other in newcomers):
            return new.obj
        self._taken.remove(owners[0])
        old = owners[0][0]
        return replace(new.obj, label=old.label, names=old.names, taught_name=old.taught_name)

    def _without_surplus(self, entries: list[_Entry], fresh_count: int) -> list[_Entry]:
        """Alternative outlines must not pile up from cloud to cloud. The least likely go."""
        surplus = len(entries) - max(fresh_count, len(self._visible))
        spare = [entry for entry in entries if entry.obj.is_alternative and not entry.obj.taught_name]
        dropped = set(sorted(spare, key=lambda entry: entry.obj.score)[: max(surplus, 0)])
        return [entry for entry in entries if entry not in dropped]

    def _share_out(self, entries: list[_Entry]) -> None:
        """Give each point to one object, alternatives aside: to a known one if it is unchanged, else to the newer."""
        if self._comparison is None:
            return
        whole = [entry for entry in entries if not entry.obj.is_alternative]
        is_same = self._comparison.new.verdict == SAME
        owner = np.full(len(self._valid), -1)
        for number, entry in enumerate(whole):
            owner[entry.points] = number
        for number, entry in enumerate(whole):
            if entry.anchored:
                owner[entry.points[is_same[entry.points]]] = number
        trimmed = []
        for number, entry in enumerate(whole):
            if (is_own := owner[entry.points] == number).any():
                if entry.obj.id >= self._memory.next_id and is_own.mean() < 0.95:
                    trimmed.append(entry)
                entry.points = entry.points[is_own]
                entry.extra = None if entry.extra is None else entry.extra[owner[entry.extra] == number]
        refitted = describe_points(self._scene, [self._valid[entry.points] for entry in trimmed])
        for entry, obj in zip(trimmed, refitted, strict=True):
            entry.obj, entry.trace = replace(entry.obj, box=obj.box), replace(entry.trace, place=obj.box)

    def _claimed(self, holders: Sequence[_Entry | Evidence]) -> np.ndarray:
        is_claimed = np.zeros(len(self._valid), bool)
        for holder in holders:
            is_claimed[holder.points] |= not holder.obj.is_alternative
        return is_claimed

    def _remember(
        self, entries: list[_Entry], hidden: list[Evidence], known: list[Evidence], segmented: bool
    ) -> Memory:
        counts = np.cumsum([len(old.trace.points) for old in hidden[::-1]])
        hidden = hidden[len(hidden) - min(int(np.searchsorted(counts, MAX_HIDDEN_POINTS)), MAX_HIDDEN) :]
        traces = {entry.obj.id: entry.trace for entry in entries} | {old.obj.id: old.trace for old in hidden}
        objects = [replace(old.obj, indices=NO_POINTS) for old in hidden]
        memory = Memory(self._memory.points, traces, self._next_id, objects, self._taken[-MAX_HIDDEN:])
        comparison = self._comparison
        if comparison is None:
            traces = {number: replace(trace, points=NO_POINTS) for number, trace in traces.items()}
            traces |= {entry.obj.id: replace(entry.trace, points=entry.points) for entry in entries}
            return replace(memory, points=self._points, traces=traces)
        if not segmented:
            return memory

        # Readings on dark and shiny surfaces come and go, so those that are missing now are kept for their return.
        keeps_old = (comparison.old.verdict == UNSEEN) & comparison.is_still
        for old in known:
            keeps_old[old.trace.points] &= not is_gone(old)
        anchored = [entry for entry in entries if entry.anchored and not entry.obj.is_alternative]
        for trace in [entry.trace for entry in anchored] + [old.trace for old in hidden]:
            keeps_old[trace.points] = True
        keeps_new = ~self._claimed(anchored)
        for entry in anchored:
            keeps_new[NO_POINTS if entry.extra is None else entry.extra] = True
        points, of_old, of_new = comparison.merged(keeps_old, keeps_new)

        places = {old.obj.id: of_old[old.trace.points] for old in hidden}
        for entry in entries:
            own = of_new[entry.points]
            if entry in anchored:
                own = np.append(of_old[entry.trace.points], own[keeps_new[entry.points]])
            places[entry.obj.id] = np.flatnonzero(np.bincount(own[own >= 0]))
        return replace(memory, points=points, traces={k: replace(traces[k], points=places[k]) for k in traces})


def _outgrows(new: Evidence, box: Box) -> bool:
    local = Rotation.from_quat(box.orientation).inv().apply(new.obj.box.corners() - box.center)
    return bool(new.obj.box.size.prod() >= box.size.prod() and (np.abs(local) > box.size / 2 + NOISE_M).any())
