"""Furniture and household things built from simple solids, a new variant at each call.

Each builder takes the object's width, depth and height in metres. Its result only has to be about that size.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from vg3d_core.synthetic.mesh import Mesh, block, cushion, join, lathe, sheet

Builder = Callable[[Generator, float, float, float], Mesh]


def _legs(random: Generator, w: float, d: float, h: float) -> list[Mesh]:
    t, tint, inset = random.uniform(0.03, 0.06), random.uniform(0.4, 1.1), random.uniform(0, 0.1) * min(w, d)
    return [block((x, y, 0), (x + t, y + t, h), tint) for x in (inset, w - t - inset) for y in (inset, d - t - inset)]


def _pedestal(w: float, d: float, h: float) -> Mesh:
    return lathe([(0.4 * min(w, d), 0), (0.03, 0.07), (0.03, h)], 0.5, 8).moved((w / 2, d / 2, 0))


def _disc(w: float, d: float, bottom: float, top: float) -> Mesh:
    return lathe([(0, 0), (1, 0), (1, 1), (0, 1)]).fitted((w / 2, d / 2, (bottom + top) / 2), (w, d, top - bottom))


def box(random: Generator, w: float, d: float, h: float) -> Mesh:
    return block((0, 0, 0), (w, d, h))


def lump(random: Generator, w: float, d: float, h: float) -> Mesh:
    size = np.array([w, d, h])
    corners = random.uniform(0, 0.45, (random.integers(2, 5), 2, 3)) * size
    return join(
        cushion(low * (1, 1, 0.5), size - high, random.uniform(0.5, 1), random.lognormal(0, 0.2))
        for low, high in corners
    )


def ball(random: Generator, w: float, d: float, h: float) -> Mesh:
    return cushion((0, 0, 0), (w, d, h), 1.0)


def pillow(random: Generator, w: float, d: float, h: float) -> Mesh:
    lean = min(np.arctan2(h, d) * random.uniform(0.5, 1.3), 1.4)
    return cushion((0, 0, 0), (w, np.hypot(d, h), random.uniform(0.12, 0.2)), random.uniform(0.45, 0.75)).turned(
        lean, 0
    )


def table(random: Generator, w: float, d: float, h: float) -> Mesh:
    under = h - random.uniform(0.03, 0.09)
    is_round = abs(w - d) < 0.15 and random.random() < 0.5
    top = _disc(w, d, under, h) if is_round else block((0, 0, under), (w, d, h))
    return join([top, *([_pedestal(w, d, under)] if is_round else _legs(random, w, d, under))])


def desk(random: Generator, w: float, d: float, h: float) -> Mesh:
    drawers = random.choice([0.03, min(0.4, w / 3)], 2)
    sides = [block((0, 0.03, 0), (drawers[0], d, h - 0.04)), block((w - drawers[1], 0.03, 0), (w, d, h - 0.04))]
    return join([block((0, 0, h - 0.04), (w, d, h)), *sides])


def chair(random: Generator, w: float, d: float, h: float) -> Mesh:
    seat, plump = h * random.uniform(0.48, 0.58), random.uniform(0.05, 0.1)
    back = cushion((0.03, 0, random.uniform(0, 0.15)), (w - 0.03, plump, h - seat), random.uniform(0.2, 0.5))
    parts = [cushion((0, 0, seat - plump), (w, d - 0.06, seat), 0.3), back.turned(-0.15, 0).moved((0, d - 0.13, seat))]
    if random.random() < 0.4:
        parts += [block((x, 0.08, seat + 0.17), (x + 0.05, d - 0.08, seat + 0.21), 0.6) for x in (-0.02, w - 0.03)]
    return join(parts + (_legs(random, w, d, seat - plump) if random.random() < 0.7 else [_pedestal(w, d, seat)]))


def stool(random: Generator, w: float, d: float, h: float) -> Mesh:
    return join([_disc(w, d, h - 0.06, h), *_legs(random, w * 0.9, d * 0.9, h - 0.06)])


def couch(random: Generator, w: float, d: float, h: float) -> Mesh:
    if min(w, d) > 1.4:  # only a corner couch is this deep
        wing = couch(random, d - 0.7, 0.9, h).turned(np.pi / 2).moved((0.9, 0, 0))
        return join([couch(random, w, 0.9, h).moved((0, d - 0.9, 0)), wing])
    arm, seat, back = random.uniform(0.1, 0.22), h * random.uniform(0.48, 0.58), random.uniform(0.2, 0.32)
    squareness, arm_height = random.uniform(0.15, 0.45), h * random.uniform(0.65, 0.85)
    parts = [
        block((0.03, 0.04, 0.05), (w - 0.03, d, seat - 0.12)),
        block((0.03, d - 0.1, 0.05), (w - 0.03, d, h * 0.85)),
    ]
    parts += [cushion((x, 0, 0.03), (x + arm, d, arm_height), squareness) for x in (0, w - arm)]
    edges = np.linspace(arm * 0.8, w - arm * 0.8, max(round(w / 0.8), 1) + 1)
    for left, right in pairwise(edges):
        parts.append(cushion((left, 0, seat - 0.2), (right, d - 0.1, seat), squareness))
        parts.append(cushion((left, d - back, seat - 0.1), (right, d, h), squareness))
    return join(parts)


def bed(random: Generator, w: float, d: float, h: float) -> Mesh:
    top = min(h, random.uniform(0.5, 0.7))
    parts = [block((0.05, 0.05, 0), (w - 0.05, d, top / 2), 0.6), cushion((0, 0, top * 0.2), (w, d, top), 0.2)]
    parts += [lump(random, w * 0.8, d * 0.6, 0.15).moved((w * 0.1, d * 0.1, top - 0.1))]
    return join([*parts, block((0, d - 0.06, 0), (w, d, h), random.uniform(0.4, 1.1))])


def cabinet(random: Generator, w: float, d: float, h: float) -> Mesh:
    columns, rows = max(round(w / random.uniform(0.4, 0.8)), 1), max(round(h / random.choice([0.25, 0.8, 2.0])), 1)
    parts = [block((0, 0.015, 0), (w, d, h), random.uniform(0.7, 1.0))]
    for x in np.arange(columns) * w / columns:
        for z in np.arange(rows) * h / rows:
            parts.append(block((x + 0.01, 0, z + 0.01), (x + w / columns - 0.01, 0.02, z + h / rows - 0.01)))
            parts.append(
                block((0, -0.015, 0), (0.08, 0, 0.025), 0.5).moved((x + w / columns / 2, 0, z + 0.7 * h / rows))
            )
    return join(parts)


def shelf(random: Generator, w: float, d: float, h: float) -> Mesh:
    parts = [
        block((0, 0, 0), (0.03, d, h)),
        block((w - 0.03, 0, 0), (w, d, h)),
        block((0, d - 0.02, 0), (w, d, h), 0.7),
    ]
    fullness = random.random()
    for z in np.linspace(0, h - 0.03, max(round(h / random.uniform(0.3, 0.45)), 1) + 1):
        parts.append(block((0, 0, z), (w, d, z + 0.03)))
        for x in np.arange(0.03, w - 0.15, 0.15):
            if z < h - 0.25 and random.random() < fullness:
                top = z + random.uniform(0.1, 0.25)
                parts.append(block((x, random.uniform(0, d / 2), z), (x + 0.14, d, top), random.lognormal(0, 0.35, 3)))
    return join(parts)


def frame(random: Generator, w: float, d: float, h: float, sill: bool = False) -> Mesh:
    t = random.uniform(0.05, 0.1)
    bars = [block((0, 0, 0), (t, d, h)), block((w - t, 0, 0), (w, d, h)), block((0, 0, h - t), (w, d, h))]
    return join([*bars, block((0, 0, 0), (w, d, t))] if sill else bars)


def picture(random: Generator, w: float, d: float, h: float) -> Mesh:
    t, m = random.uniform(0.01, 0.05), random.uniform(0.1, 0.3) * min(w, h)
    mount = block((t, -0.001, t), (w - t, d, h - t), random.uniform(0.9, 1.5))
    image = block((m, -0.002, m), (w - m, d, h - m), random.lognormal(-0.1, 0.2, 3))
    return join([block((0, 0, 0), (w, d, h), random.uniform(0.3, 1.1)), mount, image])


def door(random: Generator, w: float, d: float, h: float) -> Mesh:
    handle = block((0, -0.04, -0.03), (0.12, 0, 0.03), 0.5).moved(
        (random.choice([0.05, w - 0.17]), d / 2, min(1, h / 2))
    )
    leaf = block((0, d / 2, 0), (w, d / 2 + 0.03, h))
    return join([leaf, handle, frame(random, w, d, h)] if random.random() < 0.5 else [leaf, handle])


def window(random: Generator, w: float, d: float, h: float) -> Mesh:
    parts = [frame(random, w, d, h, sill=True)]
    parts += [block((x - 0.03, d * 0.7, 0), (x + 0.03, d, h)) for x in np.linspace(0, w, round(w / 0.8) + 1)[1:-1]]
    blind = random.choice([0, random.uniform(0, h), h * 0.9])
    return join([*parts, block((0, d * random.uniform(0.3, 0.9), blind), (w, d, h), random.lognormal(0.1, 0.35))])


def curtain(random: Generator, w: float, d: float, h: float) -> Mesh:
    x = np.linspace(0, w, int(w / 0.025) + 4)
    folds = np.sin(np.cumsum(random.uniform(0.2, 1.3, len(x)))) * random.uniform(0.02, 0.05)
    billow = np.sin(x * random.uniform(1, 4) + random.uniform(0, 6)) * d / 4
    return sheet(np.stack([np.c_[x, folds * (1.2 - z / 2) + billow * (1 - z / 2), 0 * x + z * h] for z in (0, 1)]))


def lamp(random: Generator, w: float, d: float, h: float) -> Mesh:
    shade, belly = h - min(h * 0.5, random.uniform(0.18, 0.3)), random.uniform(0.1, 0.5)
    stem = lathe([(0.5, 0), (0.5, 0.03), (0.1, 0.04), (belly, shade / 2), (0.1, shade)], random.uniform(0.3, 0.9))
    return join([stem, lathe([(1, shade), (random.uniform(0.5, 1), h)], 1.2)]).fitted((0, 0, 0), (w, d, h))


def monitor(random: Generator, w: float, d: float, h: float) -> Mesh:
    lift = min(0.2 * h, 0.1)
    return join([block((0, d / 2 - 0.03, lift), (w, d / 2 + 0.02, h)), _pedestal(w, d, lift + 0.05)])


def laptop(random: Generator, w: float, d: float, h: float) -> Mesh:
    lid = join([block((0, 0, 0), (w, 0.008, h)), block((0.01, -0.001, 0.015), (w - 0.01, 0, h - 0.01), 0.3)])
    keys = block((0.02, d * 0.3, 0), (w - 0.02, d * 0.75, 0.016), 0.5)
    return join(
        [block((0, 0, 0), (w, d * 0.8, 0.015)), keys, lid.turned(-random.uniform(0.1, 0.4), 0).moved((0, d * 0.8, 0))]
    )


def plant(random: Generator, w: float, d: float, h: float) -> Mesh:
    pot = lathe([(0.2 * w, 0), (0.27 * w, 0.3 * h), (0, 0.28 * h)], random.lognormal(0, 0.3, 3))
    leaves = random.normal((0, 0, 0.65), 0.16, (70, 1, 3)).clip(-0.4, 0.95) + random.normal(0, 0.07, (70, 3, 3))
    return join([pot, Mesh(leaves * (w, d, h), np.tile((0.8, 1.15, 0.7), (70, 1)))])


def bin_(random: Generator, w: float, d: float, h: float) -> Mesh:
    taper = random.uniform(0.75, 1)
    inside = [(0.9, 1), (0.9 * taper, 0.1), (0, 0.1)] if random.random() < 0.7 else [(0, 1)]
    return lathe([(taper, 0), (1, 1), *inside], sides=random.choice([4, 16])).fitted((0, 0, 0), (w, d, h))


def _turned(*profile: tuple[float, float], sides: int = 16) -> Builder:
    def build(random: Generator, w: float, d: float, h: float) -> Mesh:
        return lathe(np.array(profile) * random.lognormal(0, 0.04, (len(profile), 2)), sides=sides).fitted(0, (w, d, h))

    return build


cup = _turned((0.8, 0), (1, 1), (0.92, 1), (0.75, 0.1), (0, 0.1))
bottle = _turned((1, 0), (1, 0.6), (0.8, 0.72), (0.4, 0.85), (0.4, 1), (0, 1))
bowl = _turned((0.4, 0), (0.8, 0.4), (1, 1), (0.95, 1), (0.7, 0.4), (0, 0.1))
vase = _turned((0.6, 0), (1, 0.35), (0.9, 0.6), (0.45, 0.85), (0.6, 1))
tray = _turned((0.9, 0), (1, 1), (0.95, 1), (0.88, 0.2), (0, 0.2), sides=4)


def can(random: Generator, w: float, d: float, h: float) -> Mesh:
    return _disc(w, d, 0, h)


def mug(random: Generator, w: float, d: float, h: float) -> Mesh:
    ring = [(0.3 * h + 0.007 * np.cos(angle), 0.007 * np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 6)]
    handle = (
        lathe(ring, sides=10)
        .turned(np.pi / 2, 0)
        .fitted((w / 2 + 0.005, 0, 0), (max(w - d, 0.02) * 1.4, 0.014, 0.65 * h))
    )
    return join([lathe([(1, 0), (1, 1), (0.9, 1), (0.9, 0.1), (0, 0.1)]).fitted(0, (d, d, h)), handle])


def tool(random: Generator, w: float, d: float, h: float) -> Mesh:
    grip = cushion((0, d * 0.3, 0), (w * 0.9, d * 0.7, h * 0.7))
    return join([grip, cushion((w * 0.7, 0, 0), (w, d, h), 0.3, random.lognormal(0, 0.4))])


_LABELS: dict[Builder, str] = {
    ball: "ball, fruit, mouse",
    bed: "bed",
    bin_: "trash can, recycling bin, storage bin, laundry hamper, basket, bucket, container, bathtub",
    bottle: "bottle, soap dispenser, fire extinguisher",
    bowl: "bowl, plate, sink",
    box: "box, book, keyboard, computer tower, microwave, printer, tissue box, counter, kitchen counter, radiator, "
    "mat, paper towel dispenser, light switch, copier, ledge, windowsill, bathroom stall, column, speaker, "
    "paper, suitcase",
    cabinet: "cabinet, kitchen cabinet, file cabinet, dresser, nightstand, wardrobe, bathroom vanity, refrigerator, "
    "mini fridge, tv stand, dishwasher, stove, oven",
    can: "can, toilet paper, paper towel roll",
    chair: "chair, office chair",
    couch: "couch, armchair",
    cup: "cup",
    curtain: "curtain, shower curtain, towel, blinds",
    desk: "desk",
    door: "door",
    frame: "doorframe",
    lamp: "lamp",
    laptop: "laptop",
    monitor: "monitor, tv",
    mug: "mug, kettle",
    picture: "picture, mirror, whiteboard, board, sign, clock",
    pillow: "pillow",
    plant: "plant",
    shelf: "shelf, bookshelf, closet, cart",
    stool: "stool",
    table: "table, coffee table, end table, bench",
    tool: "tool",
    tray: "tray",
    vase: "vase",
    window: "window",
}
BUILDERS = {label: builder for builder, labels in _LABELS.items() for label in labels.split(", ")}


def build_oddity(size: np.ndarray, random: Generator) -> Mesh:
    """A thing of no known kind: a few solids of different colours, stuck together along one axis."""
    parts, axis, place = [], random.integers(3), np.zeros(3)
    for _ in range(random.integers(1, 4)):
        extent = random.uniform(0.35, 1, 3)
        solid = [box, can, ball, bottle, lump, cup][random.integers(6)](random, 1, 1, 1)
        solid = solid.turned(random.integers(2) * np.pi / 2, int(random.integers(2))).fitted(place, extent)
        parts.append(Mesh(solid.triangles, solid.tints * random.lognormal(0, random.choice([0.02, 0.35]), 3)))
        place = place + random.normal(0, 0.08, 3) + np.eye(3)[axis] * extent[axis] * 0.55
    return join(parts).fitted(0, size)


def build_shape(label: str, size: np.ndarray, random: Generator) -> Mesh:
    """A `label` of exactly `size` (3,), centred on the origin. A kind without a builder becomes a lump or a box."""
    builder = BUILDERS.get(label) or (lump if random.random() < 0.75 else box)
    return builder(random, *np.maximum(size, 0.01)).fitted(0, size)
