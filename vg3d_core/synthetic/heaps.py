"""Drop things onto a surface, where they stand, lie, lean, touch and pile up."""

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.mesh import Mesh
from vg3d_core.synthetic.rooms import furnished_shape
from vg3d_core.synthetic.scanner import Item
from vg3d_core.synthetic.shapes import build_oddity, build_shape
from vg3d_core.synthetic.tabletops import SIZES_CM

_CELL_M = 0.008
_MARGIN_M = 0.45
_TILTS = 40

# How often each kind is drawn; the others of SIZES_CM count 1.
_FREQUENCY = {"box": 16, "book": 4, "can": 4, "bottle": 3, "object": 7, "bowl": 2, "mug": 2, "tool": 2, "bag": 1}
_STAY_UPRIGHT = {"laptop", "keyboard", "monitor", "lamp", "plant", "telephone", "kettle", "tray", "plate", "mouse"}
_PRINTED = {"box", "book", "can", "bottle", "bag"}


class _Heap:
    """The height of what lies on a surface, as a grid about its middle. The surface is z = 0."""

    def __init__(self, half_size: np.ndarray) -> None:
        self.corner = -half_size - _MARGIN_M
        self.heights = np.zeros((-2 * self.corner / _CELL_M).astype(int))

    def _cells(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = ((xyz[..., :2] - self.corner) / _CELL_M).astype(int).clip(0, np.array(self.heights.shape) - 1)
        return cells[..., 0], cells[..., 1]

    def lift(self, xyz: np.ndarray) -> np.ndarray:
        """(...) how far each set of points (..., P, 3) must rise to rest on the heap."""
        return (self.heights[self._cells(xyz)] - xyz[..., 2]).max(-1)

    def add(self, xyz: np.ndarray) -> None:
        np.maximum.at(self.heights, self._cells(xyz), xyz[:, 2])
        self.heights = ndimage.grey_closing(self.heights, 2)


def random_heap(
    room: np.ndarray, count: int, piling: float, catalogue: Catalogue, random: np.random.Generator
) -> list[Item]:
    """Up to `count` things within a box of size `room` (3,) that stands on the origin.

    `piling`, from 0 to 1, is the share of things that may land on others. The rest stand apart or side by side.
    """
    half = room[:2] / 2
    heap = _Heap(half)
    spread = np.minimum(half, np.sqrt(count) * random.uniform(0.05, 0.13))
    items: list[Item] = []
    places: list[tuple[np.ndarray, float]] = []
    thing = None
    for _ in range(3 * count):
        if thing is None or random.random() > 0.15:  # else another of the same
            thing = _random_thing(catalogue, random)
        points = _surface_points(thing.mesh, 3000, random)
        xy, yaw = random.uniform(-spread, spread), random.uniform(0, 2 * np.pi)
        is_piled = random.random() < piling and thing.label not in _STAY_UPRIGHT
        if places and random.random() < 0.5:
            xy, neighbour_yaw = places[random.integers(len(places))]
            xy = xy + random.normal(0, 0.02, 2)
            yaw = neighbour_yaw + random.normal(0, 0.08) if random.random() < 0.5 else yaw
        turn = Rotation.from_rotvec([0, 0, yaw]) * _resting_turn(thing, random)
        outline = points[:500] @ turn.as_matrix().T
        if is_piled:
            turn = _settling_tilt(heap, outline, xy, random) * turn
        else:
            heading = yaw + random.integers(4) * np.pi / 2
            path = np.append(xy, 0) + np.arange(0, 0.3, 0.006)[:, None] * (np.cos(heading), np.sin(heading), 0)
            xy = path[heap.lift(outline + path[:, None]).round(3).argmin(), :2]
        points = points @ turn.as_matrix().T + np.append(xy, 0)
        lift = heap.lift(points)
        points[:, 2] += lift
        if (np.abs(points) > np.append(half + 0.01, room[2])).any() or (not is_piled and points[:, 2].min() > 0.01):
            continue
        heap.add(points)
        places.append((xy, yaw))
        mesh = Mesh(thing.mesh.triangles @ turn.as_matrix().T + np.append(xy, lift), thing.mesh.tints)
        is_printed = random.random() < (0.75 if thing.label in _PRINTED else 0.2)
        items.append(Item(thing.label, mesh, thing.color, thing.pattern, turn.as_matrix() if is_printed else None))
        if len(items) == count:
            break
    return items


def _random_thing(catalogue: Catalogue, random: np.random.Generator) -> Item:
    labels = list({**SIZES_CM, **_FREQUENCY})
    frequency = np.array([_FREQUENCY.get(label, 0.4 if label in _STAY_UPRIGHT else 1) for label in labels])
    label = labels[random.choice(len(labels), p=frequency / frequency.sum())]
    if label in ("box", "bag"):
        size = random.uniform((0.07, 0.05, 0.02), (0.28, 0.19, 0.1)) * random.choice([0.5, 1, 1, 1, 1.3])
    elif label == "object":
        size = random.lognormal(np.log([0.09, 0.06, 0.05]), 0.35) * random.lognormal(0, 0.3)
    else:
        size = np.array(SIZES_CM[label]) / 100 * random.lognormal(0, 0.2) * random.lognormal(0, (0.08, 0.08, 0.3))
    if label == "object" and random.random() < 0.6:
        mesh = build_oddity(size, random)
    elif label in ("box", "book", "can"):
        mesh = build_shape(label, size, random)
    else:
        mesh = furnished_shape(label, size, catalogue, random)
    vivid = random.uniform(15, 240, 3)
    color = vivid + random.random() * (random.uniform(25, 230) - vivid)
    return Item(label, mesh, color, random.lognormal(np.log(0.07), 0.8))


def _resting_turn(thing: Item, random: np.random.Generator) -> Rotation:
    """Upright, on a side, or upside down."""
    if random.random() < (0 if thing.label in _STAY_UPRIGHT else 0.55 if thing.label == "box" else 0.25):
        is_dish = thing.label == "bowl"
        return Rotation.from_euler(random.choice(["x", "y"]), 180 if is_dish else random.choice([90, 90, 180]), True)
    return Rotation.identity()


def _settling_tilt(heap: _Heap, outline: np.ndarray, xy: np.ndarray, random: np.random.Generator) -> Rotation:
    """The tilt at which a thing dropped at `xy` comes to rest lowest."""
    turns = random.normal(0, (0.35, 0.35, 0), (_TILTS, 3))
    turns[0] = 0
    lifts = heap.lift(outline @ Rotation.from_rotvec(turns).as_matrix().transpose(0, 2, 1) + np.append(xy, 0))
    lifts[0] -= 0.005
    return Rotation.from_rotvec(turns[lifts.argmin()])


def _surface_points(mesh: Mesh, count: int, random: np.random.Generator) -> np.ndarray:
    a, b, c = mesh.triangles.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) + 1e-12
    faces = random.choice(len(areas), count, p=areas / areas.sum())
    return np.einsum("pk,pki->pi", random.dirichlet((1, 1, 1), count), mesh.triangles[faces])
