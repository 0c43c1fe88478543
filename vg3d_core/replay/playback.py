"""Stream a bag through the nodes' pipeline, and stop at each query."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vg3d_core.errors import InputError
from vg3d_core.placing import perceive_in_frame
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import decode
from vg3d_core.replay.bags.records import Record
from vg3d_core.replay.feed import Feed, NoScene, Sighting
from vg3d_core.replay.notes import Notes
from vg3d_core.replay.queries import Query
from vg3d_core.replay.settings import Settings
from vg3d_core.replay.topics import TEXT_TYPES, find_commands, find_sensors
from vg3d_core.scene import Scene
from vg3d_core.speech import require_extra

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder
    from vg3d_core.replay.hearing import Hearing

# A query this soon after a bag's last message has missed nothing that the node could have perceived by then.
GRACE_SEC = 1.0


@dataclass(frozen=True, eq=False)
class Observation:
    scene: Scene
    sighting: Sighting


class Playback:
    """Checks the topics at once. `grounder` is first called when a cloud must be perceived.

    Attributes:
        now_ns: the bag's time.
        timing: milliseconds by stage, of the work since the previous query.
        perceived: how many clouds were perceived.
        tracks: whether each scene is tracked into the next.
    """

    def __init__(
        self, bag: Bag, settings: Settings, queries: Sequence[Query] | None, grounder: Callable[[], Grounder]
    ) -> None:
        self.now_ns, self.perceived, self.notes = bag.start_ns, 0, Notes()
        self.timing: dict[str, float] = {}
        self._bag, self._settings, self._queries, self._grounder = bag, settings, queries, grounder
        self.tracks = queries is None if settings.track is None else settings.track
        self._tracked: Observation | None = None
        self.sensors = find_sensors(bag, settings)
        self.command_topic = "" if queries is not None else find_commands(bag, settings)
        for note in self.sensors.notes:
            self.notes.add(note)
        self.feed = Feed(self.sensors, settings.grounding, self._report)
        self._last: tuple[Sighting, Observation | NoScene] | None = None
        self._fused = 0, 0.0
        self._hearing: Hearing | None = None
        if self.command_topic and bag.topics[self.command_topic].type not in TEXT_TYPES:
            require_extra()
            from vg3d_core.replay import hearing

            self._hearing = hearing.Hearing(bag, self.command_topic, settings.speech, self._names, self._report)

    def play(self, progress: Callable[[float], None] = lambda _: None) -> Iterator[tuple[int, Query]]:
        """Each query with its index, at the moment when all that came before it has been taken in and nothing else."""
        bag, queries = self._bag, self._queries or ()
        times_ns = [self._time_ns(query) for query in queries]
        due = deque(sorted(zip(times_ns, range(len(queries)), queries, strict=True), key=lambda entry: entry[:2]))
        commands = self._hearing.topics if self._hearing else [self.command_topic] * bool(self.command_topic)
        last_ns, heard = bag.end_ns if commands else min(max(times_ns), bag.end_ns), 0

        for record in bag.records([*self.feed.topics, *commands]):
            now_ns = max(self.now_ns, record.time_ns)
            while due and due[0][0] < now_ns:
                yield self._arrive(*due.popleft())
            if not due and not commands:
                return
            self.now_ns = now_ns
            progress((now_ns - bag.start_ns) / max(last_ns - bag.start_ns, 1))
            if record.topic.name not in commands:
                self.feed.take(record, now_ns)
                continue
            for text in self._sentences(record):
                due.append((now_ns, heard, Query(text, bag.seconds(now_ns), follow_up=True)))
                heard += 1
        if self._hearing:
            self._hearing.finish()
        for time_ns, index, query in due:
            yield self._arrive(bag.end_ns if query.time_sec is None else time_ns, index, query)

    def observe(self, previous: Observation | None = None) -> Observation | NoScene:
        """The present scene. It is tracked from `previous` even where scenes otherwise stand alone."""
        bag = self._bag
        if bag.is_cut_off and self.now_ns > bag.end_ns + GRACE_SEC * 1e9:
            return NoScene(f"The bag was cut off at {bag.seconds(bag.end_ns):.2f} s, before this query.")
        current = self.feed.current(self.now_ns, is_end=self.now_ns >= bag.end_ns)
        if isinstance(current, NoScene):
            return current
        if self._last is None or self._last[0] is not current:
            self._last = None  # frees the old scene before the new one is made
            self._last = current, self._perceive(current, self._tracked or previous)
            if self.tracks and isinstance(self._last[1], Observation):
                self._tracked = self._last[1]
        return self._last[1]

    def take_timing(self) -> dict[str, float]:
        """`timing`, with the mean of the map's updates since the last call."""
        timing, self.timing, mapping = self.timing, {}, self.feed.mapping
        if mapping and mapping.updates > self._fused[0]:
            timing["fuse"] = 1000 * (mapping.update_sec - self._fused[1]) / (mapping.updates - self._fused[0])
            self._fused = mapping.updates, mapping.update_sec
        return {stage: round(ms, 2) for stage, ms in timing.items()}

    def _time_ns(self, query: Query) -> int:
        return self._bag.end_ns if query.time_sec is None else self._bag.start_ns + round(query.time_sec * 1e9)

    def _arrive(self, time_ns: int, index: int, query: Query) -> tuple[int, Query]:
        self.now_ns = time_ns
        if time_ns > self._bag.end_ns + GRACE_SEC * 1e9:
            self.notes.add(f"A query comes after the bag's end at {self._bag.seconds(self._bag.end_ns):.2f} s.")
        return index, query

    def _sentences(self, record: Record) -> list[str]:
        if self._hearing is None:
            try:
                return [decode(record).data]
            except InputError as error:
                self._report(str(error))
                return []
        sentences = self._hearing.take(record, self.now_ns)
        if sentences:
            self.timing["transcribe"] = 1000 * self._hearing.transcribe_sec
        return sentences

    def _names(self) -> list[str]:
        current = self.observe()
        return sorted({obj.label for obj in current.scene.objects}) if isinstance(current, Observation) else []

    def _perceive(self, sighting: Sighting, previous: Observation | None) -> Observation | NoScene:
        settings = self._settings.grounding
        earlier = previous.scene if previous and previous.sighting.frame == sighting.frame else None
        grounder, working_frame = self._grounder(), self._settings.working_frame_for(sighting.source)
        try:
            start_sec = time.perf_counter()
            cloud = sighting.decode()
            decoded_sec = time.perf_counter()
            scene = perceive_in_frame(
                grounder, cloud, sighting.source, working_frame, sighting.transform, earlier, settings.max_move_m
            )
        except InputError as error:
            self._report(str(error))
            return NoScene(f"The latest cloud could not be used. {error}", is_fault=True)
        self.perceived += 1
        self.timing["perceive"] = 1000 * (time.perf_counter() - decoded_sec)
        if not self.feed.mapping:
            self.timing["decode"] = 1000 * (decoded_sec - start_sec)
        return Observation(scene, sighting)

    def _report(self, problem: str) -> None:
        self.notes.add(f"At {self._bag.seconds(self.now_ns):.2f} s: {problem}")
