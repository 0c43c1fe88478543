"""Furnish a real room's table of boxes with generated shapes."""

import itertools
from dataclasses import dataclass

import numpy as np

from vg3d_core.datasets.referit import Row
from vg3d_core.perception.classes import class_of
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.mesh import Mesh, block, join
from vg3d_core.synthetic.scanner import Item
from vg3d_core.synthetic.shapes import BUILDERS, build_shape

_HUNG_ON_WALLS = {"picture", "mirror", "whiteboard", "board", "sign", "clock", "light switch"}
_SET_IN_WALLS = {"door", "doorframe", "window"}
_SEATS = {"chair", "office chair", "stool"}
_TABLES = {"table", "desk", "coffee table"}
_ON_THE_FLOOR = _SEATS | _TABLES | {"armchair", "couch", "bed", "nightstand", "end table", "toilet", "dresser"}
_PATTERNED = {
    "picture",
    "book",
    "bookshelf",
    "board",
    "sign",
    "mirror",
    "clothes",
    "object",
    "box",
    "window",
    "can",
    "bottle",
}


@dataclass
class _Wall:
    """A plane across `axis` at `position`, with the room on the side of `inward` (1 or -1)."""

    low: np.ndarray
    high: np.ndarray
    axis: int
    position: float
    inward: float
    holes: list[tuple[np.ndarray, np.ndarray]]

    def distance(self, center: np.ndarray) -> float:
        along = 1 - self.axis
        past_the_end = max(self.low[along] - center[along], center[along] - self.high[along], 0)
        return float(np.hypot(center[self.axis] - self.position, past_the_end))

    def mesh(self) -> Mesh:
        """The panels that remain around the holes."""
        bounds = np.array([self.low, self.high, *itertools.chain(*self.holes)]).clip(self.low, self.high)
        spans = [list(itertools.pairwise(np.unique(bounds[:, axis]))) for axis in range(3)]
        spans[self.axis] = [(self.position, self.position)]
        panels = [np.array(panel).T for panel in itertools.product(*spans)]
        solid = [p for p in panels if not any(((a < p.mean(0)) & (p.mean(0) < b)).all() for a, b in self.holes)]
        return join(block(*panel) for panel in solid or panels[:1])


def furnished_shape(label: str, size: np.ndarray, catalogue: Catalogue, random: np.random.Generator) -> Mesh:
    """A catalogue model or a built shape of `size` (3,), centred on the origin."""
    models = len(catalogue.models.get(label, []))
    share = min(0.15 + models / 25, 0.6) if label in BUILDERS else 0.7
    model = catalogue.pick(label, size, random) if random.random() < share else None
    return model or build_shape(label, size, random)


def pattern_of(label: str, random: np.random.Generator) -> float:
    return random.lognormal(np.log(0.2 if label in _PATTERNED else 0.03 if label == "wall" else 0.06), 0.6)


def furnish(scan: Row, catalogue: Catalogue, random: np.random.Generator) -> tuple[list[Item], np.ndarray]:
    """The room's items, and the lowest height (N,) at which the real scan saw each."""
    objects = scan["objects"]
    labels = [class_of(obj["label"]) for obj in objects]
    centers, sizes = (np.array([obj[key] for obj in objects], float) for key in ("center", "size"))
    sizes = np.maximum(sizes, 0.02)
    low, high = (centers - sizes / 2).min(0), (centers + sizes / 2).max(0)
    floor = min([obj["centroid"][2] for obj in objects if obj["label"] == "floor"], default=low[2])
    walls = {
        index: _wall(centers[index], sizes[index], objects[index]["centroid"], (low + high) / 2)
        for index, label in enumerate(labels)
        if label == "wall"
    }
    tables = centers[[label in _TABLES for label in labels]]

    meshes = {}
    for index, (label, center, size) in enumerate(zip(labels, centers.copy(), sizes.copy(), strict=True)):
        if label in ("floor", "ceiling"):
            center[2], size[2] = objects[index]["centroid"][2], 0
            meshes[index] = block(center - size / 2, center + size / 2)
        elif label != "wall":
            wall = min(walls.values(), key=lambda wall: wall.distance(center), default=None)
            is_flat = label in _HUNG_ON_WALLS | _SET_IN_WALLS
            if is_flat and wall and wall.distance(center) < 0.35 and size[wall.axis] <= size[1 - wall.axis]:
                _attach(wall, center, size, label in _SET_IN_WALLS, random)
            bottom = center[2] - size[2] / 2
            if label in _ON_THE_FLOOR and 0 < bottom - floor < 0.75:
                center[2], size[2] = center[2] - (bottom - floor) / 2, size[2] + bottom - floor
            turn = _turn(objects[index]["yaw"], label, center, size, wall, tables, random)
            own_size = size[[1, 0, 2]] if abs(np.sin(turn)) > abs(np.cos(turn)) else size
            shape = furnished_shape(label, own_size, catalogue, random)
            meshes[index] = shape.turned(turn).fitted(center, size)
    meshes |= {index: wall.mesh() for index, wall in walls.items()}
    items = [
        Item(label, meshes[index], np.array(objects[index]["rgb"]) + 1.0, pattern_of(label, random))
        for index, label in enumerate(labels)
    ]
    return items, centers[:, 2] - sizes[:, 2] / 2


def _wall(center: np.ndarray, size: np.ndarray, centroid: list[float], middle: np.ndarray) -> _Wall:
    axis = int(size[1] < size[0])
    inward = 1.0 if middle[axis] > centroid[axis] else -1.0
    position = centroid[axis] - inward * min(size[axis] / 5, 0.04)
    margin = np.array([0.03, 0.03, 0.0])
    return _Wall(center - size / 2 - margin, center + size / 2 + margin, axis, position, inward, [])


def _attach(wall: _Wall, center: np.ndarray, size: np.ndarray, set_in: bool, random: np.random.Generator) -> None:
    """Move a flat object's box, in place, onto the wall or into a new hole in it."""
    axis = wall.axis
    size[axis] *= random.uniform(0.4, 0.9) if set_in else random.uniform(0.1, 0.5)
    if set_in:
        center[axis] = wall.position + wall.inward * (random.uniform(0, 0.03) - size[axis] / 2)
        reach = np.where(np.arange(3) == axis, 1.0, size / 2 - 0.01)
        wall.holes.append((center - reach, center + reach))
    else:
        center[axis] = wall.position + wall.inward * (size[axis] / 2 + 0.002)


def _turn(
    yaw: float | None,
    label: str,
    center: np.ndarray,
    size: np.ndarray,
    wall: _Wall | None,
    tables: np.ndarray,
    random: np.random.Generator,
) -> float:
    """The angle about z that takes a shape's front, -y, to where the object faces."""
    if yaw is not None:
        facing = yaw + np.pi
    elif label in _SEATS and len(tables):
        dx, dy = (tables - center)[np.linalg.norm(tables - center, axis=1).argmin(), :2]
        facing = np.arctan2(dy, dx) + random.normal(0, 0.4)
    else:
        is_oblong = size[:2].max() > 1.3 * size[:2].min() and label not in ("bed", "toilet", "file cabinet")
        axis = int(size[1] < size[0]) if is_oblong or wall is None else wall.axis
        side = wall.inward if wall and wall.axis == axis else random.choice([-1, 1])
        facing = axis * np.pi / 2 + (side < 0) * np.pi
    square = round(facing / (np.pi / 2)) * np.pi / 2
    return float(square if abs(facing - square) < 0.15 else facing) + np.pi / 2
