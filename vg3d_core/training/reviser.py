"""Train the label reviser, on labels as wrong as a classifier's are in rooms that it has never seen."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.models.reviser import LabelReviser
from vg3d_core.training.loop import Schedule, fit
from vg3d_core.training.noisy_tables import Lookalikes

_SCANS_PER_BATCH = 16
_LEAST_OBJECTS_OF_A_LABEL = 8


class Misnamer:
    """A classifier's labels for its own training rooms are too good. This adds more errors of the same kinds.

    Args:
        true, predicted: the same scans, with the two kinds of label.
    """

    def __init__(self, true: Sequence[ObjectTable], predicted: Sequence[ObjectTable]) -> None:
        self.lookalikes = Lookalikes(predicted)
        self.guesses: dict[int, list[int]] = defaultdict(list)
        for truth, guess in zip(true, predicted, strict=True):
            for name, guessed in zip(truth.names[:, 0], guess.names[:, 0], strict=True):
                self.guesses[name].append(guessed)
        usual = {name: Counter(guesses).most_common(1)[0][0] for name, guesses in self.guesses.items()}
        self.errors = {name: [g for g in guesses if g != usual[name]] for name, guesses in self.guesses.items()}

    def misname(self, true: ObjectTable, predicted: ObjectTable, random: np.random.Generator) -> ObjectTable:
        names, like = predicted.names.copy(), self.lookalikes.names_like(true.centers - true.origin(), true.sizes)
        for row, name in enumerate(true.names[:, 0]):
            count, errors = len(self.guesses[name]), self.errors[name]
            if random.random() < 0.03 + 0.4 * len(errors) / count + 12 / (count + 25):
                pool = errors if errors and random.random() < 0.6 else like[row]
                names[row] = pool[random.integers(len(pool))]
        return replace(predicted, names=names)


def known_labels(tables: Sequence[ObjectTable], vocabulary: Vocabulary) -> tuple[str, ...]:
    counts = np.bincount(np.concatenate([table.names[:, 0] for table in tables]), minlength=len(vocabulary))
    return "", *sorted(name for name, number in vocabulary.items() if counts[number] >= _LEAST_OBJECTS_OF_A_LABEL)


def train_reviser(
    reviser: LabelReviser,
    pairs: Sequence[tuple[ObjectTable, ObjectTable]],
    vocabulary: Vocabulary,
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """`pairs` are tables with true labels, each with a misnamed copy."""
    names, device = list(vocabulary), reviser.embed_label.weight.device
    pairs = sorted(
        ((reviser.numbered(a, names), reviser.numbered(b, names)) for a, b in pairs), key=lambda p: len(p[0])
    )

    def losses(random: np.random.Generator) -> dict[str, Tensor]:
        places = random.integers(len(pairs)) + random.integers(
            -len(pairs) // 20, len(pairs) // 20 + 1, _SCANS_PER_BATCH
        )
        chosen = [pairs[place] for place in places.clip(0, len(pairs) - 1)]
        truth, given = (ObjectBatch.from_tables(tables).to(device) for tables in zip(*chosen, strict=True))
        given = given._replace(
            sizes=given.sizes * (0.07 * torch.randn_like(given.sizes)).exp(),
            centers=given.centers + 0.03 * torch.randn_like(given.centers),
            colors=given.colors * (0.1 * torch.randn_like(given.colors[:, :1])).exp(),
        )
        with torch.autocast(device.type, enabled=False):
            return {"label": functional.cross_entropy(reviser(given)[given.present], truth.names[given.present][:, 0])}

    fit(reviser, losses, schedule, checkpoint)
