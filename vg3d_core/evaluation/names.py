"""The benchmark of open vocabulary: "the NAME" on tabletops, from raw RGB-D."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from vg3d_core.answer import Answer
from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.grounder import Grounder
from vg3d_core.io.cloud_file import read_cloud
from vg3d_core.language.sentence import plain_words
from vg3d_core.scene import SceneObject

# fmt: off
ABSENT = (
    "banana", "apple", "power drill", "scissors", "hammer", "laptop", "teddy bear", "tennis ball", "shoe", "sponge",
    "mustard", "milk carton", "wine glass", "stapler", "remote control", "frying pan", "stethoscope", "harmonica",
)
# fmt: on

_FAR_COLOR = {"red": "green", "green": "red", "blue": "yellow", "yellow": "blue", "orange": "blue", "purple": "green"}
_ASKED_OF_EACH_KIND = 6
_LARGEST_ANCHORED_M = 0.5


class _Outcome(NamedTuple):
    view: int
    is_masked: bool
    is_boxed: bool
    is_right: bool
    status: str


def evaluate_names(grounders: list[Grounder], data: Path, limit: int | None) -> list[Report]:
    """Ask for each named object, and for things that are not there. With several grounders, each view has its fold's.

    Where objects share a name, each is asked for, and any of them is a right answer.
    """
    masked = labelled_files(data, "tabletops")
    truths = {path: _read_truth(path) for path in sorted((data / "clouds" / "tabletops").glob("*.npz"))}
    all_names = sorted({name for truth in truths.values() for name, _ in truth})
    outcomes: list[_Outcome] = []
    refusals: dict[str, list[str]] = {"everyday things": [], "other views' objects": [], "in another colour": []}
    for view, (path, truth) in enumerate(tqdm(list(truths.items())[:limit], "names", disable=None, leave=False)):
        grounder = grounders[fold_of(path, masked, len(grounders)) if path in masked else 0]
        scene = grounder.perceive(read_cloud(path))
        for name, _ in truth:
            tests = [test for other, test in truth if other == name]
            answer = grounder.ground(scene, f"the {name}")
            is_boxed = any(test(obj) for test in tests for obj in scene.objects)
            outcomes.append(_Outcome(view, path in masked, is_boxed, _is_right(answer, tests), answer.status))
        present = {word for name, _ in truth for word in plain_words(name).split()}
        for statuses, names in zip(refusals.values(), (ABSENT, all_names), strict=False):
            absent = [name for name in names if present.isdisjoint(plain_words(name).split())]
            asked = random.Random(view).sample(absent, min(len(absent), _ASKED_OF_EACH_KIND))
            statuses += [grounder.ground(scene, f"the {name}").status for name in asked]
        for name in _recolored([plain_words(name) for name, _ in truth]):
            refusals["in another colour"].append(grounder.ground(scene, f"the {name}").status)

    protocol = f"{len(grounders)}-fold cross-validation" if len(grounders) > 1 else "NOT HELD OUT if trained on them"
    subsets = {
        "overall": outcomes,
        "dev views": [outcome for outcome in outcomes if outcome.view % 2 == 0],
        "test views": [outcome for outcome in outcomes if outcome.view % 2 == 1],
        "with masks": [outcome for outcome in outcomes if outcome.is_masked],
        "with anchors": [outcome for outcome in outcomes if not outcome.is_masked],
    }
    absences = {"overall": [status for statuses in refusals.values() for status in statuses], **refusals}
    return [
        Report(f'tabletops: "the NAME" from raw RGB-D, {protocol}', {k: _row(v) for k, v in subsets.items() if v}),
        Report("tabletops: names of things that are not there", {k: _absent_row(v) for k, v in absences.items()}),
    ]


def _read_truth(path: Path) -> list[tuple[str, Callable[[SceneObject], bool]]]:
    """Each object's name, and the test of whether a found object is that one.

    With a mask, most of its points lie in the mask and cover a quarter of it. With an anchor, it holds that pixel and
    is no table.
    """
    with np.load(path) as arrays:
        labels, depth = json.loads(str(arrays["labels"])), arrays["depth"]
        if "instance" in arrays:
            instance = np.where(depth > 0, arrays["instance"], -1).ravel()
            return [(name, _covers(instance == int(number))) for number, name in labels.items()]
        pixels = arrays["anchors"].astype(int) @ (1, depth.shape[1])
        return [(name, _holds(pixels[int(number)])) for number, name in labels.items()]


def _covers(mask: np.ndarray) -> Callable[[SceneObject], bool]:
    size = np.count_nonzero(mask)
    return lambda obj: bool(np.count_nonzero(mask[obj.indices]) > max(len(obj.indices) / 2, size / 4))


def _holds(pixel: int) -> Callable[[SceneObject], bool]:
    return lambda obj: pixel in obj.indices and obj.box.size.max() < _LARGEST_ANCHORED_M


def _recolored(names: list[str]) -> list[str]:
    """Such as "green mug" for a view's "red mug", if none of its things with that last word is named green."""
    present = {(word, name.split()[-1]) for name in names for word in name.split()}
    changed = [[_FAR_COLOR[first], *rest] for first, *rest in map(str.split, names) if first in _FAR_COLOR and rest]
    return sorted({" ".join(words) for words in changed if (words[0], words[-1]) not in present})


def _is_right(answer: Answer, tests: list[Callable[[SceneObject], bool]]) -> bool:
    return bool(answer.candidates) and any(test(answer.candidates[0][0]) for test in tests)


def _row(outcomes: list[_Outcome]) -> dict[str, float | None]:
    return {
        "Objects": len(outcomes),
        "Segmented": percent([outcome.is_boxed for outcome in outcomes]),
        "Right": percent([outcome.is_right for outcome in outcomes]),
        "Right target": percent([outcome.is_right and outcome.status != "not_found" for outcome in outcomes]),
        "Found": percent([outcome.status == "found" for outcome in outcomes]),
        "Found right": percent([outcome.is_right for outcome in outcomes if outcome.status == "found"]),
    }


def _absent_row(statuses: list[str]) -> dict[str, float | None]:
    shares = {status: percent([said == status for said in statuses]) for status in ("found", "ambiguous", "not_found")}
    return {"Asked": len(statuses), **shares}
