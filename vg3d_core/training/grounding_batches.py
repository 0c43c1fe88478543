"""Turn examples into a batch, each varied in its own way."""

import re
import string
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.object_table import ObjectTable, Vocabulary
from vg3d_core.synthetic.names import OTHER_THINGS, plural
from vg3d_core.synthetic.references import pick
from vg3d_core.synthetic.sentences import TARGET, Description, marked
from vg3d_core.training.grounding_examples import Example, viewpoint_in
from vg3d_core.training.noisy_tables import NoisyTable

_NOISY_SHARES = {"misnamed": 0.3, "spoiled": 0.17, "perceived": 0.09}
_SIDES = re.compile(
    r"\b(?:left|(?:(?<=the )|(?<=your )|(?<=my )|(?<=far )|(?<=very ))right|"
    r"right(?! (?:next|by|beside|in|under|above|below|behind|against|near)\b))(?=most|hand|\b)"
)
_DEPENDS_ON_VIEW = re.compile(r"left|right|front|behind|back|\byou|\bme\b")
_TARGET_WORDS = re.compile(rf"{TARGET}\w+(?: {TARGET}\w+)*")
_FILLERS = ["um", "uh", "er", "like", "the", "you know", "i think", "sort of"]


class Varied(NamedTuple):
    """An example as the network gets it.

    Attributes:
        truth: (N, 4) how far each row is the target, the destination, an anchor, and of the target's kind.
        present: (N,).
        viewpoint: (3,) from the table's origin; NaN for none.
    """

    description: Description
    table: ObjectTable
    truth: np.ndarray
    present: np.ndarray
    viewpoint: np.ndarray


def vary(example: Example, vocabulary: Vocabulary, random: np.random.Generator) -> Varied:
    description, layout = example.description, example.layout
    noisy = _noisy_table(example, random)
    table = noisy.table if noisy else layout.table
    flags = np.zeros((len(layout.table), 4))
    for column, members in enumerate(
        [description.targets, description.destinations, description.anchors, description.kind]
    ):
        flags[members, column] = 1
    truth = flags[noisy.source] * noisy.worth[:, None] if noisy else flags

    if not noisy and len(description.targets) == 1 and random.random() < 0.1:
        description, table = _renamed(description, table, vocabulary, random)
    elif noisy and len(layout.noisy) == 1 and random.random() < 0.6:
        table = _with_camera_evidence(example, noisy, vocabulary, random)
    if random.random() < 0.03 and description.targets:
        table = replace(table, colors=table.colors * np.nan)

    present = np.ones(len(table), bool)
    if random.random() < 0.03 and not truth[:, 3].all():  # nothing of the kind is there
        present = ~np.isin(noisy.source if noisy else np.arange(len(table)), description.kind)
    elif random.random() < 0.3 and example.viewpoint is None:  # bystanders were missed
        present = truth.any(1) | (random.random(len(table)) > 0.15)
    present[0] |= not present.any()

    text, viewpoint = description.marked_text, example.viewpoint
    if viewpoint is None and random.random() < 0.15 and ("facing" in text or not _DEPENDS_ON_VIEW.search(text)):
        viewpoint = viewpoint_in(table, random)
    elif viewpoint is not None and random.random() < 0.04:
        viewpoint = None
    stretch = random.lognormal(0, 0.04, 3) * (random.uniform(0.2, 0.6) if not noisy and random.random() < 0.04 else 1)
    mirror = np.array([random.choice([-1, 1]), 1, 1])
    if mirror[0] < 0:
        text = _SIDES.sub(lambda side: "left" if side[0] == "right" else "right", text)
    seen_from = np.full(3, np.nan) if viewpoint is None else (viewpoint - table.origin()) * stretch * mirror
    table = replace(table, centers=table.centers * stretch * mirror, sizes=table.sizes * stretch)
    text = _garbled(text, random) if random.random() < 0.1 else text
    return Varied(replace(description, marked_text=text), table, truth * present[:, None], present, seen_from)


def stack(examples: list[Varied]) -> tuple[ObjectBatch, Tensor, Tensor]:
    """The scenes, viewpoints (B, 3) and truths (B, N, 4)."""
    scene = ObjectBatch.from_tables([example.table for example in examples])
    truth = np.zeros((*scene.present.shape, 4), np.float32)
    for row, example in enumerate(examples):
        truth[row, : len(example.table)] = example.truth
        scene.present.numpy()[row, : len(example.table)] = example.present
    viewpoints = np.array([example.viewpoint for example in examples], np.float32)
    return scene, torch.from_numpy(viewpoints), torch.from_numpy(truth)


def _noisy_table(example: Example, random: np.random.Generator) -> NoisyTable | None:
    """None for the true table, which also stands in for one that has lost the target."""
    draw = random.random()
    for kind, share in _NOISY_SHARES.items():
        draw -= share
        if draw < 0 and kind in example.layout.noisy:
            noisy = pick(random, example.layout.noisy[kind])
            wanted = example.description.targets + example.description.destinations
            return noisy if np.isin(wanted, noisy.source[noisy.worth > 0]).all() else None
    return None


def _renamed(
    description: Description, table: ObjectTable, vocabulary: Vocabulary, random: np.random.Generator
) -> tuple[Description, ObjectTable]:
    """The same sentence about another kind of thing, so that what is learnt about chairs holds for mugs."""
    name, names = pick(random, OTHER_THINGS), table.names.copy()
    if vocabulary[name] in names or TARGET not in description.marked_text:
        return description, table
    names[description.kind] = vocabulary[name]
    text = _TARGET_WORDS.sub(
        lambda old: marked(plural(name) if old[0].endswith("s") else name, TARGET), description.marked_text
    )
    return replace(description, marked_text=text, target_name=name), replace(table, names=names)


def _with_camera_evidence(
    example: Example, noisy: NoisyTable, vocabulary: Vocabulary, random: np.random.Generator
) -> ObjectTable:
    """As open-vocabulary naming gives it: the sentence's own names, each with a probability for each object."""
    description, labels = example.description, np.array(example.layout.labels)
    others = labels[description.anchors + description.destinations]
    names = sorted({description.target_name, *map(str, others)} - {""})
    is_right = (labels[noisy.source, None] == np.array(names, str)) & (noisy.worth > 0)[:, None]
    chances = np.where(is_right, random.beta(3, 1.1, is_right.shape), random.beta(0.12, 4, is_right.shape))
    return noisy.table.with_evidence(np.array([vocabulary[name] for name in names], int), chances)


def _garbled(text: str, random: np.random.Generator) -> str:
    """With a slip of the finger, a hesitation, or a word said twice."""
    words = text.split()
    place, draw = int(random.integers(len(words))), random.random()
    word = words[place]
    if draw < 0.6 and len(word) > 4:
        at, letter = int(random.integers(2, len(word) - 1)), pick(random, string.ascii_lowercase)
        endings = [
            word[at + 1 :],
            word[at] + word[at:],
            letter + word[at + 1 :],
            word[at + 1] + word[at] + word[at + 2 :],
        ]
        words[place] = word[:at] + pick(random, endings)
    else:
        words.insert(place, word if draw < 0.7 and word.isalpha() else pick(random, _FILLERS))
    return " ".join(words)
