"""What the segmenter trains on: superpoint graphs of generated scans and of varied copies of real ones."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from vg3d_core.datasets.labelled_clouds import read_labelled
from vg3d_core.datasets.referit import training_scans
from vg3d_core.io.atomic import replacing
from vg3d_core.perception.classes import CLASSES, class_of
from vg3d_core.perception.graph import SuperpointGraph, build_graph
from vg3d_core.perception.level import level
from vg3d_core.perception.superpoints import find_superpoints
from vg3d_core.perception.surface import sample_surface
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.scanner import LabelledCloud
from vg3d_core.synthetic.scans import room_scan, tabletop_scan

_TABLETOP_EVERY = 5
_MIN_POINTS = 2_000


@dataclass
class LabelledGraph:
    """`overlap` (S, I + 1) counts each superpoint's voxels in each of I objects, then those in none.

    `classes` (I,) are places in CLASSES.
    """

    graph: SuperpointGraph
    overlap: np.ndarray
    classes: np.ndarray


def generated_examples(data: Path, furniture: Path, count: int, seed: int, folder: Path) -> list[LabelledGraph]:
    """Scans of the training rooms' layouts and of tabletops. They are kept in `folder` for the next run."""
    layouts = [scan for scan in training_scans(data).values() if len(scan["objects"]) >= 6]
    order = np.random.default_rng(seed).permutation(len(layouts))
    catalogue = cache(partial(Catalogue, furniture))

    def generate(index: int, random: np.random.Generator) -> LabelledCloud:
        if index % _TABLETOP_EVERY == 0:
            return tabletop_scan(catalogue(), random)
        return room_scan(layouts[order[(index - index // _TABLETOP_EVERY) % len(order)]], catalogue(), random)

    return [
        _kept(folder / f"generated_{seed}_{index}.npz", partial(generate, index), [seed, index])
        for index in tqdm(range(count), "generated scans", disable=None)
    ]


def real_examples(path: Path, copies: int, seed: int, folder: Path) -> list[LabelledGraph]:
    """Copies of one real scan, each stretched, thinned, cut and recoloured in its own way."""
    cloud = cache(partial(_read_level, path))
    return [
        _kept(
            folder / f"{path.stem}_{seed}_{copy}.npz",
            lambda random: _varied(cloud(), random),
            [seed, copy, *path.stem.encode()],
        )
        for copy in range(copies)
    ]


def _kept(path: Path, make: Callable[[np.random.Generator], LabelledCloud], seed: list[int]) -> LabelledGraph:
    if not path.exists():
        random = np.random.default_rng(seed)
        while len((cloud := make(random)).xyz) < _MIN_POINTS:
            pass
        example = _label_graph(cloud, random)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, overlap=example.overlap, classes=example.classes, **vars(example.graph))
    with np.load(path) as arrays:
        graph = SuperpointGraph(**{field.name: arrays[field.name][()] for field in fields(SuperpointGraph)})
        return LabelledGraph(graph, arrays["overlap"], arrays["classes"])


def _label_graph(cloud: LabelledCloud, random: np.random.Generator) -> LabelledGraph:
    turn = Rotation.from_rotvec(random.normal(0, (0.006, 0.006, 0.04))).as_matrix()
    surface = sample_surface(cloud.xyz @ turn, None if random.random() < 0.06 else cloud.rgb, random.lognormal(0, 0.08))
    superpoint, links = find_superpoints(surface)
    instance = np.empty(len(superpoint), np.int64)
    instance[surface.voxel_of_point] = cloud.instance
    overlap = np.zeros((superpoint.max() + 1, len(cloud.labels) + 1), np.int16)
    np.add.at(overlap, (superpoint, instance), 1)
    classes = np.array([CLASSES.index(class_of(label)) for label in cloud.labels])
    return LabelledGraph(build_graph(surface, superpoint, links), overlap, classes)


def _read_level(path: Path) -> LabelledCloud:
    """A room as it is; a camera's view levelled, with the unlabelled plane under its objects named a table."""
    cloud = read_labelled(path)
    if path.parent.name == "rooms":
        return cloud
    xyz = cloud.xyz @ level(cloud.xyz, np.zeros(3), optical=True, up=None)[0].T
    is_unlabelled = cloud.instance < 0
    if not is_unlabelled.any():
        return replace(cloud, xyz=xyz)
    heights, counts = np.unique(xyz[is_unlabelled, 2].round(2), return_counts=True)
    is_table = is_unlabelled & (np.abs(xyz[:, 2] - heights[counts.argmax()]) < 0.015)
    instance = np.where(is_table, len(cloud.labels), cloud.instance)
    return LabelledCloud(xyz, cloud.rgb, instance, [*cloud.labels, "table"])


def _varied(cloud: LabelledCloud, random: np.random.Generator) -> LabelledCloud:
    kept = random.random(len(cloud.xyz)) < random.choice([1.0, random.uniform(0.6, 1.0)])
    if random.random() < 0.3:
        along = cloud.xyz[:, :2] @ random.normal(size=2)
        kept &= along < np.quantile(along, random.uniform(0.6, 0.9))
    xyz = cloud.xyz * random.lognormal(0, (0.08, 0.08, 0.05)) * (random.choice([-1, 1]), 1, 1)
    shades = random.lognormal(0, 0.2, (len(cloud.labels) + 1, 1)) * random.lognormal(
        0, 0.06, (len(cloud.labels) + 1, 3)
    )
    shades[[class_of(label) == "wall" for label in cloud.labels] + [True]] = shades[-1]
    rgb = (
        cloud.rgb
        * shades[cloud.instance] ** random.choice([0, 1])
        * random.lognormal(0, 0.15)
        * random.lognormal(0, 0.05, 3)
    )
    return LabelledCloud(xyz, rgb.clip(0, 255).astype(np.uint8), cloud.instance, cloud.labels).select(kept)
