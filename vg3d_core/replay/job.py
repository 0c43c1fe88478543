"""Replay one bag and answer its queries. A job and its outcome can travel to another process or computer."""

from __future__ import annotations

import hashlib
import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import vg3d_core
from vg3d_core.answer import Answer
from vg3d_core.dialog.conversation import Questions
from vg3d_core.errors import InputError
from vg3d_core.handover.axes import for_the_arm
from vg3d_core.language.sentence import MAX_CHARACTERS, normalize_sentence
from vg3d_core.picture.markers import marker_fields
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.finding import Recording
from vg3d_core.replay.feed import NoScene
from vg3d_core.replay.journal import Journal
from vg3d_core.replay.numbering import message_without_ids, with_numbered_boxes
from vg3d_core.replay.playback import Observation, Playback
from vg3d_core.replay.preview import make_preview, points_per_scene
from vg3d_core.replay.provenance import provenance
from vg3d_core.replay.queries import Query
from vg3d_core.replay.scoring import judge
from vg3d_core.replay.settings import SENSOR_PARAMETERS, Settings
from vg3d_core.transforms import LATEST

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder

# "about" the bag; "entries", each with a query's "result", "timing", "markers" and "scene"; "previews" by scene.
Outcome = dict[str, Any]

# A cluster's worker may run jobs on several threads, and they share the models.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Job:
    """
    Attributes:
        queries: None for the sentences in the bag.
        objects: the file that says what the queries' object numbers mean.
        bags: how many bags share the report, or 0 if there is none, so that no previews are needed.
        journal: where the answers are kept as they come.
        code: the digests of the source and the weights, which must be the same wherever the job runs.
    """

    recording: Recording
    settings: Settings
    queries: Sequence[Query] | None = None
    objects: Path | None = None
    bags: int = 0
    journal: Path | None = None
    code: Sequence[str] = ()


def code_of(record: dict[str, Any]) -> list[str]:
    """From a `provenance`."""
    return [record["versions"]["vg3d source"], *(weights["sha256"] for weights in record["weights"].values())]


def load_grounder(settings: Settings, code: Sequence[str] = ()) -> Grounder:
    """Warmed up, so that loading is in no stage's time, and kept for the next bag."""
    return _load(json.dumps(settings.grounding.grounder_options), tuple(code))


@lru_cache(maxsize=1)
def _load(options: str, code: tuple[str, ...]) -> Grounder:
    grounder = vg3d_core.Grounder(**json.loads(options))
    grounder.warm_up()
    return grounder


def run_elsewhere(job: Job) -> Outcome:
    with _ONE_AT_A_TIME:
        if code_of(provenance(job.settings)) != list(job.code):
            raise InputError("A worker has another version of vg3d, or other weights, than this computer.")
        return run_job(job)


def run_job(job: Job, progress: Callable[[float], None] = lambda _: None) -> Outcome:
    with Bag(job.recording) as bag:
        return _Run(job, bag).play(progress)


@dataclass
class _Conversation:
    """Its answers rest on each other, so they enter the journal together."""

    questions: Questions
    observation: Observation | None = None
    unsaved: list[int] = field(default_factory=list)


class _Run:
    def __init__(self, job: Job, bag: Bag) -> None:
        self._job, self._bag = job, bag
        self._queries = job.queries and with_numbered_boxes(job.queries, job.objects, bag)
        self._grounder = partial(load_grounder, job.settings, job.code)
        self._playback = Playback(bag, job.settings, self._queries, self._grounder)
        # A tracked scene rests on all those before it, so such a bag can only be taken up from its start.
        self._journal = Journal(None if self._playback.tracks else job.journal)
        self._entries: dict[int, dict[str, Any]] = {}
        self._previews = {key: value for key, value in self._journal.earlier.items() if key.startswith("scene ")}
        self._previewed: tuple[object, str] = None, ""
        self._fault: str | None = None
        if self._queries:
            self._scene_count = len({query.time_sec for query in self._queries})
        else:  # sound comes in far more messages than it has sentences
            seconds = bag.seconds(bag.end_ns)
            self._scene_count = min(bag.counts[self._playback.command_topic], 1 + int(seconds))

    def play(self, progress: Callable[[float], None]) -> Outcome:
        playback, start_sec, resumed = self._playback, time.perf_counter(), 0
        openers: list[int] = []  # for each query of the file, the one that opened its conversation
        for index, query in enumerate(self._queries or ()):
            openers.append(openers[-1] if query.follow_up and openers else index)
        remaining = Counter(openers)
        conversations = defaultdict[int, _Conversation](lambda: _Conversation(Questions(lambda: playback.now_ns / 1e9)))

        for index, query in playback.play(progress):
            if str(index) in self._journal.earlier.get("entries", {}):
                self._entries[index], resumed = self._journal.earlier["entries"][str(index)], resumed + 1
                continue
            opener = openers[index] if openers else 0
            conversation = conversations[opener]
            self._entries[index] = self._ask(query, conversation)
            conversation.unsaved.append(index)
            remaining[opener] -= 1
            if not (remaining[opener] if openers else conversation.questions.spoken):
                self._journal.keep("entries", {i: self._entries[i] for i in conversations.pop(opener).unsaved})
        return self._outcome(time.perf_counter() - start_sec, resumed)

    def _ask(self, query: Query, conversation: _Conversation) -> dict[str, Any]:
        playback, questions = self._playback, conversation.questions
        answer = observation = None
        try:
            normalize_sentence(query.text)
            current = playback.observe(conversation.observation)
            if isinstance(current, NoScene):
                fields = _refusal("no_scene", current.reason)
                if current.is_fault and query.status != "no_scene":
                    self._fault = self._fault or current.reason
            else:
                observation = conversation.observation = current
                answer = self._ground(query.text, observation, questions.get(questions.spoken))
                fields = answer.to_dict() | {"message": message_without_ids(answer)}
        except InputError as error:
            fields = _refusal("error", str(error))
            if observation:
                self._fault = self._fault or str(error)
        questions.open(answer, is_spoken=True)

        sighting = observation and observation.sighting
        if sighting and query.frame not in (None, sighting.frame):
            raise InputError(
                f"The object {query.number} of {query.place} was numbered in the frame '{query.frame}', but the "
                f"answers are in '{sighting.frame}'. Number and replay with the same --frame."
            )
        result = {
            "bag": self._job.recording.name,
            "text": query.text[:MAX_CHARACTERS],
            "time": self._bag.seconds(playback.now_ns),
            **fields,
            "frame": sighting and sighting.frame,
            "cloud_time": sighting and self._bag.seconds(sighting.taken_ns),
            **judge(query, fields),
        }
        entry: dict[str, Any] = {"result": result, "timing": playback.take_timing(), "markers": [], "scene": None}
        if self._job.bags and answer and observation:
            entry |= {"markers": marker_fields(answer), "scene": self._preview(observation)}
        return entry

    def _ground(self, text: str, observation: Observation, previous: Answer | None) -> Answer:
        viewpoint, frame = None, self._job.settings.grounding.viewpoint_frame
        if frame:
            tf = self._playback.feed.tf
            viewpoint = tf.look_up(observation.sighting.frame, frame, LATEST, setting="viewpoint_frame")[:3, 3]
        start_sec = time.perf_counter()
        answer = for_the_arm(self._grounder().ground(observation.scene, text, viewpoint, previous))
        self._playback.timing["ground"] = 1000 * (time.perf_counter() - start_sec)
        return answer

    def _preview(self, observation: Observation) -> str:
        """Its key. Clouds that look the same share one."""
        if self._previewed[0] is not observation.sighting:
            preview = make_preview(observation.scene, points_per_scene(self._scene_count * self._job.bags))
            key = f"scene {hashlib.sha256(json.dumps(preview).encode()).hexdigest()[:16]}"
            if key not in self._previews:
                self._previews[key] = preview
                self._journal.keep(key, preview)
            self._previewed = observation.sighting, key
        return self._previewed[1]

    def _outcome(self, seconds: float, resumed: int) -> Outcome:
        bag, playback, sensors = self._bag, self._playback, self._playback.sensors
        entries, notes = [self._entries[index] for index in sorted(self._entries)], playback.notes.lines()
        if not entries:
            raise InputError(" ".join([f"No sentence was heard on {playback.command_topic}.", *notes]))
        if self._fault and all(entry["result"]["status"] in ("no_scene", "error") for entry in entries):
            causes = [self._fault, *self._job.settings.notes, *bag.damage()]
            raise InputError(" ".join([f"No query about {bag.recording.path} has an answer.", *causes]))
        about = {
            "name": bag.recording.name,
            "files": [str(file) for file in bag.recording.files],
            "start_ns": bag.start_ns,
            "duration_sec": bag.seconds(bag.end_ns),
            "topics": {
                **{name: list(getattr(sensors.fusion, name)) for name in SENSOR_PARAMETERS},
                "tf": [name for name in sensors.tf if name in playback.feed.topics],
                "commands": [playback.command_topic] if playback.command_topic else [],
            },
            "fused": sensors.is_fused,
            "tracked": playback.tracks,
            "readings": bag.counts[sensors.fusion.sensor_topics[0]],
            "clouds_perceived": playback.perceived,
            "queries_resumed": resumed,
            "replay_sec": round(seconds, 2),
            "damage": bag.damage(),
            "notes": notes,
        }
        return {"about": about, "entries": entries, "previews": self._previews}


def _refusal(status: str, reason: str) -> dict[str, Any]:
    return Answer("not_found", None, [], [], None, reason).to_dict() | {"status": status}
