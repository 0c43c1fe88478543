"""The benchmarks from raw points: objects found, and sentences answered end to end."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files, read_labelled
from vg3d_core.datasets.referit import read_rows, read_scans
from vg3d_core.evaluation.overlap import aligned_iou, bounds_of
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.evaluation.sentences import Outcome, tabulate
from vg3d_core.grounder import Grounder
from vg3d_core.perception.classes import STRUCTURE, class_of
from vg3d_core.scene import Cloud, Scene
from vg3d_core.synthetic.scanner import LabelledCloud


def evaluate_clouds(grounders: list[Grounder], data: Path, kind: str, limit: int | None) -> list[Report]:
    """Perceive each labelled cloud of a `kind`, by the grounder of its fold if there are several."""
    files = labelled_files(data, kind)
    protocol = f"{len(grounders)}-fold cross-validation" if len(grounders) > 1 else "NOT HELD OUT if trained on them"
    is_room = kind == "rooms"
    sentences, scans = (read_rows(data, "nr3d_train"), read_scans(data)) if is_room else ([], {})
    matches, counts, outcomes = [], [], []
    for path in tqdm(files[:limit], kind, disable=None, leave=False):
        truth, grounder = read_labelled(path), grounders[fold_of(path, files, len(grounders))]
        scene = grounder.perceive(Cloud(truth.xyz, truth.rgb, optical=not is_room))
        counts.append(len(scene.objects))
        matches += _best_matches(scene, truth, np.eye(3) if is_room else scene.axes)
        outcomes += [
            Outcome.of(row, grounder, scene, scans[path.stem]) for row in sentences if row["scan_id"] == path.stem
        ]
    found = {
        "Objects": len(matches),
        "Recall@0.25": percent([iou >= 0.25 for iou, _ in matches]),
        "Recall@0.5": percent([iou >= 0.5 for iou, _ in matches]),
        "Named right": percent([is_named for iou, is_named in matches if iou >= 0.25]),
        "Boxes a scan": round(float(np.mean(counts)), 1),
    }
    reports = [Report(f"{kind}: objects from raw points, {protocol}", {"overall": found})]
    if outcomes:
        reports.append(tabulate(f"{kind}: Nr3D sentences from raw points, {protocol}", outcomes, by_overlap=True))
    return reports


def _best_matches(scene: Scene, truth: LabelledCloud, axes: np.ndarray) -> list[tuple[float, bool]]:
    """For each true object that is not STRUCTURE: the best IoU along `axes`, and whether that box is named right."""
    boxes = np.array([bounds_of(obj.box.corners() @ axes.T) for obj in scene.objects]).reshape(-1, 2, 3)
    matches = []
    for instance in np.unique(truth.instance[truth.instance >= 0]):
        label = truth.labels[instance]
        if label not in STRUCTURE:
            ious = aligned_iou(boxes, bounds_of(truth.xyz[truth.instance == instance] @ axes.T))
            is_named = len(ious) > 0 and scene.objects[int(ious.argmax())].label == class_of(label)
            matches.append((float(ious.max(initial=0)), is_named))
    return matches
