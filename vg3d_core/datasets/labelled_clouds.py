"""Real rooms and tabletops whose points are labelled by object."""

import json
from pathlib import Path

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.io.cloud_file import read_cloud
from vg3d_core.scene import Cloud
from vg3d_core.synthetic.scanner import LabelledCloud


def labelled_files(data: Path, kind: str) -> list[Path]:
    """The files in `data/clouds/KIND` that have masks."""
    folder = data / "clouds" / kind
    paths = [path for path in sorted(folder.glob("*.npz")) if _has_masks(path)]
    if not paths:
        raise InputError(f"{folder} has no labelled clouds. docs/training.md describes the data folder.")
    return paths


def fold_of(path: Path, files: list[Path], folds: int) -> int:
    """The cross-validation fold of one of `files`. All scans of a room share a fold."""

    def place(file: Path) -> str:
        return file.stem.rpartition("_")[0] if file.parent.name == "rooms" else file.stem

    return sorted(set(map(place, files))).index(place(path)) % folds


def read_labelled(path: Path) -> LabelledCloud:
    """The finite points, in the file's own frame."""
    _, truth = read_with_truth(path)
    return truth.select(np.isfinite(truth.xyz).all(1))


def read_with_truth(path: Path) -> tuple[Cloud, LabelledCloud]:
    """The cloud as a user reads it, and the same points labelled. An object's id is its index in `labels`."""
    cloud = read_cloud(path)
    with np.load(path) as arrays:
        instance, names = arrays["instance"].ravel().astype(np.int64), json.loads(str(arrays["labels"]))
    labels = [names.get(str(index), "object") for index in range(instance.max() + 1)]
    if cloud.rgb is None:
        raise InputError(f"{path} has no colours.")
    return cloud, LabelledCloud(cloud.xyz, cloud.rgb, instance, labels)


def _has_masks(path: Path) -> bool:
    with np.load(path) as arrays:
        return "instance" in arrays
