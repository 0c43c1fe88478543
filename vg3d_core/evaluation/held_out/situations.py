"""Arrangements in which a description has one clear answer. Each fills a stage and returns the things meant."""

from collections.abc import Callable

import numpy as np

from vg3d_core.evaluation.held_out.stage import SPEAKER, Size, Stage, Thing

Situation = Callable[[Stage], list[Thing]]

_SIDES = {"left": -1, "right": 1}
# fmt: off
_HOUSEHOLD = {
    "chair": (0.5, 0.5, 0.88), "bed": (1.5, 2.0, 0.6), "refrigerator": (0.75, 0.7, 1.75), "lamp": (0.35, 0.35, 1.5),
    "trash can": (0.34, 0.34, 0.5), "tv": (1.0, 0.2, 0.65), "sink": (0.6, 0.5, 0.85), "bookshelf": (0.9, 0.35, 1.8),
    "couch": (1.6, 0.8, 0.8), "backpack": (0.36, 0.28, 0.46), "mug": (0.11, 0.09, 0.1), "pen": (0.14, 0.015, 0.015),
    "knife": (0.22, 0.03, 0.02), "banana": (0.18, 0.07, 0.04), "phone": (0.15, 0.07, 0.01),
    "laptop": (0.32, 0.23, 0.21), "sponge": (0.1, 0.07, 0.04), "remote control": (0.17, 0.05, 0.02),
    "key": (0.06, 0.03, 0.01), "book": (0.21, 0.15, 0.035),
}
# fmt: on
NEEDS_ROOM: dict[Situation, bool] = {}  # False: needs a table. The others work in both.


def in_room(situation: Situation) -> Situation:
    NEEDS_ROOM[situation] = True
    return situation


def on_table(situation: Situation) -> Situation:
    NEEDS_ROOM[situation] = False
    return situation


def _side(stage: Stage) -> int:
    """Choose the words for `side` and `other_side`, and return the sign of x on that side."""
    stage.words["side"], stage.words["other_side"] = stage.random.sample(list(_SIDES), 2)
    stage.speaker = SPEAKER
    return _SIDES[stage.words["side"]]


def only_one(stage: Stage) -> list[Thing]:
    first, second, third, _ = stage.quarters()
    stage.put("a", second)
    stage.put("b", third)
    return [stage.put("t", first, "c2")]


def by_landmark(stage: Stage) -> list[Thing]:
    first, second, third, _ = stage.quarters()
    stage.beside("t", stage.put("b", second))
    stage.put("t", third)
    return [stage.beside("t", stage.put("a", first))]


def by_marked_landmark(stage: Stage) -> list[Thing]:
    """Two `a`, each with a `t`; `b` stands by one of them, and a third `t` stands alone."""
    first, second, third, _ = stage.quarters()
    stage.beside("t", stage.put("a", second))
    stage.put("t", third)
    marked = stage.put("a", first)
    stage.beside("b", marked, (0, -np.sign(first[1])))
    return [stage.beside("t", marked)]


def by_colored_landmark(stage: Stage) -> list[Thing]:
    first, second, *_ = stage.quarters()
    stage.beside("t", stage.put("a", second, "c2"))
    return [stage.beside("t", stage.put("a", first, "c"))]


@in_room
def by_laden_table(stage: Stage) -> list[Thing]:
    stage.sizes |= {"table": (1.1, 0.7, 0.74), "laptop": (0.32, 0.23, 0.21), "vase": (0.12, 0.12, 0.3)}
    stage.words["s"], other = stage.random.sample(["laptop", "vase"], 2)
    tables = [stage.put("table", spot) for spot in stage.quarters()[:3]]
    stage.on("s", tables[0])
    stage.on(other, tables[1])
    return [stage.beside("t", table) for table in tables][:1]


def away_from_landmark(stage: Stage) -> list[Thing]:
    first, second, *_ = stage.quarters()
    stage.beside("t", stage.put("a", first))
    return [stage.put("t", second)]


def away_from_both(stage: Stage) -> list[Thing]:
    first, second, third, _ = stage.quarters()
    stage.beside("t", stage.put("a", first))
    stage.beside("t", stage.put("b", second))
    return [stage.put("t", third)]


@in_room
def away_from_walls(stage: Stage) -> list[Thing]:
    stage.put("t", (stage.random.choice((-3.2, 3.2)), stage.random.uniform(-1, 1)))
    stage.put("t", (stage.random.uniform(-1, 1), 2.7))
    return [stage.put("t", (stage.random.uniform(-1, 1), stage.random.uniform(-1, 0.5)))]


def colored(stage: Stage) -> list[Thing]:
    """The target has the colour `c`, and the others `c2`."""
    first, *others = stage.quarters()
    for spot in others[: stage.random.randint(1, 2)]:
        stage.put("t", spot, "c2")
    return [stage.put("t", first, "c")]


def scaled(*scales: float | Size) -> Situation:
    """Things of one kind; the target has the first scale."""
    return lambda stage: [stage.put("t", at, scale=by) for at, by in zip(stage.quarters(), scales, strict=False)][:1]


def shaded(*colors: str) -> Situation:
    return lambda stage: [stage.put("t", at, color) for at, color in zip(stage.quarters(), colors, strict=False)][:1]


def large_and_colored(stage: Stage) -> list[Thing]:
    looks = [("c", 1.4), ("c", 0.7), ("c2", 1.4), ("c2", 0.7)]
    return [stage.put("t", spot, *look) for spot, look in zip(stage.quarters(), looks, strict=True)][:1]


def at_rank(rank: int, count: int) -> Situation:
    """Things at growing distances from `a`; the target is number `rank` from it, counted from 0."""

    def arrange(stage: Stage) -> list[Thing]:
        side = stage.random.choice((-1, 1))
        stage.put("a", (2.6 * side, 0.5))
        spots = [(side * x, 0.5 + stage.random.uniform(-0.4, 0.4)) for x in np.linspace(1.1, -2.7, count)]
        return [[stage.put("t", spot) for spot in spots][rank]]

    return arrange


def in_row(rank: int, count: int) -> Situation:
    """A row across the speaker's view; the target is number `rank` from `side`, counted from 0."""

    def arrange(stage: Stage) -> list[Thing]:
        side, y, step = _side(stage), stage.random.uniform(0.8, 2.5), stage.random.uniform(0.7, 0.95)
        return [[stage.put("t", (side * step * ((count - 1) / 2 - place), y)) for place in range(count)][rank]]

    return arrange


def in_file(rank: int, count: int) -> Situation:
    """A line away from the speaker; the target is number `rank` from the speaker, counted from 0."""

    def arrange(stage: Stage) -> list[Thing]:
        stage.speaker, x = SPEAKER, stage.random.uniform(-0.8, 0.8)
        return [[stage.put("t", (x, y)) for y in np.linspace(-1.4, 2.3, count)][rank]]

    return arrange


def between(stage: Stage) -> list[Thing]:
    side, y = stage.random.choice((-1, 1)), stage.random.choice((-1.5, 1.8))
    stage.beside("t", stage.put("a", (1.4 * side, y)), (side, 0))
    stage.put("b", (-1.4 * side, y))
    stage.put("t", (-1.4 * side, -y))
    return [stage.put("t", (0, y))]


def _central_and_cornered(stage: Stage) -> list[Thing]:
    x, y = stage.random.choice((-1, 1)), stage.random.choice((-1, 1))
    return [stage.put("t", spot) for spot in ((0, 0), (3.15 * x, 2.65 * y), (-3.15 * x, 0))]


def central(stage: Stage) -> list[Thing]:
    stage.words["place"] = "room" if stage.is_room else "table"
    return _central_and_cornered(stage)[:1]


def cornered(stage: Stage) -> list[Thing]:
    stage.words["place"] = "room" if stage.is_room else "table"
    return _central_and_cornered(stage)[1:2]


def at_side_of_landmark(stage: Stage) -> list[Thing]:
    side, landmark = _side(stage), stage.put("a", (stage.random.uniform(-0.8, 0.8), stage.random.uniform(0.5, 2)))
    stage.beside("t", landmark, (-side, 0))
    return [stage.beside("t", landmark, (side, 0))]


def in_depth(toward: int) -> Situation:
    """One `t` in front of `a` and one behind; the target is behind if `toward` is 1."""

    def arrange(stage: Stage) -> list[Thing]:
        stage.speaker = SPEAKER
        landmark = stage.put("a", (stage.random.uniform(-0.5, 0.5), 0.5))
        stage.beside("t", landmark, (0, -toward))
        return [stage.beside("t", landmark, (0, toward))]

    return arrange


def at_speakers_side(stage: Stage) -> list[Thing]:
    side = _side(stage)
    return [stage.put("t", (x * stage.random.uniform(1.3, 2.5), stage.random.uniform(-1, 1))) for x in (side, -side)][
        :1
    ]


@in_room
def facing_a_wall(stage: Stage) -> list[Thing]:
    """The sentence's own viewpoint overrules the speaker, who stands at the far wall or is unknown."""
    side = _side(stage)
    stage.sizes |= {"window": (1.4, 0.1, 1.1), "whiteboard": (1.6, 0.05, 1.0), "door": (0.9, 0.08, 2.0)}
    stage.words["w"] = stage.random.choice(["window", "whiteboard", "door"])
    stage.put("w", (0, 2.95), lift_m=0 if stage.words["w"] == "door" else 0.9)
    stage.speaker = stage.random.choice([None, (0.0, 2.7)])
    return [stage.put("t", (x * 1.2, 1.6)) for x in (side, -side)][:1]


def household(label: str) -> Situation:
    """One each of four different things, with the target named `label`."""
    names = list(_HOUSEHOLD)
    is_furniture = names.index(label) < 10
    unlike = [name for name in (names[2:8] if is_furniture else names[10:]) if name != label]
    if label in ("book", "phone", "laptop"):
        unlike = [name for name in unlike if name not in ("book", "phone", "laptop")]

    def arrange(stage: Stage) -> list[Thing]:
        stage.sizes |= _HOUSEHOLD
        stage.clutter = []
        labels = [label, *stage.random.sample(unlike, 3)]
        return [stage.put(name, spot) for name, spot in zip(labels, stage.quarters(), strict=True)][:1]

    return in_room(arrange) if is_furniture else on_table(arrange)


def sent(stage: Stage) -> list[Thing]:
    """The `t` by `a` goes to `d`. Another `t` is there already."""
    first, second, *_ = stage.quarters()
    stage.destination = stage.put("d", second)
    stage.beside("t", stage.destination)
    return [stage.beside("t", stage.put("a", first))]


def sent_to_marked(stage: Stage) -> list[Thing]:
    """The `t` of colour `c` goes to the one of two `d` that is by `b`."""
    x, y = stage.quarters()[0]
    stage.destination = stage.beside("d", stage.put("b", (x, y)), (0, -np.sign(y)))
    stage.put("d", (-x, -y))
    spots = stage.random.sample([(-x, y), (-0.2 * x, y)], 2)
    stage.put("t", spots[0], "c2")
    return [stage.put("t", spots[1], "c")]


def every(stage: Stage) -> list[Thing]:
    first, *others = stage.quarters()
    stage.put("a", first)
    return [stage.put("t", spot, stage.random.choice(["c", "c2"])) for spot in others[: stage.random.randint(2, 3)]]


def pair(stage: Stage) -> list[Thing]:
    return [stage.put("t", spot) for spot in stage.quarters()[:2]]


def every_colored(stage: Stage) -> list[Thing]:
    return [stage.put("t", at, color) for at, color in zip(stage.quarters(), ("c", "c", "c2", "c2"), strict=True)][:2]


def every_by_landmark(stage: Stage) -> list[Thing]:
    first, second, *_ = stage.quarters()
    landmark = stage.put("a", first)
    stage.put("t", second)
    return [stage.beside("t", landmark), stage.beside("t", landmark, (0, -np.sign(first[1])))]


def nothing_asked(stage: Stage) -> list[Thing]:
    only_one(stage)
    return []


def without_fit(stage: Stage) -> list[Thing]:
    """One or two `t` of colour `c2`, far from `a`. There is no `d`, and no `t` of colour `c`."""
    first, second, *_ = sorted(stage.quarters())[:: stage.random.choice((-1, 1))]
    stage.put("a", (-first[0], first[1]), "c")
    for spot in (first, second)[: stage.random.randint(1, 2)]:
        stage.put("t", spot, "c2")
    return []
