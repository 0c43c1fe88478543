"""Scans of rooms that are less tidy than their layouts, so that a network cannot lean on clean shapes."""

from dataclasses import replace

import numpy as np

from vg3d_core.datasets.referit import Row
from vg3d_core.perception.classes import STRUCTURE, class_of
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.scanner import LabelledCloud
from vg3d_core.synthetic.scans import room_scan

_SURFACES = {"table", "desk", "coffee table", "end table", "nightstand", "counter", "kitchen counter", "dresser"}
_SURFACES |= {"cabinet", "file cabinet", "tv stand", "bathroom vanity", "refrigerator", "mini fridge", "floor"}
_HUNG = {"picture", "clock", "sign", "towel", "clothes", "mirror", "board", "light switch", "paper towel dispenser"}
_LOOKALIKES = [
    ["chair", "office chair", "armchair"],
    ["table", "desk", "end table", "coffee table"],
    ["cabinet", "shelf", "box", "nightstand", "dresser", "refrigerator"],
    ["bag", "backpack", "clothes", "pillow", "object", "box", "suitcase", "trash can"],
    ["picture", "window", "door", "curtain", "mirror"],
]


class Belongings:
    """The small things of many layouts, to add to others: those on the floor, on furniture and on walls."""

    def __init__(self, layouts: list[Row]) -> None:
        self.kinds: dict[str, list[Row]] = {"floor": [], "furniture": [], "wall": []}
        for obj in (obj for layout in layouts for obj in layout["objects"]):
            label, size = class_of(obj["label"]), np.array(obj["size"])
            if label in _HUNG and size[:2].min() < 0.2 and size.max() < 1.1:
                self.kinds["wall"].append(obj)
            elif label not in (*STRUCTURE, "sink", "chair") and size.max() < 0.65:
                self.kinds["floor" if obj["center"][2] - size[2] / 2 < 0.12 else "furniture"].append(obj)

    def added_to(self, objects: list[Row], random: np.random.Generator) -> list[Row]:
        """`objects` and some more, each in a free place."""
        objects = list(objects)
        hosts = [obj for obj in objects if class_of(obj["label"]) in _SURFACES | {"wall"}]
        middle = np.mean([obj["center"] for obj in objects], axis=0)
        for _ in range(random.integers(40) if hosts else 0):
            host = hosts[random.integers(len(hosts))]
            kind = label if (label := class_of(host["label"])) in self.kinds else "furniture"
            if not self.kinds[kind]:
                continue
            thing = self.kinds[kind][random.integers(len(self.kinds[kind]))]
            size, host_size = np.array(thing["size"]), np.array(host["size"])
            axis = int(host_size[1] < host_size[0])
            if kind == "wall" and size[axis] > size[1 - axis]:
                size = size[[1, 0, 2]]
            center = host["center"] + random.uniform(-0.5, 0.5, 3) * (host_size - size).clip(0)
            if kind == "wall":
                center[axis] = host["centroid"][axis] + np.sign(middle - host["centroid"])[axis] * size[axis] / 2
                center[2] = thing["center"][2]
            else:
                base = host["centroid"][2] if kind == "floor" else host["center"][2] + host_size[2] / 2
                center[2] = base + size[2] / 2
            if not any(
                (np.abs(center - other["center"]) < (size + other["size"]) / 2 - 0.02).all()
                for other in objects
                if other is not host and other["label"] != "floor"
            ):
                objects.append({**thing, "center": center, "centroid": center, "size": size, "yaw": None})
        return objects


def lived_in_scan(
    layout: Row, belongings: Belongings, catalogue: Catalogue, random: np.random.Generator
) -> LabelledCloud:
    """A scan of `layout` with more things in it, other colours, some shapes of another class, and gaps."""
    objects = belongings.added_to(layout["objects"], random)
    labels = [class_of(obj["label"]) for obj in objects]
    light = random.lognormal(0, 0.15) * random.lognormal(0, 0.05, 3)
    disguised = []
    for obj, label in zip(objects, labels, strict=True):
        lookalikes = next((group for group in _LOOKALIKES if label in group), _LOOKALIKES[3])
        is_disguised = label not in STRUCTURE and random.random() < 0.12
        shade = 1 if label in STRUCTURE else random.lognormal(0, 0.12) * random.lognormal(0, 0.04, 3)
        rgb = (np.array(obj["rgb"]) * light * shade).clip(0, 250)
        disguised.append({**obj, "label": random.choice(lookalikes) if is_disguised else label, "rgb": rgb})
    cloud = room_scan({**layout, "objects": disguised}, catalogue, random, single_view_share=0.15)
    return roughened(replace(cloud, labels=labels), random)


def roughened(cloud: LabelledCloud, random: np.random.Generator) -> LabelledCloud:
    """With holes, patches of other shades, a little stretched, perhaps mirrored, and perhaps with a part cut off."""
    xyz, count = cloud.xyz.astype(np.float32), len(cloud.labels) + 1

    def field(frequency: float) -> np.ndarray:
        waves = np.sin(xyz @ random.normal(0, frequency, (3, 6)).astype(np.float32) + random.random(6, np.float32) * 6)
        return waves.sum(1) / np.sqrt(3)

    kept = field(random.uniform(3, 9)) < random.uniform(0.7, 3.5, count)[cloud.instance]
    if random.random() < 0.2:
        along = xyz[:, :2] @ random.normal(size=2)
        kept &= along < np.quantile(along, random.uniform(0.5, 0.9))
    contrast = random.lognormal(np.log(0.05), 0.8, count).clip(max=0.4)[cloud.instance]
    rgb = cloud.rgb * np.exp(contrast * (np.tanh(4 * field(4)) + field(20)))[:, None]
    stretch = random.lognormal(0, (0.05, 0.05, 0.03)) * (random.choice([-1, 1]), 1, 1)
    colors = rgb.clip(0, 255).astype(np.uint8)
    return replace(cloud, xyz=xyz * stretch, rgb=colors, viewpoints=cloud.viewpoints * stretch).select(kept)
