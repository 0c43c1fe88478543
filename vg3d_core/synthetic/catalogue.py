"""Furniture models from Sweet Home 3D's libraries (Debian's `sweethome3d-furniture`), by class."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import trimesh

from vg3d_core.errors import InputError
from vg3d_core.perception.classes import class_of
from vg3d_core.synthetic.mesh import Mesh

_GRID_CELLS = 28

# Model names, as patterns, that serve for a class beside those that `class_of` gives it.
_ALSO = {
    "office chair": "^chair",
    "nightstand": "bedside",
    "end table": "bedside|^table|round table",
    "bookshelf": "bookcase",
    "shelf": "shelves|bookcase",
    "cabinet": "cupboard|wardrobe",
    "kitchen cabinet": "(lower|upper|drawers).*cabinet",
    "file cabinet": "filing|drawers",
    "dresser": "dresser|drawers",
    "refrigerator": "fridge",
    "mini fridge": "fridge",
    "toilet": "toilets",
    "sink": "washbasin|^basin",
    "bathroom vanity": "vanity",
    "bathtub": "bath$",
    "ottoman": "puff",
    "trash can": "dustbin|trashcan",
    "monitor": "imac 2004|^tv 16",
    "tv": "^tv 16",
    "laptop": "ibook",
    "picture": "^frame",
    "person": "male|boy|girl",
    "clothes": "^dress$|trousers|suit$",
    "shoes": "sneakers|mocassin|slippers",
    "bag": "handbag",
    "plant": "yucca|ficus|spathiphyllum|lily|tulips|bonsai|orchids",
    "coffee maker": "coffee (machine|brewer)",
    "printer": "printer",
    "telephone": "^phone|wireless phone",
    "range hood": "hood",
    "stove": "^cooker",
    "bicycle": "^bike",
    "mug": "coffee cup",
    "cup": "^glass$",
    "kettle": "teapot",
    "tool": "hammer|screwdriver|pliers|grinder|scissors|stapler",
    "window": "window [34wp]",
    "fire extinguisher": "extinguisher",
    "whiteboard": "white board",
    "storage bin": "crate",
    "laundry hamper": "clothes basket",
    "suitcase": "briefcase",
    "ball": "basketball$",
    "bottle": "flacon",
    "object": "teddy|radio$|camera$|mixer|blender|helmet|^hat|^cap$|pottery|candle|stereo|knife stand|gift|playstation",
}
_NEVER = re.compile(
    r"pool|football|deck|beach|hanging light|street|park light|garage|bowl with|corner cabinet|child|baby"
)


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.models: dict[str, list[Mesh]] = defaultdict(list)
        libraries = sorted(folder.glob("*.sh3f"))
        if not libraries:
            raise InputError(f"{folder} has no .sh3f furniture library. Run `apt install sweethome3d-furniture`.")
        for library in libraries:
            for classes, mesh in _read_library(library):
                for name in classes:
                    self.models[name].append(mesh)
        self.log_sizes = {
            name: np.log([np.ptp(mesh.bounds(), axis=0) + 0.05 for mesh in meshes])
            for name, meshes in self.models.items()
        }

    def pick(self, name: str, size: np.ndarray, random: np.random.Generator) -> Mesh | None:
        """A model of class `name` with about the proportions of `size` (3,), if there is one."""
        if name not in self.models:
            return None
        stretch = self.log_sizes[name] - np.log(size + 0.05)
        misfit = stretch.std(1) + 0.3 * np.abs(stretch.mean(1))
        best = int(np.argmin(misfit + random.uniform(0, 0.25, len(misfit))))
        return self.models[name][best].fitted(0, size) if misfit[best] < 0.55 else None


def _read_library(path: Path) -> Iterator[tuple[set[str], Mesh]]:
    with zipfile.ZipFile(path) as archive:
        entries: dict[str, dict[str, str]] = defaultdict(dict)
        index = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\s*$", index, re.MULTILINE):
            entries[number][key] = value
        for entry in entries.values():
            name = entry["name"].lower()
            classes = {class_of(name)} - {"object"} | {
                key for key, pattern in _ALSO.items() if re.search(pattern, name)
            }
            if classes and not _NEVER.search(name) and entry["model"].endswith(".obj"):
                yield classes, _read_model(archive, entry)


def _read_model(archive: zipfile.ZipFile, entry: dict[str, str]) -> Mesh:
    model = PurePosixPath(entry["model"].lstrip("/"))
    materials = {
        PurePosixPath(name).name: archive.read(name)
        for name in archive.namelist()
        if PurePosixPath(name).parent == model.parent
    }
    scene = trimesh.load_scene(io.BytesIO(archive.read(str(model))), "obj", resolver=materials, process=False)
    parts = [part for part in scene.geometry.values() if isinstance(part, trimesh.Trimesh)]
    brightness = np.concatenate([np.full(len(part.faces), _brightness(part)) for part in parts])
    rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    y_up = np.concatenate([part.triangles for part in parts]) @ rotation.T
    unit = Mesh(y_up[..., [0, 2, 1]] * (1, -1, 1), brightness[:, None] * np.ones(3)).fitted(0, 1)
    return _coarsened(unit).fitted(0, [float(entry[key]) / 100 for key in ("width", "depth", "height")])


def _brightness(part: trimesh.Trimesh) -> float:
    material = getattr(part.visual, "material", None)
    return 0.8 if material is None else 0.45 + 0.8 * float(np.mean(material.main_color[:3])) / 255


def _coarsened(mesh: Mesh) -> Mesh:
    """A unit mesh with the corners in each grid cell merged, which drops detail that no scan resolves."""
    corners = mesh.triangles.reshape(-1, 3)
    cells = ((corners + 0.5) * _GRID_CELLS).round().astype(np.int64) @ (_GRID_CELLS + 1) ** np.arange(3)
    _, merged, counts = np.unique(cells, return_inverse=True, return_counts=True)
    positions = np.column_stack([np.bincount(merged, values) / counts for values in corners.T])
    faces, first = np.unique(np.sort(merged.reshape(-1, 3), axis=1), axis=0, return_index=True)
    has_area = (np.diff(faces, axis=1) > 0).all(1)
    return Mesh(positions[faces[has_area]], mesh.tints[first[has_area]])
