"""The benchmark of poses: a room that is turned and moved far away must give the same answers."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files, read_labelled
from vg3d_core.datasets.referit import read_rows
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.grounder import Grounder
from vg3d_core.scene import Cloud, Scene

DISTANCE_M = 100
SAME_OBJECT_IOU = 0.5


def evaluate_poses(grounders: list[Grounder], data: Path, limit: int | None) -> list[Report]:
    """Ground each room's Nr3D sentences in the room as it is, and in float32 copies at random poses.

    An answer is the same if the two first candidates share half of all their points. Up is never given.
    """
    files, sentences = labelled_files(data, "rooms"), read_rows(data, "nr3d_train")
    texts = {path: [row["text"] for row in sentences if row["scan_id"] == path.stem] for path in files}
    agreements: dict[str, list[tuple[bool, bool]]] = {}
    for path in tqdm([path for path in files if texts[path]][:limit], "poses", disable=None, leave=False):
        room, grounder = read_labelled(path), grounders[fold_of(path, files, len(grounders))]
        random = np.random.default_rng(list(path.stem.encode()))
        first = _answers(grounder, grounder.perceive(Cloud(room.xyz, room.rgb)), texts[path])
        for name, turn in _turns(random).items():
            direction = random.standard_normal(3)
            xyz = turn.apply(room.xyz) + DISTANCE_M * direction / np.linalg.norm(direction)
            second = _answers(grounder, grounder.perceive(Cloud(xyz.astype(np.float32), room.rgb)), texts[path])
            agreements.setdefault(name, []).extend(
                (_is_same(points, other_points), status == other_status)
                for (points, status), (other_points, other_status) in zip(first, second, strict=True)
            )
    rows: dict[str, dict[str, float | None]] = {
        name: {
            "Sentences": len(pairs),
            "Same object": percent([same for same, _ in pairs]),
            "Same status": percent([same for _, same in pairs]),
        }
        for name, pairs in agreements.items()
    }
    return [Report(f"rooms: Nr3D sentences, turned to any heading and moved {DISTANCE_M} m", rows)]


def _turns(random: np.random.Generator) -> dict[str, Rotation]:
    def any_heading() -> Rotation:
        return Rotation.from_euler("z", random.uniform(0, 2 * np.pi))

    return {
        "overall": any_heading(),
        "also tilted 5 to 30 degrees": Rotation.from_euler("x", random.uniform(5, 30), degrees=True) * any_heading(),
        "also with y up": Rotation.from_euler("x", -90, degrees=True) * any_heading(),
    }


def _answers(grounder: Grounder, scene: Scene, texts: list[str]) -> list[tuple[np.ndarray | None, str]]:
    """Each sentence's first candidate's points, whatever the status, and that status."""
    answers = [grounder.ground(scene, text) for text in texts]
    return [(answer.candidates[0][0].indices if answer.candidates else None, answer.status) for answer in answers]


def _is_same(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    if first is None or second is None:
        return first is second
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared >= SAME_OBJECT_IOU * (len(first) + len(second) - shared)
