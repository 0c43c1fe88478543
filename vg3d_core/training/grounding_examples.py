"""What the grounding network trains on: people's sentences, and generated ones about rooms and tabletops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vg3d_core.datasets.referit import Row, read_rows, scene_of, training_scans
from vg3d_core.language.sentence import plain_words
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.models.reviser import LabelReviser
from vg3d_core.scene import Scene
from vg3d_core.synthetic.names import CONTAINERS, OTHER_THINGS, PLACES
from vg3d_core.synthetic.references import Referrer, pick
from vg3d_core.synthetic.relations import Relations
from vg3d_core.synthetic.sentences import Description, SentenceGenerator
from vg3d_core.synthetic.tabletops import COLORS, lined_up, random_tabletop, shades_of
from vg3d_core.training.noisy_tables import Lookalikes, NoisyTable, spoil
from vg3d_core.training.reviser import Misnamer
from vg3d_core.training.written_sentences import described, transplanted

WRITTEN_SOURCES = ("nr3d_train", "sr3d_train_partial", "scanrefer_train_partial")

_COPIES = 5


@dataclass(eq=False)
class Layout:
    """One scene: its true `labels` and `table`, and the same scene as each kind of perception gives it."""

    labels: list[str]
    table: ObjectTable
    noisy: dict[str, list[NoisyTable]] = field(default_factory=dict)


@dataclass
class Example:
    layout: Layout
    description: Description
    viewpoint: np.ndarray | None = None


class GroundingExamples:
    """Examples by source. Dev and val scans are left out.

    Attributes:
        misnamed: each room's true table, paired with several that have a classifier's labels.
    """

    def __init__(self, data: Path, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.vocabulary = Vocabulary({"": 0})
        self.scans = training_scans(data)
        self.rooms = {key: self._layout(scene_of(scan)) for key, scan in self.scans.items()}
        self.room_names = list(self.vocabulary)[1:]
        self.rows = {name: [r for r in read_rows(data, name) if r["scan_id"] in self.scans] for name in WRITTEN_SOURCES}
        self.sources = {name: [self._written(row) for row in rows] for name, rows in self.rows.items()}

        true = [layout.table for layout in self.rooms.values()]
        predicted = [self._layout(scene_of(scan, predicted_labels=True)).table for scan in self.scans.values()]
        misnamer = Misnamer(true, predicted)
        self.misnamed = [
            (truth, misnamer.misname(truth, guess, self.random))
            for truth, guess in zip(true, predicted, strict=True)
            for _ in range(_COPIES)
        ]

    def add_noisy_rooms(self, reviser: LabelReviser, perceived: dict[str, Scene]) -> None:
        lookalikes, random = Lookalikes([layout.table for layout in self.rooms.values()]), self.random
        for number, (key, layout) in enumerate(tqdm(self.rooms.items(), "noisy rooms", disable=None)):
            copies = {
                "misnamed": [NoisyTable.same_rows(t) for _, t in self.misnamed[number * _COPIES :][:_COPIES]],
                "spoiled": [spoil(layout.table, lookalikes, random) for _ in range(_COPIES)],
            }
            if key in perceived and perceived[key].objects:
                table = ObjectTable.from_scene(perceived[key], self.vocabulary)
                copies["perceived"] = [NoisyTable.by_overlap(table, layout.table)]
            for kind, tables in copies.items():
                layout.noisy[kind] = [t._replace(table=reviser.revise(t.table, self.vocabulary)) for t in tables]

    def add_generated(self, count: int) -> None:
        """`count` examples of each generated source."""
        streams = {
            "rooms": self._about_rooms(),
            "tabletops": self._about_tabletops(),
            "transplants": self._transplants(100 * count),
        }
        for name, stream in streams.items():
            self.sources[name] = list(tqdm(islice(stream, count), f"sentences: {name}", count, disable=None))
        tabletops = list(dict.fromkeys(example.layout for example in self.sources["tabletops"]))
        lookalikes = Lookalikes([layout.table for layout in tabletops[:2000] + list(self.rooms.values())[:50]])
        for layout in tabletops:
            layout.noisy["spoiled"] = [spoil(layout.table, lookalikes, self.random)]

    def _layout(self, scene: Scene) -> Layout:
        return Layout([plain_words(obj.label) for obj in scene.objects], ObjectTable.from_scene(scene, self.vocabulary))

    def _written(self, row: Row) -> Example:
        layout = self.rooms[row["scan_id"]]
        return Example(layout, described(row, layout.labels, layout.table))

    def _transplants(self, tries: int) -> Iterator[Example]:
        layouts = list(self.rooms.values())
        rows = [row for row in self.rows["sr3d_train_partial"] if row.get("relation") in ("closest", "farthest")]
        for _ in range(tries if rows else 0):
            layout = pick(self.random, layouts)
            if description := transplanted(pick(self.random, rows), layout.labels, layout.table, self.random):
                yield Example(layout, description)

    def _about_rooms(self) -> Iterator[Example]:
        layouts, random = list(self.rooms.values()), self.random
        while True:
            layout, color_names = pick(random, layouts), None
            if random.random() < 0.6:  # as a user's own detector gives it: fewer things, in plain colours
                kinds = [label for label in sorted(set(layout.labels)) if random.random() < 0.65]
                rows = np.flatnonzero([label in kinds and random.random() < 0.9 for label in layout.labels])
                if len(rows) < 3:
                    continue
                table = ObjectTable(*(getattr(layout.table, column.name)[rows] for column in fields(ObjectTable)))
                palette = random.choice(list(COLORS), random.integers(2, 9))
                color_names = [str(name) for name in random.choice(palette, len(rows))]
                labels = _renamed(
                    [layout.labels[row] for row in rows], [*PLACES, *CONTAINERS, *OTHER_THINGS[::3]], 0.15, random
                )
                table.names[:] = np.array([self.vocabulary[label] for label in labels])[:, None]
                layout = Layout(labels, replace(table, colors=shades_of(color_names, random) / 255))
            viewpoint = viewpoint_in(layout.table, random) if random.random() < 0.6 else None
            yield from self._generate(layout, viewpoint, color_names, 10)

    def _about_tabletops(self) -> Iterator[Example]:
        random = self.random
        while True:
            top = random_tabletop(random)
            top = lined_up(top, random) if random.random() < 0.25 else top
            cos, sin = np.abs(np.cos(top.yaws)), np.abs(np.sin(top.yaws))
            length, width, height = top.sizes.T
            sizes = np.column_stack([cos * length + sin * width, sin * length + cos * width, height])
            if random.random() < 0.6:  # a camera sees the table's top alone
                top.centers[0, 2], sizes[0, 2] = sizes[0, 2] - 0.01, 0.02
            first = int(random.random() < 0.3 and len(top.labels) > 2)  # a detector may not report the table
            labels = [top.labels[0], *_renamed(top.labels[1:], OTHER_THINGS, 0.4, random)][first:]
            scene = Scene.from_boxes(labels, top.centers[first:], sizes[first:], top.colors[first:])
            yield from self._generate(self._layout(scene), top.viewpoint, top.color_names[first:], 12)

    def _generate(
        self, layout: Layout, viewpoint: np.ndarray | None, color_names: list[str] | None, draws: int
    ) -> Iterator[Example]:
        table = layout.table
        relations = Relations(table.centers, table.sizes, table.colors, viewpoint)
        referrer = Referrer(layout.labels, relations, self.random, color_names)
        generator = SentenceGenerator(referrer, self.room_names + OTHER_THINGS * 3)
        for _ in range(draws):
            if description := generator.request():
                yield Example(layout, description, viewpoint)


def viewpoint_in(table: ObjectTable, random: np.random.Generator) -> np.ndarray:
    """(3,) a place to stand, toward the edge of a room or just outside it."""
    origin = table.origin()
    half_extent = (table.centers + table.sizes / 2).max(0)[:2] - origin[:2]
    direction = random.normal(size=2)
    return origin + np.append(direction / np.abs(direction).max() * half_extent * random.uniform(0.5, 1.6), 1.3)


def _renamed(labels: Sequence[str], names: Sequence[str], share: float, random: np.random.Generator) -> list[str]:
    new = {label: pick(random, names) for label in sorted(set(labels) - {"wall", "floor"}) if random.random() < share}
    return [new.get(label, label) for label in labels]
