"""The benchmarks' sentences as training examples, with the anchors and word roles that they lack."""

import re
from collections.abc import Sequence

import numpy as np

from vg3d_core.datasets.referit import Row
from vg3d_core.language.sentence import plain_words
from vg3d_core.models.object_table import ObjectTable
from vg3d_core.synthetic.names import SYNONYMS
from vg3d_core.synthetic.references import pick
from vg3d_core.synthetic.sentences import ANCHOR, TARGET, Description, marked

_LEAST_MARGIN_M = 0.45  # as in Sr3D


def described(row: Row, labels: Sequence[str], table: ObjectTable) -> Description:
    """Where the row has no anchors they are guessed: of each other kind named, the one nearest the target."""
    target = row["target_id"]
    text = _marked(plain_words(row["text"]), [labels[target], _noun(labels[target])], TARGET)
    anchors, nouns = row.get("anchor_ids", []), set(map(_noun, labels))
    for anchor in anchors:
        text = _marked(text, [labels[anchor]], ANCHOR)
    if not anchors:
        for index in np.argsort(_gaps(table, target)):
            label = labels[index]
            synonyms = [name for name in SYNONYMS.get(label, [])[:3] if _noun(name) not in nouns]
            if (
                _noun(label) != _noun(labels[target])
                and (new := _marked(text, [label, _noun(label), *synonyms], ANCHOR)) != text
            ):
                text, anchors = new, [*anchors, int(index)]
    if TARGET not in text:
        text = _marked(text, SYNONYMS.get(labels[target], []), TARGET)
    is_exact = "anchor_ids" in row
    kind = [
        i
        for i, label in enumerate(labels)
        if label == labels[target] or (not is_exact and _noun(label) == _noun(labels[target]))
    ]
    return Description(text, labels[target], [target], kind, anchors)


def transplanted(
    row: Row, labels: Sequence[str], table: ObjectTable, random: np.random.Generator
) -> Description | None:
    """A row of Sr3D about the closest or farthest object, reworded for other objects of another room."""
    name, anchor = pick(random, labels), int(random.integers(len(labels)))
    kind = np.flatnonzero(np.array(labels) == name)
    if (
        not 2 <= len(kind) <= 6
        or labels.count(labels[anchor]) > 1
        or {name, labels[anchor]} & {"wall", "floor", "ceiling", "object"}
    ):
        return None
    gaps = _gaps(table, anchor)[kind] * (1 if row["relation"] == "closest" else -1)
    old_target, old_anchor = plain_words(row["target_class"]), plain_words(row["anchor_classes"][0])
    parts = re.fullmatch(rf"(.*?)\b{old_target}\b(.*) {old_anchor}", plain_words(row["text"]))
    if parts is None or np.diff(np.sort(gaps))[0] < _LEAST_MARGIN_M:
        return None
    text = f"{parts[1]}{marked(name, TARGET)}{parts[2]} {marked(labels[anchor], ANCHOR)}"
    return Description(text, name, [int(kind[gaps.argmin()])], kind.tolist(), [anchor])


def _noun(label: str) -> str:
    return label.rpartition(" ")[2].rstrip("s")


def _gaps(table: ObjectTable, index: int) -> np.ndarray:
    apart = np.abs(table.centers - table.centers[index]) - (table.sizes + table.sizes[index]) / 2
    return np.linalg.norm(apart.clip(0), axis=1)


def _marked(text: str, names: Sequence[str], role: str) -> str:
    """Marks each unmarked mention of `names`, in the singular or the plural."""
    for name in names:
        if name in text:
            text = re.sub(rf"(?<!\S){name}(e?s)?\b", lambda mention: marked(mention[0], role), text)
    return text
