"""Number a bag's objects in pictures, so that a query can give a number in place of a box.

The numbers' boxes are kept in a file, so the right answers stay the same when the model changes.
"""

from __future__ import annotations

import colorsys
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vg3d_core.answer import Answer
from vg3d_core.decision import mention
from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing
from vg3d_core.picture.marks import Color, Mark
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.queries import Query
from vg3d_core.replay.scoring import box_fields, box_of
from vg3d_core.scene import Scene, SceneObject

OBJECTS_FILE = "objects.json"
PICTURE_SIZE = (1600, 1100)
_SHELL = ("wall", "floor", "ceiling")

Entry = dict[str, Any]


def read_objects(path: Path) -> list[Entry]:
    try:
        entries = json.loads(path.read_bytes())["objects"]
        for entry in entries:
            box_of(entry).corners(), int(entry["number"]), float(entry["time"]), entry["frame"], entry["bag_start_ns"]
    except OSError as error:
        raise InputError(
            f"Cannot read {path}, which says what the objects' numbers mean: {error.strerror}. "
            "`vg3d bag number` writes it. Keep it beside the queries, or name it with --objects."
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a list of objects that `vg3d bag number` wrote.") from error
    return entries


def write_objects(path: Path, entries: Sequence[Entry]) -> None:
    lines = ",\n".join(f"  {json.dumps(entry)}" for entry in entries)
    with replacing(path) as temporary:
        temporary.write_text(f'{{"objects": [\n{lines}\n]}}\n')


def with_numbered_boxes(queries: Sequence[Query], path: Path | None, bag: Bag) -> list[Query]:
    """A query with a number gets that object's box and, if it has no time, that of the picture."""
    if all(query.number is None for query in queries):
        return list(queries)
    path = path or Path(OBJECTS_FILE)
    entries = {entry["number"]: entry for entry in read_objects(path)}
    resolved: list[Query] = []
    for query in queries:
        if query.number is not None:
            entry = entries.get(query.number)
            if entry is None or entry["bag_start_ns"] != bag.start_ns:
                raise InputError(
                    f"The queries' {query.place}: {path} has no object {query.number} for the bag {bag.recording.name}."
                )
            time_sec = entry["time"] if query.time_sec is None else query.time_sec
            query = replace(query, box=box_of(entry), frame=entry["frame"], time_sec=time_sec)
        if query.follow_up and resolved and (resolved[-1].time_sec or 0) >= (query.time_sec or 0):
            query = replace(query, time_sec=resolved[-1].time_sec)
        resolved.append(query)
    return resolved


def message_without_ids(answer: Answer) -> str:
    """The node says "object 1" of an id, which a reader would take for a picture's number.

    An id stays, and is called one, only where a question has no other way to tell its options apart.
    """
    message, targets = answer.message, answer.targets
    if len(targets) > 1:
        labels = ", ".join(obj.label for obj in targets)
        message = message.replace(mention(*targets), f"{len(targets)} objects: {labels}")
    message = re.sub(r" \(object \d+\)", "", message)
    return re.sub(r"\b[Oo]bject (?=\d)", "ID ", message)


def number_objects(scene: Scene, first: int, picture: Path) -> list[Entry]:
    """Draw the objects with numbers from `first` on. Large walls and floors would hide the rest, so are not drawn."""
    from vg3d_core.picture.overlay import OVERSAMPLING
    from vg3d_core.picture.stage import Stage

    objects = sorted((obj for obj in scene.objects if not obj.is_alternative), key=lambda obj: obj.label in _SHELL)
    objects = [replace(obj, id=number) for number, obj in enumerate(objects, first)]
    image = Stage(scene).draw([_Numbered(obj, "anchor", None) for obj in objects if _is_drawn(obj)], PICTURE_SIZE)
    with replacing(picture) as temporary:
        image.reduce(OVERSAMPLING).save(temporary)
    return [{"number": obj.id, "label": obj.label, "drawn": _is_drawn(obj), **box_fields(obj.box)} for obj in objects]


def _is_drawn(obj: SceneObject) -> bool:
    return obj.label not in _SHELL or float(obj.box.size.max()) < 1


class _Numbered(Mark):
    @property
    def caption(self) -> str:
        return str(self.obj.id)

    @property
    def color(self) -> Color:
        red, green, blue = (round(255 * value) for value in colorsys.hsv_to_rgb(self.obj.id * 0.618 % 1, 0.6, 1))
        return red, green, blue
