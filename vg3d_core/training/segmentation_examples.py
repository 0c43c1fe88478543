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
from vg3d_core.perception.superpoints import Cut, find_superpoints, link_voxels
from vg3d_core.perception.surface import sample_surface
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.lived_in import Belongings, lived_in_scan, roughened
from vg3d_core.synthetic.scanner import LabelledCloud
from vg3d_core.synthetic.scans import room_scan, tabletop_scan
from vg3d_core.synthetic.workspaces import blocks_scan, workspace_scan

_TABLETOP_EVERY = 5
_WORKSPACE_EVERY = 3
_MIN_POINTS = 2_000


@dataclass
class LabelledGraph:
    """`overlap` (S, I + 1) counts each superpoint's voxels in each of I objects, then those in none.

    `classes` (I,) are places in CLASSES.
    """

    graph: SuperpointGraph
    overlap: np.ndarray
    classes: np.ndarray


class ScanMaker:
    """Makes the scans of the training rooms' layouts and of workspaces. They are kept in `folder` for the next run."""

    def __init__(self, data: Path, furniture: Path, seed: int, folder: Path) -> None:
        self.seed, self.folder = seed, folder
        layouts = [scan for scan in training_scans(data).values() if len(scan["objects"]) >= 6]
        self.layouts = [layouts[index] for index in np.random.default_rng(seed).permutation(len(layouts))]
        self.catalogue = cache(partial(Catalogue, furniture))

    def tidy(self, count: int) -> list[Path]:
        """Rooms just as their layouts say, and tabletops whose things stand upright."""

        def generate(index: int, random: np.random.Generator) -> LabelledCloud:
            if index % _TABLETOP_EVERY == 0:
                return tabletop_scan(self.catalogue(), random)
            return room_scan(
                self.layouts[(index - index // _TABLETOP_EVERY) % len(self.layouts)], self.catalogue(), random
            )

        return [
            _kept(self.folder / f"tidy_{self.seed}_{index}.npz", partial(generate, index), [self.seed, index], Cut())
            for index in tqdm(range(count), "tidy scans", disable=None)
        ]

    def untidy(self, count: int) -> list[Path]:
        """Lived-in rooms and heaps, each cut into superpoints in its own way."""
        belongings = Belongings(self.layouts)

        def generate(index: int, random: np.random.Generator) -> LabelledCloud:
            if index % _WORKSPACE_EVERY == 0:
                return workspace_scan(self.catalogue(), random)
            layout = self.layouts[(index - index // _WORKSPACE_EVERY) % len(self.layouts)]
            return lived_in_scan(layout, belongings, self.catalogue(), random)

        return [
            _kept(self.folder / f"untidy_{self.seed}_{index}.npz", partial(generate, index), [self.seed, index, 1])
            for index in tqdm(range(count), "untidy scans", disable=None)
        ]

    def blocks(self, count: int) -> list[Path]:
        """Tables with the smallest things that are to be told apart."""
        return [
            _kept(self.folder / f"blocks_{self.seed}_{index}.npz", blocks_scan, [self.seed, index, 2])
            for index in range(count)
        ]


def real_examples(path: Path, copies: int, seed: int, folder: Path) -> list[Path]:
    """Copies of one real scan, each stretched, thinned, cut and recoloured in its own way."""
    cloud = cache(partial(_read_level, path))
    return [
        _kept(
            folder / f"real_{path.stem}_{seed}_{copy}.npz",
            lambda random: _varied(cloud(), random),
            [seed, copy, *path.stem.encode()],
        )
        for copy in range(copies)
    ]


def read_example(path: Path) -> LabelledGraph:
    with np.load(path) as arrays:
        graph = SuperpointGraph(**{field.name: arrays[field.name][()] for field in fields(SuperpointGraph)})
        return LabelledGraph(graph, arrays["overlap"], arrays["classes"])


def _kept(
    path: Path, make: Callable[[np.random.Generator], LabelledCloud], seed: list[int], cut: Cut | None = None
) -> Path:
    if not path.exists():
        random = np.random.default_rng(seed)
        while len((cloud := make(random)).xyz) < _MIN_POINTS:
            pass
        example = _label_graph(cloud, cut or _random_cut(random), random)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, overlap=example.overlap, classes=example.classes, **vars(example.graph))
    return path


def _random_cut(random: np.random.Generator) -> Cut:
    color_weight = 0.5 * 10 ** random.random()
    tolerance = (0.15 + 0.09 * color_weight) * random.lognormal(0, 0.25)
    return Cut(
        color_weight, tolerance, random.choice([4, 4, 5, 7]), int(random.integers(70, 140)), random.uniform(0, 0.3)
    )


def _label_graph(cloud: LabelledCloud, cut: Cut, random: np.random.Generator) -> LabelledGraph:
    turn = Rotation.from_rotvec(random.normal(0, (0.006, 0.006, 0.04))).as_matrix()
    rgb, coarsening = None if random.random() < 0.06 else cloud.rgb, random.lognormal(0, 0.08)
    surface = sample_surface(
        cloud.xyz @ turn, rgb, coarsening, cloud.viewpoints @ turn if random.random() < 0.85 else ()
    )
    links = link_voxels(surface)
    superpoint = find_superpoints(surface, links, cut)
    instance = np.empty(len(superpoint), np.int64)
    instance[surface.voxel_of_point] = cloud.instance
    overlap = np.zeros((superpoint.max() + 1, len(cloud.labels) + 1), np.int16)
    np.add.at(overlap, (superpoint, instance), 1)
    classes = np.array([CLASSES.index(class_of(label)) for label in cloud.labels])
    return LabelledGraph(build_graph(surface, superpoint, links), overlap, classes)


def _read_level(path: Path) -> LabelledCloud:
    """Levelled, as some rooms need too. In a camera's view, the unlabelled plane under the objects is named a table."""
    cloud = read_labelled(path)
    is_view = path.parent.name != "rooms"
    xyz = cloud.xyz @ level(cloud.xyz, np.zeros(3), optical=is_view, up=None)[0].T
    if not is_view:
        return replace(cloud, xyz=xyz)
    cloud = replace(cloud, xyz=xyz, viewpoints=np.zeros((1, 3)))
    is_unlabelled = cloud.instance < 0
    if not is_unlabelled.any():
        return cloud
    heights, counts = np.unique(xyz[is_unlabelled, 2].round(2), return_counts=True)
    is_table = is_unlabelled & (np.abs(xyz[:, 2] - heights[counts.argmax()]) < 0.015)
    if is_table.sum() < 0.5 * is_unlabelled.sum():  # a tote or a shelf
        return cloud
    return replace(
        cloud, instance=np.where(is_table, len(cloud.labels), cloud.instance), labels=[*cloud.labels, "table"]
    )


def _varied(cloud: LabelledCloud, random: np.random.Generator) -> LabelledCloud:
    kept = random.random(len(cloud.xyz)) < random.choice([1.0, random.uniform(0.6, 1.0)])
    xyz = cloud.xyz * random.lognormal(0, (0.06, 0.06, 0.04)) * (random.choice([-1, 1]), 1, 1)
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
    varied = replace(cloud, xyz=xyz, rgb=rgb.clip(0, 255).astype(np.uint8)).select(kept)
    return roughened(varied, random) if random.random() < 0.5 else varied
