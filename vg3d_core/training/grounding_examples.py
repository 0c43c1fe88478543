"""What the grounding network trains on: people's sentences, and generated ones about rooms and tabletops."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vg3d_core.datasets.referit import Row, read_rows, scene_of, training_scans
from vg3d_core.language.sentence import plain_words
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.scene import Scene
from vg3d_core.synthetic import wording
from vg3d_core.synthetic.relations import Relations
from vg3d_core.synthetic.sentences import Description, SentenceGenerator
from vg3d_core.synthetic.tabletops import random_tabletop
from vg3d_core.training.noisy_tables import TableSpoiler

_SPOILED_COPIES = 8


@dataclass
class Layout:
    """One scene: its true `labels` and `table`, and `noisy` tables that begin with the same objects."""

    labels: list[str]
    table: ObjectTable
    noisy: list[ObjectTable]


@dataclass
class Example:
    layout: Layout
    description: Description
    viewpoint: np.ndarray | None = None


class GroundingExamples:
    """Examples by source, with `generated` of each generated source. Dev and val scans are left out."""

    def __init__(self, data: Path, generated: int, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.vocabulary = Vocabulary({"": 0})
        scans = training_scans(data)
        self.rooms = {key: self._layout(scene_of(scan)) for key, scan in scans.items()}
        spoiler = TableSpoiler([layout.table for layout in self.rooms.values()])
        for key, layout in tqdm(self.rooms.items(), "noisy rooms", disable=None):
            layout.noisy = [spoiler.spoil(layout.table, self.random) for _ in range(_SPOILED_COPIES)]
            layout.noisy.append(ObjectTable.from_scene(scene_of(scans[key], predicted_labels=True), self.vocabulary))
        self.known_names = [*list(self.vocabulary)[1:], *wording.OTHER_THINGS * 3]

        self.sources = {
            name: [self._written(row) for row in read_rows(data, name) if row["scan_id"] in scans]
            for name in ("nr3d_train", "sr3d_train_partial", "scanrefer_train_partial")
        }
        for name, stream in {"rooms": self._about_rooms(), "tabletops": self._about_tabletops()}.items():
            self.sources[name] = [next(stream) for _ in tqdm(range(generated), f"sentences: {name}", disable=None)]

        tabletops = list({id(example.layout): example.layout for example in self.sources["tabletops"]}.values())
        spoiler = TableSpoiler([layout.table for layout in tabletops[:2000] + list(self.rooms.values())[:50]])
        for layout in tabletops:
            layout.noisy = [spoiler.spoil(layout.table, self.random)]
        for examples in self.sources.values():
            for example in examples:
                self.vocabulary[example.description.target_name]

    def _layout(self, scene: Scene) -> Layout:
        return Layout(
            [plain_words(obj.label) for obj in scene.objects], ObjectTable.from_scene(scene, self.vocabulary), []
        )

    def _written(self, row: Row) -> Example:
        layout, text, target = self.rooms[row["scan_id"]], plain_words(row["text"]), row["target_id"]
        anchors = row.get("anchor_ids") or _mentioned_anchors(layout, text, target)
        return Example(layout, Description(text, layout.labels[target], [target], anchors))

    def _about_rooms(self) -> Iterator[Example]:
        layouts = list(self.rooms.values())
        while True:
            layout = layouts[self.random.integers(len(layouts))]
            viewpoint = viewpoint_in(layout.table, self.random) if self.random.random() < 0.4 else None
            yield from self._generate(layout, viewpoint, None, 12)

    def _about_tabletops(self) -> Iterator[Example]:
        random = self.random
        while True:
            top = random_tabletop(random)
            renamed = {
                label: str(random.choice(wording.OTHER_THINGS)) for label in top.labels[1:] if random.random() < 0.3
            }
            cos, sin = np.abs(np.cos(top.yaws)), np.abs(np.sin(top.yaws))
            length, width, height = top.sizes.T
            sizes = np.column_stack([cos * length + sin * width, sin * length + cos * width, height])
            if random.random() < 0.6:  # a camera sees the table's top alone
                top.centers[0, 2], sizes[0, 2] = sizes[0, 2] - 0.01, 0.02
            first = int(random.random() < 0.3 and len(top.labels) > 2)  # a detector may not report the table
            labels = [renamed.get(label, label) for label in top.labels[first:]]
            scene = Scene.from_boxes(labels, top.centers[first:], sizes[first:], top.colors[first:])
            yield from self._generate(self._layout(scene), top.viewpoint, top.color_names[first:], 16)

    def _generate(
        self, layout: Layout, viewpoint: np.ndarray | None, color_names: list[str] | None, draws: int
    ) -> Iterator[Example]:
        table = layout.table
        relations = Relations(table.centers, table.sizes, table.colors, viewpoint)
        generator = SentenceGenerator(layout.labels, relations, self.random, color_names)
        for _ in range(draws):
            if description := generator.request(self.known_names):
                yield Example(layout, description, viewpoint)


def viewpoint_in(table: ObjectTable, random: np.random.Generator) -> np.ndarray:
    """(3,) a place to stand, toward the edge of a room or just outside it."""
    origin = table.origin()
    half_extent = (table.centers + table.sizes / 2).max(0)[:2] - origin[:2]
    direction = random.normal(size=2)
    return origin + np.append(direction / np.abs(direction).max() * half_extent * random.uniform(0.5, 1.4), 1.3)


def _mentioned_anchors(layout: Layout, text: str, target: int) -> list[int]:
    """A guess, for sentences that come without anchors: of each other kind named, the one nearest the target."""
    table = layout.table
    apart = np.abs(table.centers - table.centers[target]) - (table.sizes + table.sizes[target]) / 2
    nearest: dict[str, int] = {}
    for index in np.argsort(np.linalg.norm(apart.clip(0), axis=1)):
        label = layout.labels[index]
        nearest.setdefault(label.split()[-1].rstrip("s"), int(index))
    del nearest[layout.labels[target].split()[-1].rstrip("s")]
    return [
        index
        for noun, index in nearest.items()
        if any(
            re.search(rf"\b{word}s?\b", text) for word in [noun, *wording.SYNONYMS.get(layout.labels[index], [])[:1]]
        )
    ]
