"""Join what an object's picture says of its name with what the segmenter said from its shape and neighbours."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vg3d_core.models.object_table import NAMES_PER_OBJECT
from vg3d_core.naming.lexicon import Lexicon
from vg3d_core.naming.vocabulary import Entry
from vg3d_core.perception.classes import class_of
from vg3d_core.scene import SceneObject

_SHAPE_WEIGHT = 0.5
_UNFORESEEN = 0.05
_FURNITURE_M, _FURNITURE_TRUST = 0.6, 0.5
_OWN_LABEL_FROM = 0.15
_CONSIDERED = 40


def relabelled(objects: Sequence[SceneObject], qualities: Sequence[float], lexicon: Lexicon) -> list[SceneObject]:
    """Objects that have just got their appearance, with better names. The poorer the picture, the less they change."""
    classes = [_class_of(entry) for entry in lexicon.entries]
    renamed = []
    for obj, quality, chances in zip(objects, qualities, lexicon.read(objects).chances, strict=True):
        by_shape = np.array([obj.names.get(name, 0) for name in classes]) + obj.names.get("object", 0) / 4
        chances = chances * (by_shape + _UNFORESEEN) ** _SHAPE_WEIGHT
        chances /= chances.sum()
        trust = quality * (_FURNITURE_TRUST if obj.box.size.max() > _FURNITURE_M else 1)
        shares: Counter[str] = Counter()
        shares.update({name: (1 - trust) * share for name, share in obj.names.items()})
        for place in np.argsort(-chances)[:_CONSIDERED]:
            entry = lexicon.entries[place]
            is_distinct = chances[place] >= _OWN_LABEL_FROM or place < lexicon.own_count
            shares.update({entry.label if is_distinct else _head(entry): trust * float(chances[place])})
        names = {name: float(share) for name, share in shares.most_common(NAMES_PER_OBJECT)}
        renamed.append(replace(obj, label=obj.taught_name or next(iter(names)), names=names))
    return renamed


def _head(entry: Entry) -> str:
    """The word under which unlikely kinds pool: ten doubtful kinds of box make one sure "box"."""
    words = entry.names[0].partition(" of ")[0].split()
    return words[-1] if words[-1] in (*entry.kinds, "cup", "tub", "jar") else entry.label


def _class_of(entry: Entry) -> str:
    return next((name for name in map(class_of, (*entry.names, *entry.kinds)) if name != "object"), "object")
