"""Layouts of everyday things on a table."""

from dataclasses import dataclass, replace

import numpy as np

# fmt: off
COLORS = {
    "red": (190, 40, 40), "green": (50, 140, 65), "blue": (45, 80, 175), "yellow": (220, 195, 55),
    "orange": (225, 125, 40), "purple": (115, 60, 150), "pink": (230, 140, 170), "brown": (115, 78, 48),
    "black": (30, 30, 32), "white": (228, 228, 225), "gray": (125, 125, 128),
}

# Typical length, width and height in centimetres.
SIZES_CM = {
    "mug": (12, 9, 10), "cup": (8, 8, 10), "bottle": (7, 7, 23), "can": (7, 7, 12), "bowl": (16, 16, 7),
    "plate": (23, 23, 2.5), "box": (20, 11, 13), "book": (22, 15, 3.5), "laptop": (33, 26, 22),
    "keyboard": (42, 14, 3), "mouse": (11, 6, 4), "monitor": (52, 17, 40), "lamp": (17, 17, 38),
    "plant": (20, 20, 28), "ball": (9, 9, 9), "vase": (11, 11, 24), "telephone": (20, 17, 9),
    "fruit": (8, 8, 8), "tool": (20, 7, 4), "kettle": (21, 15, 19), "tray": (36, 26, 4),
}
# fmt: on


@dataclass
class Tabletop:
    """The table, then N - 1 things on it. The floor is z = 0.

    Attributes:
        centers: (N, 3) metres.
        sizes: (N, 3) metres along each thing's own axes.
        yaws: (N,) radians.
        colors: (N, 3) from 0 to 255, near the colour that `color_names` gives.
        viewpoint: (3,) where a camera looks from.
    """

    labels: list[str]
    centers: np.ndarray
    sizes: np.ndarray
    yaws: np.ndarray
    colors: np.ndarray
    color_names: list[str]
    viewpoint: np.ndarray


def random_tabletop(random: np.random.Generator, clutter: int = 1) -> Tabletop:
    """A new layout. `clutter` multiplies the number of tries at placing a thing."""
    table = random.uniform([0.6, 0.5, 0.4], [1.6, 1.0, 0.9])
    labels, centers, sizes, yaws = ["table"], [np.array([0, 0, table[2] / 2])], [table], [0.0]
    kinds = [
        *random.choice(list(SIZES_CM), random.integers(2, 8)),
        random.choice(["box", "box", "bottle", "can", "mug"]),
    ]
    usable = table[:2] * random.uniform(0.55, 1.0)
    for _ in range(random.integers(3, 22) * clutter):
        label = str(random.choice(kinds))
        size = np.array(SIZES_CM[label]) / 100 * random.lognormal(0, 0.15)
        size *= random.lognormal(0, 0.45 if label == "box" else 0.06, 3)
        radius = size[:2].mean() / 2
        xy = random.uniform(-1, 1, 2) * np.maximum(usable / 2 - radius, 0)
        beneath = [
            index
            for index in range(1, len(labels))
            if np.linalg.norm(centers[index][:2] - xy) < radius + sizes[index][:2].mean() / 2
        ]
        height = table[2]
        if beneath:
            base = beneath[0]
            if (
                len(beneath) > 1
                or labels[base] not in ("box", "book", "plate", "tray")
                or sizes[base][:2].max() < size[0]
            ):
                continue
            xy = centers[base][:2] + random.normal(0, 0.015, 2)
            height = centers[base][2] + sizes[base][2] / 2
        labels.append(label)
        centers.append(np.append(xy, height + size[2] / 2))
        sizes.append(size)
        yaws.append(random.uniform(0, 2 * np.pi))

    color_names = [
        str(random.choice(["brown", "white", "gray"])),
        *map(str, random.choice(list(COLORS), len(labels) - 1)),
    ]
    colors = _lit(color_names, random)
    heading, distance = random.uniform(0, 2 * np.pi), random.uniform(0.7, 1.4)
    viewpoint = np.array([distance * np.cos(heading), distance * np.sin(heading), table[2] + random.uniform(0.3, 0.9)])
    return Tabletop(labels, np.array(centers), np.array(sizes), np.array(yaws), colors, color_names, viewpoint)


def lined_up(top: Tabletop, random: np.random.Generator) -> Tabletop:
    """The same table with a row of like things across the viewer's sight, in place of whatever was in the way."""
    count, model = int(random.integers(3, 8)), int(random.integers(1, len(top.labels)))
    sizes = top.sizes[model] * random.lognormal(0, random.choice([0.0, 0.25]), (count, 1))
    heading = np.arctan2(top.viewpoint[1], top.viewpoint[0]) + np.pi / 2 + random.normal(0, 0.25)
    along = np.cumsum(sizes[:, :2].max() * random.uniform(1.1, 1.8, count))
    xy = np.outer(along - along.mean(), (np.cos(heading), np.sin(heading))) + random.normal(0, 0.1, 2)
    room = np.linalg.norm(top.centers[:, None, :2] - xy, axis=2).min(1) - top.sizes[:, :2].max(1) / 2 - sizes.max() / 2
    kept = [0, *(i for i in range(1, len(room)) if room[i] > 0 and top.labels[i] != top.labels[model])]
    color_names = [str(name) for name in random.choice(random.choice(list(COLORS), random.integers(1, 4)), count)]
    table = np.append(np.maximum(top.sizes[0, :2], 2 * np.abs(xy).max(0) + sizes.max()), top.sizes[0, 2])
    return replace(
        top,
        labels=[top.labels[i] for i in kept] + [top.labels[model]] * count,
        centers=np.vstack([top.centers[kept], np.column_stack([xy, table[2] + sizes[:, 2] / 2])]),
        sizes=np.vstack([table, top.sizes[kept[1:]], sizes]),
        yaws=np.append(top.yaws[kept], np.zeros(count)),
        colors=np.vstack([top.colors[kept], shades_of(color_names, random)]),
        color_names=[top.color_names[i] for i in kept] + color_names,
    )


def shades_of(color_names: list[str], random: np.random.Generator) -> np.ndarray:
    """(N, 3) from 0 to 255: mostly as a camera sees those colours, and now and then as pure as a screen shows them."""
    colors = _lit(color_names, random)
    if random.random() < 0.25:
        middle = colors.mean(1, keepdims=True)
        is_plain = np.isin(color_names, ["brown", "pink", "gray"])[:, None]
        purer = middle + (colors - middle) * random.uniform(1, 2) + (middle - 125) * random.uniform(0, 0.4)
        colors = np.where(is_plain, colors, purer.clip(0, 255))
    return colors


def _lit(color_names: list[str], random: np.random.Generator) -> np.ndarray:
    colors = np.array([COLORS[name] for name in color_names], float)
    colors += random.uniform(0, 0.35, (len(colors), 1)) * (colors.mean(1, keepdims=True) - colors)
    return (colors * random.uniform(0.78, 1.1, (len(colors), 1)) + random.normal(0, 5, colors.shape)).clip(0, 255)
