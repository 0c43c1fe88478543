"""The scene file: an npz archive with a JSON header. docs/files.md describes the format."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from vg3d_core.checks import as_colors, as_numbers
from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing
from vg3d_core.io.npz import ZIP_SIGNATURE, read_arrays
from vg3d_core.io.reading import decoding, reading
from vg3d_core.scene import Box, Cloud, Scene, SceneObject

VERSION = 2
HEADER = "vg3d_scene"


def save_scene(scene: Scene, path: str | os.PathLike[str]) -> None:
    """Write a scene with its cloud, atomically, under exactly the name given."""
    cloud = scene.cloud
    header = {
        "version": VERSION,
        "axes": scene.axes,
        "viewpoint": scene.viewpoint,
        "cloud": None if cloud is None else {"optical": cloud.optical, "rgb": cloud.rgb is not None, "up": cloud.up},
        "objects": [_entry(obj) for obj in scene.objects],
    }
    text = json.dumps(header, default=lambda value: value.tolist())
    arrays: dict[str, Any] = {
        HEADER: np.array(text.encode()),
        "indices": np.concatenate([np.empty(0, np.int64), *(obj.indices for obj in scene.objects)]).astype(np.int64),
    }
    if appearances := [obj.appearance for obj in scene.objects if obj.appearance is not None]:
        arrays["appearances"] = np.stack(appearances).astype(np.float32)
    if cloud is not None:
        arrays["xyz"] = cloud.xyz
        if cloud.rgb is not None:
            arrays["rgb"] = cloud.rgb
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_scene(path: str | os.PathLike[str]) -> Scene:
    """Read a file that `save_scene` wrote.

    Raises:
        InputError: the file is missing, damaged, no scene file, or of a newer version.
    """
    with reading(Path(path)) as file, decoding("The scene file"):
        arrays = read_arrays(file, (HEADER, "indices", "appearances", "xyz", "rgb"), "scene file")
        if HEADER not in arrays:
            raise InputError("It is not a scene file. `vg3d scene CLOUD --save FILE` makes one.")
        header = json.loads(arrays[HEADER].item())
        if header["version"] > VERSION:
            raise InputError(
                f"It is a version {header['version']} scene file, and this vg3d reads up to version {VERSION}. "
                "Upgrade vg3d, or make the scene again from its cloud."
            )
        try:
            return _scene(header, arrays)
        except InputError as error:
            raise InputError(f"The scene file is damaged: {error}") from error


def is_scene_file(path: str | os.PathLike[str]) -> bool:
    """Whether `load_scene`, and not `read_cloud`, is the reader for this file. A scene file may have any name."""
    path = Path(path)
    with reading(path) as file:
        if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
            return False
        if path.suffix.lower() != ".npz":
            return True
        with decoding("The npz archive"), zipfile.ZipFile(file) as archive:
            return f"{HEADER}.npy" in archive.namelist()


def _entry(obj: SceneObject) -> dict[str, Any]:
    return obj.to_dict() | {
        "color": obj.color,
        "names": obj.names,
        "points": len(obj.indices),
        "appearance": obj.appearance is not None,
        "taught_name": obj.taught_name,
        "is_alternative": obj.is_alternative,
    }


def _scene(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Scene:
    cloud = None
    if header["cloud"] is not None:
        rgb = arrays["rgb"] if header["cloud"]["rgb"] else None
        cloud = Cloud(arrays["xyz"], rgb, optical=bool(header["cloud"]["optical"]), up=header["cloud"].get("up"))

    indices = arrays["indices"].astype(np.int64, casting="safe")
    counts = [entry["points"] for entry in header["objects"]]
    if indices.shape != (sum(counts),) or min(counts, default=0) < 0:
        raise InputError("indices does not match the objects' point counts.")
    if (indices < 0).any() or (cloud is not None and (indices >= len(cloud)).any()):
        raise InputError("indices points outside the cloud.")
    ends = np.cumsum(counts)
    seen = sum(bool(entry.get("appearance")) for entry in header["objects"])
    appearances = iter(as_numbers(arrays["appearances"], "appearances", (seen, -1)) if seen else ())
    objects = [
        _object(entry, indices[end - entry["points"] : end], next(appearances) if entry.get("appearance") else None)
        for entry, end in zip(header["objects"], ends, strict=True)
    ]
    if len({obj.id for obj in objects}) < len(objects):
        raise InputError("two objects share an id.")

    axes = as_numbers(header["axes"], "axes", (3, 3))
    if not np.allclose(axes @ axes.T, np.eye(3), atol=1e-3):
        raise InputError("axes is not a rotation.")
    viewpoint = None if header["viewpoint"] is None else as_numbers(header["viewpoint"], "viewpoint", (3,))
    return Scene(objects, axes, viewpoint, cloud)


def _object(entry: dict[str, Any], indices: np.ndarray, appearance: np.ndarray | None) -> SceneObject:
    box = Box(
        as_numbers(entry["center"], "center", (3,)),
        as_numbers(entry["size"], "size", (3,)),
        as_numbers(entry["orientation"], "orientation", (4,)),
    )
    if (box.size < 0).any() or not np.isclose(np.linalg.norm(box.orientation), 1, atol=1e-3):
        raise InputError("a box has a negative size, or an orientation that is not a unit quaternion.")
    score, names = float(entry["score"]), {name: float(share) for name, share in entry["names"].items()}
    if not isinstance(entry["label"], str) or not all(0 <= share <= 1.001 for share in (score, *names.values())):
        raise InputError("an object has a label that is not text, or a probability outside 0 to 1.")
    color = None if entry["color"] is None else as_colors(entry["color"], "color", (3,))
    taught, is_alternative = entry.get("taught_name"), bool(entry.get("is_alternative"))
    if not isinstance(taught, str | None):
        raise InputError("an object has a taught name that is not text.")
    return SceneObject(
        int(entry["id"]), entry["label"], box, indices, color, score, names, appearance, taught, is_alternative
    )
