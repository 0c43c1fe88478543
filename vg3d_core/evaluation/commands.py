"""HuRIC's spoken commands, each in a scene of boxes made from its own things and from other commands' things."""
# ruff: noqa: SIM905

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from vg3d_core.datasets.referit import Row, read_rows
from vg3d_core.evaluation.held_out.stage import COLORS
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.grounder import Grounder
from vg3d_core.scene import Scene

DISTRACTORS = 6
VIEWPOINT = (0.0, -5.0, 1.4)

_COLORS = COLORS | {"gray": (128, 128, 128), "grey": (128, 128, 128), "brown": (110, 72, 40), "pink": (235, 150, 175)}
_PRONOUNS = {"it", "them", "one"}
_NAMES_NOTHING = _PRONOUNS | set(
    """a an the this that these those my your his her our their some any all two three four five me us you him i
    to for from in into inside on onto at of off near next close by with behind under over above between beside front
    towards toward through via along around up down out back here there away and or which is are 's
    left right side end far head top center middle nearest closest other big small little please""".split()
)
_ROOMS = set("room kitchen bathroom bedroom studio lounge corridor hall hallway office house building garden".split())
_WHEREABOUTS = {"Source", "Ground", "Location"}
_OTHER_PLACE_ROLES = _WHEREABOUTS | {"Theme", "Goal", "Path"}
_ROBOT_MOVES = {"Motion", "Arriving"}


@dataclass
class Command:
    """`thing` and `place` are names among `phrases`, the runs of things that each role mentions."""

    text: str
    thing: str | None
    place: str | None
    only_moves: bool
    phrases: list[list[tuple[str, list[str]]]]


def evaluate_commands(grounder: Grounder, data: Path, split: str, limit: int | None = None) -> Report:
    """Commands whose id is a multiple of 4 are dev, and the model may have trained on them."""
    hits, found = defaultdict(list), defaultdict(list)
    for command, scene in itertools.islice(commands_of(data, split), limit):
        answer = grounder.ground(scene, command.text, viewpoint=VIEWPOINT)
        first = answer.candidates[0][0].label
        destination = answer.destination and answer.destination.label
        if command.only_moves:
            scored = {"where the robot goes": first == command.thing}
        else:
            row = "no destination" if command.place is None else "destination"
            scored = {"object acted on": first == command.thing, row: destination == command.place}
        for row, is_right in scored.items():
            hits[row].append(is_right)
            found[row].append(answer.status == "found")
    rows = {
        row: {"Commands": len(hits[row]), "Accuracy": percent(hits[row]), "Found": percent(found[row])}
        for row in ("object acted on", "destination", "no destination", "where the robot goes")
    }
    return Report(f"HuRIC {split}, from boxes of each command's things", rows)


def commands_of(data: Path, split: str) -> Iterator[tuple[Command, Scene]]:
    """The commands that name a thing to act on or to go to."""
    rows = [row for row in read_rows(data, "huric_en") if (row["id"] % 4 == 0) == (split == "dev")]
    commands = [(row["id"], command) for row in rows if (command := _read(row)).thing]
    names = sorted({_label(command.thing) for _, command in commands if command.thing and not _is_room(command.thing)})
    for number, command in commands:
        random = Random(number)
        unmentioned = [name for name in names if not any(word[:4] in command.text for word in name.split())]
        scene = _scene(command, random.sample(unmentioned, min(DISTRACTORS, len(unmentioned))), random)
        command.thing, command.place = command.thing and _label(command.thing), command.place and _label(command.place)
        yield command, scene


def _read(row: Row) -> Command:
    """The first frame that acts on a named thing counts, with a later frame's destination for "it"."""
    thing = place = goal = mentioned = None
    phrases = []
    for frame in row["frames"]:
        acted_on, sent_to = (_things(frame[key] or "") for key in ("object", "destination"))
        is_pronoun = not acted_on and bool(_PRONOUNS & set((frame["object"] or "").split()))
        if thing is None and (acted_on or is_pronoun):
            thing = acted_on[0][0] if acted_on else mentioned
        if sent_to and (frame["frame"] in _ROBOT_MOVES or not frame["object"]):
            goal = goal or sent_to[0][0]
        elif sent_to and (is_pronoun or (acted_on and acted_on[0][0] == thing)):
            place = place or sent_to[0][0]
        for role in frame["roles"]:
            is_main = role["text"] in (frame["object"], frame["destination"])
            if (is_main or role["role"] in _OTHER_PLACE_ROLES) and (things := _things(role["text"])):
                says_where_it_is = not is_main and role["role"] in _WHEREABOUTS and thing not in (None, things[0][0])
                phrases.append([(thing, []), *things] if thing and says_where_it_is else things)
                mentioned = mentioned or (None if _is_room(things[0][0]) else things[0][0])
    acts = any(frame["object"] for frame in row["frames"])
    return Command(row["text"], thing if acts else goal, place, not acts, phrases)


def _things(text: str) -> list[tuple[str, list[str]]]:
    """Each name in a role's text, with the small words before it: "box on the left of the tv" has two."""
    things: list[tuple[str, list[str]]] = []
    before: list[str] = []
    for is_name, run in itertools.groupby(text.split(), lambda word: word not in _NAMES_NOTHING):
        words = list(run)
        if not is_name:
            before = words
        elif things and before == ["of"]:
            things[-1] = (f"{things[-1][0]} of {' '.join(words)}", things[-1][1])
        elif _label(" ".join(words)):
            things.append((" ".join(words), before))
    return things


def _label(name: str) -> str:
    return " ".join(word for word in name.split() if word not in _COLORS)


def _is_room(name: str) -> bool:
    return name.split()[-1] in _ROOMS


def _scene(command: Command, distractors: list[str], random: Random) -> Scene:
    """Boxes of random sizes, far apart unless the command relates them. A room gets one only as the thing or place."""
    spots = random.sample([(x, y) for x in np.arange(-4.0, 5, 2) for y in np.arange(-3.0, 4, 2)], 20)
    boxes: dict[str, tuple[np.ndarray, np.ndarray, tuple[int, ...]]] = {}
    runs = sorted(command.phrases, key=len, reverse=True) + [[(name, [])] for name in distractors]
    for run in runs:
        landmark = None
        relation: list[str] = []
        for name, before in reversed(run):
            if _is_room(name) and name not in (command.thing, command.place):
                continue
            if _label(name) not in boxes:
                size = np.array([random.uniform(0.2, 0.7) for _ in range(3)]) * (
                    0.5 if {"on", "in", "from"} & {*relation} else 1
                )
                center = np.array([*spots.pop(), size[2] / 2])
                if landmark is not None:
                    center = _placed(size, *boxes[landmark][:2], relation)
                color = next((_COLORS[word] for word in name.split() if word in _COLORS), (140, 130, 120))
                boxes[_label(name)] = center, size, color
            landmark, relation = _label(name), before
    labels = random.sample(list(boxes), len(boxes))
    return Scene.from_boxes(labels, *zip(*(boxes[label] for label in labels), strict=True))


def _placed(size: np.ndarray, other_center: np.ndarray, other_size: np.ndarray, relation: list[str]) -> np.ndarray:
    """(3,) the centre of a box that stands in `relation` to another."""
    steps = {"left": (-1, 0), "right": (1, 0), "behind": (0, 1), "front": (0, -1), "on": (0, 0), "in": (0, 0)}
    word = next((word for word in steps if word in relation), "on" if "from" in relation else "right")
    base = other_center[2] + other_size[2] / 2 * (1 if word == "on" else -1)
    return np.append(other_center[:2] + np.multiply(steps[word], (size + other_size)[:2] / 2 + 0.1), base + size[2] / 2)
