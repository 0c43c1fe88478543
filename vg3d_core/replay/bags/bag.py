"""A recording, read as one stream of messages."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.replay.bags.decoding import decode, is_known
from vg3d_core.replay.bags.files import BagFile
from vg3d_core.replay.bags.finding import Recording
from vg3d_core.replay.bags.records import Record, Topic


class Bag(ExitStack):
    """Use it in a `with` statement.

    Attributes:
        topics: by name, those that have messages.
        counts: the messages of each topic, by name.
        start_ns: when the recorder received the first message.
    """

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self.recording = recording
        with ExitStack() as resources:
            self._all_files = [BagFile(path, resources) for path in recording.files]
            self._files = sorted((f for f in self._all_files if f.counts.total()), key=lambda file: file.start_ns)
            if not self._files:
                causes = [f" {f.path.name} was cut off or damaged: {f.damage}." for f in self._all_files if f.damage]
                raise InputError(f"The bag {recording.path} holds no whole message.{''.join(causes)}")
            self.enter_context(resources.pop_all())
        self.start_ns = self._files[0].start_ns
        self._counts = sum((file.counts for file in self._files), Counter())
        self.topics = {topic.name: topic for topic in sorted(self._counts, key=lambda topic: topic.name)}
        self.counts = {name: self._counts[topic] for name, topic in self.topics.items()}

    @property
    def end_ns(self) -> int:
        """When the recorder received the last message that can be read."""
        return max(file.end_ns for file in self._files)

    @property
    def is_cut_off(self) -> bool:
        """Whether the recording went on after `end_ns`, as far as one can tell."""
        return bool(self._files[-1].damage or self.recording.faults or any(f.damage for f in self._empty_files()))

    def seconds(self, time_ns: int) -> float:
        """From the start."""
        return (time_ns - self.start_ns) / 1e9

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """The messages of these topics, in the order of their arrival."""
        topics = {self.topics[name] for name in names}
        for file in self._files:
            yield from file.records(topics)

    def first_message(self, topic: Topic) -> Any:
        """Decoded, or None if it cannot be."""
        try:
            return next(map(decode, self.records([topic.name])), None)
        except InputError:
            return None

    def damage(self) -> list[str]:
        """What is wrong with the bag and where it stops, for a person. Reading may bring more to light."""
        end = f"It was read up to {self.seconds(self.end_ns):.2f} s."
        return [
            *(f"The bag may be incomplete: {fault}. {end}" for fault in self.recording.faults),
            *(f"{file.path.name} was cut off: {file.damage}. {end}" for file in self._empty_files() if file.damage),
            *(
                f"{file.path.name} was cut off or damaged: {file.damage}. Reading stopped at "
                f"{self.seconds(file.end_ns):.2f} s from the bag's start, and all before that was used."
                for file in self._files
                if file.damage
            ),
        ]

    def listing(self, names: Collection[str] | None = None) -> str:
        """A line for each topic, for a message."""
        lines = []
        for name in self.topics if names is None else names:
            remark = "" if is_known(self.topics[name]) else ", an unknown type"
            lines.append(f"\n  {name}: {self.counts[name]:,} x {self.topics[name].type}{remark}")
        return "".join(lines)

    def _empty_files(self) -> list[BagFile]:
        return [file for file in self._all_files if file not in self._files]
