"""Train the layout namer on the training rooms' object tables, spoiled as the segmenter spoils a room."""

from pathlib import Path

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor
from torch.nn import functional

from vg3d_core.datasets.referit import Row
from vg3d_core.models.layout_namer import Layout, LayoutNamer
from vg3d_core.perception.classes import CLASSES, class_of
from vg3d_core.perception.surface import opponent_colors
from vg3d_core.training.loop import Schedule, fit

_ROOMS_PER_STEP = 8
_MISNAMED_SHARE = 0.35
_LOOKALIKES = 12


def train_layout_namer(tables: list[Row], schedule: Schedule, checkpoint: Path, device: torch.device) -> LayoutNamer:
    objects = [obj for table in tables for obj in table["objects"]]
    rooms = np.split(np.arange(len(objects)), np.cumsum([len(table["objects"]) for table in tables])[:-1])
    classes = np.array([CLASSES.index(class_of(obj["label"])) for obj in objects])
    centers, sizes, centroids, rgb = (
        np.array([obj[key] for obj in objects], float) for key in ("center", "size", "centroid", "rgb")
    )
    for room in rooms:
        floors = centroids[room[classes[room] == CLASSES.index("floor")], 2]
        floor = floors.min() - 0.015 if len(floors) else (centers - sizes / 2)[room, 2].min()
        centers[room, 2] -= floor
        centroids[room, 2] -= floor
    looks = np.column_stack([np.log(np.sort(sizes[:, :2]) + 0.05), np.log(sizes[:, 2] + 0.05), 2 * centers[:, 2]])
    lookalikes = classes[cKDTree(looks).query(looks, min(_LOOKALIKES, len(looks)))[1]]

    def spoiled(room: np.ndarray, random: np.random.Generator) -> Layout:
        count = len(room)
        error = (0.012 + 0.05 * sizes[room].clip(max=1.5)) * random.lognormal(-0.2, 0.7, (count, 1))
        bounds = centers[room, None] + (sizes[room, None] - 0.01) * [[-0.5], [0.5]]
        bounds = np.sort(bounds + error[:, None] * random.standard_normal((count, 2, 3)) * (1, 1, 0.7), axis=1)
        light = random.lognormal(0, 0.1) * random.lognormal(0, 0.03, (count, 3))
        colors = None if random.random() < 0.05 else opponent_colors(rgb[room] * light)
        mistakes = lookalikes[room, random.integers(lookalikes.shape[1], size=(2, count))]
        guesses = np.eye(len(CLASSES))[np.where(random.random((2, count)) < _MISNAMED_SHARE, mistakes, classes[room])]
        neighbourly = (random.random(count) < random.uniform(0.6, 1)) & ~np.eye(count, dtype=bool)
        centroid = centroids[room] + error * random.normal(0, 0.5, (count, 3))
        return Layout(bounds, centroid, colors, guesses.mean(0), neighbourly)

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        batch = [rooms[index] for index in random.integers(len(rooms), size=_ROOMS_PER_STEP)]
        wanted = torch.from_numpy(classes[np.concatenate(batch)]).to(device)
        logits = namer([spoiled(room, random) for room in batch])
        return {"class": functional.cross_entropy(logits, wanted, label_smoothing=0.05)}

    torch.manual_seed(schedule.seed)
    namer = LayoutNamer(len(CLASSES)).to(device)
    fit(namer, losses, schedule, checkpoint)
    return namer
