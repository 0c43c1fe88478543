"""Object tables spoiled the way perception spoils them: unsure names, loose boxes and stray fragments."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from vg3d_core.models.object_table import NAMES_PER_OBJECT, ObjectTable

_LOOKALIKES = 40


class TableSpoiler:
    """Confuses each object with those of `tables` that have about its size and height."""

    def __init__(self, tables: Sequence[ObjectTable]) -> None:
        self.tree = cKDTree(np.concatenate([_looks(t.centers - t.origin(), t.sizes) for t in tables]))
        self.names = np.concatenate([table.names[:, 0] for table in tables])

    def spoil(self, table: ObjectTable, random: np.random.Generator) -> ObjectTable:
        """The same objects in the same rows, followed by fragments of them."""
        count = len(table)
        volumes = table.sizes.max(1) + 1e-3
        parents = random.choice(count, min(int(count * random.uniform(0, 1.0)), 50), p=volumes / volumes.sum())
        source = np.concatenate([np.arange(count), parents])
        is_whole = np.arange(len(source)) < count

        slack = random.uniform(0.03, 0.15)
        share = np.where(
            is_whole[:, None], random.lognormal(0, slack, (len(source), 3)), random.uniform(0.1, 0.9, (len(source), 3))
        )
        sizes = table.sizes[source] * share
        centers = table.centers[source] + (table.sizes[source] - sizes) * random.uniform(-0.5, 0.5, sizes.shape)
        scores = np.where(is_whole, random.beta(3.5, 1.8, len(source)), random.beta(1.5, 4.0, len(source)))

        _, nearest = self.tree.query(_looks(centers - table.origin(), sizes), min(_LOOKALIKES, self.tree.n))
        votes = np.zeros((len(source), max(self.names.max(), table.names.max()) + NAMES_PER_OBJECT))
        np.add.at(votes, (np.arange(len(source))[:, None], self.names[nearest]), 1.0)
        true_names = table.names[source, 0]
        rows = np.arange(len(source))
        votes[rows, true_names] += 0.3
        # Objects of one kind in one room look alike, so they share part of their error.
        shared_error = random.normal(0, 0.7, (count, votes.shape[1]))[np.unique(true_names, return_inverse=True)[1]]
        logits = np.log(votes + 1e-9) + shared_error + random.normal(0, 0.7, votes.shape)
        logits[rows, true_names] += random.uniform(0, 2.5) * np.where(is_whole, 1, 0.6) + random.normal(0, 1, len(rows))
        probabilities = np.exp(logits * random.uniform(0.9, 1.5))
        probabilities /= probabilities.sum(1, keepdims=True)
        names = np.argsort(-probabilities, axis=1)[:, :NAMES_PER_OBJECT]
        weights = np.take_along_axis(probabilities, names, 1)
        names = np.where(weights > 1e-5, names, names[:, :1])
        if random.random() < 0.2:  # as from a detector that gives one label
            scores, weights = scores**0.5 * weights[:, 0] ** 0.5, np.eye(NAMES_PER_OBJECT)[np.zeros(len(rows), int)]
        colors = (table.colors[source] + random.normal(0, 0.02, (len(source), 1))).clip(0, 1)
        return ObjectTable(centers, sizes, colors, scores, names, weights)


def _looks(centers: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    log_sizes = np.log(sizes + 0.08)
    return np.column_stack([np.sort(log_sizes[:, :2], axis=1), log_sizes[:, 2], 1.5 * centers[:, 2]])
