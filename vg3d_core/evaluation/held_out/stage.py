"""A room or a tabletop of boxes, set up for one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from vg3d_core.scene import Scene

Spot = tuple[float, float]
Size = tuple[float, float, float]

# fmt: off
_ROOM_MOVABLES = {
    "chair": (0.5, 0.5, 0.88), "stool": (0.38, 0.38, 0.6), "box": (0.45, 0.4, 0.35), "trash can": (0.34, 0.34, 0.5),
    "backpack": (0.36, 0.28, 0.46), "plant": (0.42, 0.42, 0.8), "suitcase": (0.45, 0.28, 0.66),
    "basket": (0.45, 0.38, 0.35), "ottoman": (0.5, 0.5, 0.4),
}
_ROOM_LANDMARKS = {
    "desk": (1.2, 0.65, 0.75), "couch": (1.5, 0.8, 0.8), "bookshelf": (0.9, 0.35, 1.8), "piano": (1.3, 0.6, 1.2),
    "refrigerator": (0.75, 0.7, 1.75), "dresser": (1.0, 0.5, 0.9), "radiator": (0.9, 0.15, 0.65),
    "cabinet": (0.8, 0.45, 1.0), "bench": (1.1, 0.4, 0.45), "copier": (0.7, 0.65, 1.15),
}
_TABLE_MOVABLES = {
    "mug": (0.11, 0.09, 0.1), "cup": (0.08, 0.08, 0.09), "bottle": (0.07, 0.07, 0.22), "bowl": (0.13, 0.13, 0.06),
    "jar": (0.08, 0.08, 0.12), "candle": (0.06, 0.06, 0.11), "sponge": (0.1, 0.07, 0.04), "block": (0.06, 0.06, 0.06),
}
_TABLE_LANDMARKS = {
    "laptop": (0.32, 0.23, 0.21), "kettle": (0.2, 0.16, 0.23), "toaster": (0.26, 0.16, 0.18),
    "plate": (0.22, 0.22, 0.025), "book": (0.21, 0.15, 0.035), "tray": (0.3, 0.2, 0.03),
    "keyboard": (0.34, 0.13, 0.03), "teapot": (0.2, 0.14, 0.15), "vase": (0.11, 0.11, 0.26),
}
COLORS = {
    "red": (185, 38, 42), "blue": (42, 78, 178), "green": (48, 140, 66), "yellow": (226, 204, 52),
    "black": (24, 24, 27), "white": (238, 238, 234), "orange": (232, 126, 30), "purple": (118, 56, 152),
}
# fmt: on
_PLAIN = (132, 126, 118)
_TABLE_HEIGHT_M = 0.74
_HALF_WIDTH, _HALF_DEPTH = 3.5, 3.0
SPEAKER: Spot = (0.0, -2.9)


@dataclass
class Thing:
    label: str
    center: np.ndarray
    size: np.ndarray
    color: Sequence[float]


@dataclass
class Case:
    """A sentence with the ids that it means: none, one or several. A `destination` of None means that it has none."""

    sentence: str
    scene: Scene
    viewpoint: np.ndarray | None
    targets: list[int]
    destination: int | None


class Stage:
    """Spots are in metres for a room and quarter metres for a table. The speaker looks along y, with x to the right.

    Attributes:
        words: what fills a wording's slots: the target's name `t`, its plural `ts`, the landmarks `a`, `b` and `d`,
            and the colours `c` and `c2`.
    """

    def __init__(self, random: Random, is_room: bool) -> None:
        self.random, self.is_room = random, is_room
        self.unit_m, self._ground_m = (1.0, 0.0) if is_room else (0.25, _TABLE_HEIGHT_M)
        movables, landmarks = (_ROOM_MOVABLES, _ROOM_LANDMARKS) if is_room else (_TABLE_MOVABLES, _TABLE_LANDMARKS)
        self.sizes: dict[str, Size] = {**movables, **landmarks}
        kinds, marks = random.sample(list(movables), 3), random.sample(list(landmarks), 4)
        self.words = {"t": kinds[0], "ts": kinds[0] + ("es" if kinds[0].endswith("x") else "s")}
        self.words |= dict(zip(("a", "b", "d", "c", "c2"), marks[:3] + random.sample(list(COLORS), 2), strict=True))
        self.clutter = [*kinds[1:], marks[3]]
        self.speaker: Spot | None = SPEAKER if not is_room or random.random() < 0.5 else None
        self.destination: Thing | None = None
        self._things: list[Thing] = []
        self._tint = np.add(_PLAIN, [random.uniform(-12, 12) for _ in range(3)])

    def quarters(self) -> list[Spot]:
        """Four spots far from one another, in a random order."""
        return self.random.sample([(x, y) for x in (-2.1, 2.1) for y in (-1.8, 1.9)], 4)

    def put(
        self, slot: str, spot: Spot, color: str | None = None, scale: float | Size = 1.0, lift_m: float = 0
    ) -> Thing:
        """Stand a thing on the floor or the table. `slot` and `color` are keys of `words`, or the names themselves."""
        label = self.words.get(slot, slot)
        size = np.multiply(self.sizes[label], scale) * self.random.uniform(0.98, 1.02)
        x, y = (self.unit_m * (value + self.random.uniform(-0.03, 0.03)) for value in spot)
        rgb = self._tint if color is None else COLORS[self.words.get(color, color)]
        shade = [min(max(value + self.random.uniform(-6, 6), 0), 255) for value in rgb]
        self._things.append(Thing(label, np.array([x, y, self._ground_m + lift_m + size[2] / 2]), size, shade))
        return self._things[-1]

    def beside(self, slot: str, other: Thing, direction: Spot | None = None, color: str | None = None) -> Thing:
        """Nearly touching `other`, by default on the side towards the middle."""
        step = np.array(direction or (-np.sign(other.center[0]) or 1, 0))
        footprint = np.maximum(other.size[:2], 0.4 * self.unit_m)
        reach = (footprint + self.sizes[self.words.get(slot, slot)][:2]) / 2 + 0.12 * self.unit_m
        x, y = (other.center[:2] + step * reach) / self.unit_m
        return self.put(slot, (x, y), color)

    def on(self, slot: str, other: Thing) -> Thing:
        x, y = other.center[:2] / self.unit_m
        return self.put(slot, (x, y), lift_m=other.center[2] + other.size[2] / 2 - self._ground_m)

    def case(self, sentence: str, targets: list[Thing]) -> Case:
        """Add clutter and the walls or the table, then shuffle the list, and turn and shift the whole."""
        for label in self.clutter:
            self._scatter(label)
        things = self._things + self._surroundings()
        self.random.shuffle(things)
        turn = np.linalg.matrix_power(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]), self.random.randrange(4))
        shift = np.array([self.random.uniform(-3, 3), self.random.uniform(-3, 3), 0])
        scene = Scene.from_boxes(
            [thing.label for thing in things],
            [turn @ thing.center + shift for thing in things],
            [np.abs(turn @ thing.size) for thing in things],
            np.array([thing.color for thing in things]).round().astype(np.uint8),
        )
        viewpoint = None
        if self.speaker is not None:
            away = 1.0 if self.is_room else 0.4
            viewpoint = turn @ np.array([*np.multiply(self.speaker, away), 1.35]) + shift
        ids = {id(thing): index for index, thing in enumerate(things)}
        return Case(sentence, scene, viewpoint, [ids[id(thing)] for thing in targets], ids.get(id(self.destination)))

    def _scatter(self, label: str) -> None:
        for _ in range(20):
            spot = (self.random.uniform(-2.6, 2.6), self.random.uniform(-2.4, 2.4))
            clearances = [
                np.max(
                    np.abs(np.multiply(spot, self.unit_m) - thing.center[:2]) - (thing.size + self.sizes[label])[:2] / 2
                )
                for thing in self._things
            ]
            if min(clearances, default=np.inf) > 0.6 * self.unit_m:
                self.put(label, spot)
                return

    def _surroundings(self) -> list[Thing]:
        width, depth = 2 * _HALF_WIDTH * self.unit_m, 2 * _HALF_DEPTH * self.unit_m
        boxes: list[tuple[str, Size, Size]]
        if not self.is_room:
            boxes = [("table", (0, 0, _TABLE_HEIGHT_M / 2), (width, depth, _TABLE_HEIGHT_M))]
        else:
            boxes = [("floor", (0, 0, -0.02), (width, depth, 0.04))]
            for side in (-1, 1):
                boxes.append(("wall", (side * (_HALF_WIDTH + 0.05), 0, 1.25), (0.1, depth, 2.5)))
                boxes.append(("wall", (0, side * (_HALF_DEPTH + 0.05), 1.25), (width, 0.1, 2.5)))
        return [Thing(label, np.array(center), np.array(size), (170, 160, 145)) for label, center, size in boxes]
