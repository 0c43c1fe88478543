"""The benchmarks from raw points: objects found, and sentences answered end to end."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files, read_with_truth
from vg3d_core.datasets.referit import read_rows, read_scans
from vg3d_core.evaluation.overlap import aligned_iou, bounds_of, mask_overlap
from vg3d_core.evaluation.report import Report, percent
from vg3d_core.evaluation.sentences import Outcome, tabulate
from vg3d_core.grounder import Grounder
from vg3d_core.perception.classes import STRUCTURE, SUPPORTS, class_of
from vg3d_core.scene import Scene
from vg3d_core.synthetic.scanner import LabelledCloud


def evaluate_clouds(grounders: list[Grounder], data: Path, kind: str, limit: int | None) -> list[Report]:
    """Perceive each labelled cloud of a `kind`, by the grounder of its fold if there are several."""
    files = labelled_files(data, kind)
    protocol = f"{len(grounders)}-fold cross-validation" if len(grounders) > 1 else "NOT HELD OUT if trained on them"
    is_room = kind == "rooms"
    sentences, scans = (read_rows(data, "nr3d_train"), read_scans(data)) if is_room else ([], {})
    matches, counts, outcomes = [], [], []
    overlaps: dict[str, list[tuple[float, float, float]]] = {"OSD": [], "other": []}
    for path in tqdm(files[:limit], kind, disable=None, leave=False):
        (cloud, truth), grounder = read_with_truth(path), grounders[fold_of(path, files, len(grounders))]
        scene = grounder.perceive(cloud)
        if not is_room:
            overlaps["OSD" if path.stem.startswith("osd") else "other"].append(_mask_overlap(scene, truth))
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
        "Most boxes": max(counts),
    }
    reports = [Report(f"{kind}: objects from raw points, {protocol}", {"overall": found})]
    if not is_room:
        groups = {"overall": overlaps["OSD"] + overlaps["other"], **overlaps}
        rows = {name: _overlap_row(views) for name, views in groups.items() if views}
        reports.append(Report(f"{kind}: overlap of pixel masks, {protocol}", rows))
    if outcomes:
        reports.append(tabulate(f"{kind}: Nr3D sentences from raw points, {protocol}", outcomes, by_overlap=True))
    return reports


def _mask_overlap(scene: Scene, truth: LabelledCloud) -> tuple[float, float, float]:
    """What the scene itself names as structure or as a support is background."""
    masks = [obj.indices for obj in scene.objects if class_of(obj.label) not in STRUCTURE + SUPPORTS]
    return mask_overlap(masks, truth.instance)


def _overlap_row(views: list[tuple[float, float, float]]) -> dict[str, float | None]:
    means = (100 * np.mean(views, axis=0)).round(1).tolist()
    return {"Views": len(views), **dict(zip(("Precision", "Recall", "F-measure"), means, strict=True))}


def _best_matches(scene: Scene, truth: LabelledCloud, axes: np.ndarray) -> list[tuple[float, bool]]:
    """For each true object that is not STRUCTURE: the best IoU along `axes`, and whether that box is named right."""
    boxes = np.array([bounds_of(obj.box.corners() @ axes.T) for obj in scene.objects]).reshape(-1, 2, 3)
    truth = truth.select(np.isfinite(truth.xyz).all(1))
    matches = []
    for instance in np.unique(truth.instance[truth.instance >= 0]):
        label = truth.labels[instance]
        if label not in STRUCTURE:
            ious = aligned_iou(boxes, bounds_of(truth.xyz[truth.instance == instance] @ axes.T))
            is_named = len(ious) > 0 and class_of(scene.objects[int(ious.argmax())].label) == class_of(label)
            matches.append((float(ious.max(initial=0)), is_named))
    return matches
