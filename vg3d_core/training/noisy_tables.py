"""Object tables spoiled the way perception spoils them: unsure names, loose boxes, doubles and stray fragments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from vg3d_core.evaluation.overlap import aligned_iou
from vg3d_core.models.object_table import NAMES_PER_OBJECT, ObjectTable

_LOOKALIKES = 40


class NoisyTable(NamedTuple):
    """A `table` of N rows, with the true object (N,) that each row overlaps most, and its `worth` (N,) as that object.

    The best box of an object is worth 1; a box that overlaps it by less than 0.25 is worth 0.
    """

    table: ObjectTable
    source: np.ndarray
    worth: np.ndarray

    @classmethod
    def same_rows(cls, table: ObjectTable) -> "NoisyTable":
        return cls(table, np.arange(len(table)), np.ones(len(table)))

    @classmethod
    def by_overlap(cls, table: ObjectTable, truth: ObjectTable) -> "NoisyTable":
        rows, objects = (
            np.stack([t.centers - t.sizes / 2 - 0.01, t.centers + t.sizes / 2 + 0.01], 1) for t in (table, truth)
        )
        ious = aligned_iou(rows[:, None], objects)
        source, iou = ious.argmax(1), ious.max(1)
        return cls(table, source, (iou / (ious.max(0)[source] + 1e-9)) ** 3 * (iou >= 0.25))


class Lookalikes:
    """Finds the names of the objects in `tables` that have about a given size and height."""

    def __init__(self, tables: Sequence[ObjectTable]) -> None:
        self.tree = cKDTree(np.concatenate([_looks(t.centers - t.origin(), t.sizes) for t in tables]))
        self.names = np.concatenate([table.names[:, 0] for table in tables])

    def names_like(self, centers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(N, _LOOKALIKES) for boxes (N, 3) whose heights are measured from the floor."""
        return self.names[self.tree.query(_looks(centers, sizes), min(_LOOKALIKES, self.tree.n))[1]]


def spoil(table: ObjectTable, lookalikes: Lookalikes, random: np.random.Generator) -> NoisyTable:
    """The same objects in the same rows, followed by fragments and doubles of them."""
    count = len(table)
    volumes = table.sizes.max(1) ** 0.7 + 1e-3
    parents = random.choice(count, min(int(count * random.uniform(0, 2.2)), 80), p=volumes / volumes.sum())
    source = np.concatenate([np.arange(count), parents])
    is_whole = np.arange(len(source)) < count
    is_double = random.random(len(source)) < random.choice([0, 0.5])

    slack = np.where(is_whole, random.uniform(0.03, 0.15), 0.3)[:, None]
    share = np.where(
        (is_whole | is_double)[:, None],
        random.lognormal(0, slack, (len(source), 3)),
        random.uniform(0.1, 0.9, (len(source), 3)),
    )
    sizes = table.sizes[source] * share
    centers = table.centers[source] + (table.sizes[source] - sizes) * random.uniform(-0.5, 0.5, sizes.shape)
    scores = np.where(is_whole, random.beta(3.0, 1.6, len(source)), random.beta(1.2, 5.5, len(source)))

    like = lookalikes.names_like(centers - table.origin(), sizes)
    votes = np.zeros((len(source), max(like.max(), table.names.max()) + NAMES_PER_OBJECT))
    np.add.at(votes, (np.arange(len(source))[:, None], like), 1.0)
    true_names = table.names[source, 0]
    rows = np.arange(len(source))
    votes[rows, true_names] += 0.3
    # Objects of one kind in one room look alike, so they share part of their error.
    shared_error = random.normal(0, 0.7, (count, votes.shape[1]))[np.unique(true_names, return_inverse=True)[1]]
    logits = np.log(votes + 1e-9) + shared_error + random.normal(0, 0.7, votes.shape)
    logits[rows, true_names] += random.uniform(0, 2.5) * np.where(is_whole | is_double, 1, 0.6) + random.normal(
        0, 1, len(rows)
    )
    probabilities = np.exp(logits * random.uniform(0.9, 1.5))
    probabilities /= probabilities.sum(1, keepdims=True)
    names = np.argsort(-probabilities, axis=1)[:, :NAMES_PER_OBJECT]
    weights = np.take_along_axis(probabilities, names, 1)
    names = np.where(weights > 1e-5, names, names[:, :1])
    if random.random() < 0.2:  # as from a detector that gives one label
        scores, weights = scores**0.5 * weights[:, 0] ** 0.5, np.eye(NAMES_PER_OBJECT)[np.zeros(len(rows), int)]
    colors = (table.colors[source] + random.normal(0, 0.02, (len(source), 1))).clip(0, 1)
    return NoisyTable.by_overlap(ObjectTable(centers, sizes, colors, scores, names, weights), table)


def _looks(centers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    log_sizes = np.log(sizes + 0.08)
    return np.column_stack([np.sort(log_sizes[:, :2], axis=1), log_sizes[:, 2], 1.5 * centers[:, 2]])
