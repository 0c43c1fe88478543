"""The data that flows through the pipeline: a Cloud becomes a Scene of SceneObjects."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.checks import as_colors, as_numbers
from vg3d_core.errors import InputError

if TYPE_CHECKING:
    from vg3d_core.tracking.memory import Memory

MAX_POINTS = 50_000_000
MAX_OBJECTS = 5_000


class CameraView:
    """Where a sensor stood when it saw part of a cloud, and its picture if it took one.

    Attributes:
        pose: (4, 4) rigid transform from the sensor's frame into the cloud's. With a picture, that is the
            camera's optical frame.
        K: (3, 3) pinhole intrinsics of the picture, or None.
        image: (H, W, 3) uint8 red, green and blue, or None.
        stamp_ns: when it was taken, or 0.
        frame_id: the name of the sensor's frame, if it has one.
    """

    def __init__(
        self,
        pose: ArrayLike,
        K: ArrayLike | None = None,
        image: ArrayLike | None = None,
        stamp_ns: int = 0,
        frame_id: str = "",
    ) -> None:
        if image is not None and K is None:
            raise InputError("A view with an image needs its intrinsics K.")
        self.pose = as_numbers(pose, "pose", (4, 4)).astype(float)
        rotation = self.pose[:3, :3]
        is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-2) and np.linalg.det(rotation) > 0
        if not is_rotation or not np.allclose(self.pose[3], (0, 0, 0, 1)):
            raise InputError("pose must be a rigid transform: a rotation, a translation and the last row 0, 0, 0, 1.")
        self.K = None if K is None else _as_intrinsics(K)
        self.image = None if image is None else as_colors(image, "image", (*np.shape(image)[:2], 3))
        self.stamp_ns, self.frame_id = stamp_ns, frame_id

    @property
    def position(self) -> np.ndarray:
        """(3,) the sensor's origin in the cloud's frame, in metres."""
        return self.pose[:3, 3]


def _as_intrinsics(K: ArrayLike) -> np.ndarray:
    intrinsics = as_numbers(K, "K", (3, 3))
    fx, fy = intrinsics[0, 0], intrinsics[1, 1]
    if fx <= 0 or fy <= 0:
        raise InputError(f"K has focal lengths {fx:g} and {fy:g}; both must be positive.")
    return intrinsics


def as_up(up: ArrayLike, name: str = "up") -> np.ndarray:
    """(3,) the unit vector along `up`."""
    direction = as_numbers(up, name, (3,)).astype(float)
    if not direction.any():
        raise InputError(f"{name} must be a direction, not (0, 0, 0).")
    direction /= np.abs(direction).max()
    return direction / np.linalg.norm(direction)


class Cloud:
    """Points with optional colours. Non-finite points stay in place, so indices match the source.

    Attributes:
        xyz: (N, 3) metres, normally z up.
        rgb: (N, 3) uint8, or None. Floats from 0 to 1 are accepted too.
        optical: True if the points are known to be in a camera's optical frame (x right, y down, z forward).
        views: the views that the points were seen from, newest first; empty if they are not known.
        up: (3,) which way is up, if the cloud's source says so.
    """

    def __init__(
        self,
        xyz: ArrayLike,
        rgb: ArrayLike | None = None,
        *,
        optical: bool = False,
        views: Sequence[CameraView] = (),
        up: ArrayLike | None = None,
    ) -> None:
        self.xyz = as_numbers(xyz, "xyz", (-1, 3), finite=False)
        if len(self.xyz) > MAX_POINTS:
            raise InputError(f"The cloud has {len(self.xyz):,} points; the limit is {MAX_POINTS:,}.")
        self.rgb = None if rgb is None else as_colors(rgb, "rgb", (len(self.xyz), 3))
        self.optical = optical
        self.views = tuple(views)
        self.up = None if up is None else as_up(up)

    def __len__(self) -> int:
        return len(self.xyz)

    @property
    def viewpoint(self) -> np.ndarray | None:
        """(3,) where the sensor last stood, if the cloud says so."""
        return self.views[0].position if self.views else np.zeros(3) if self.optical else None

    @classmethod
    def from_rgbd(cls, depth: ArrayLike, rgb: ArrayLike | None, K: ArrayLike) -> Cloud:
        """Back-project a depth image. Point `row * width + column` is that pixel's, NaN without a reading.

        Args:
            depth: (H, W) along the optical axis: integer millimetres or float metres.
            rgb: (H, W, 3) registered to the depth image, or None.
            K: (3, 3) pinhole intrinsics.
        """
        z = as_numbers(depth, "depth", (-1, -1), finite=False)
        if np.issubdtype(np.asarray(depth).dtype, np.integer):
            z = z.astype(np.float32) / 1000
        (fx, _, cx), (_, fy, cy), _ = _as_intrinsics(K)
        z = np.where(np.isfinite(z) & (z > 0), z, np.nan)
        xyz = np.empty((*z.shape, 3), np.float32)
        xyz[..., 0] = z * ((np.arange(z.shape[1]) - cx) / fx).astype(z.dtype)
        xyz[..., 1] = z * ((np.arange(z.shape[0]) - cy) / fy).astype(z.dtype)[:, None]
        xyz[..., 2] = z
        image = None if rgb is None else as_colors(rgb, "rgb", (*z.shape, 3))
        view = CameraView(np.eye(4), K, image)
        return cls(xyz.reshape(-1, 3), None if image is None else image.reshape(-1, 3), optical=True, views=[view])


@dataclass(frozen=True, eq=False)
class Box:
    """An upright box in the cloud's own frame.

    Attributes:
        center: (3,) metres.
        size: (3,) full lengths along the box's own x, y and z, in metres. Its z points up.
        orientation: (4,) quaternion xyzw that turns the box's axes into the cloud's frame.
    """

    center: np.ndarray
    size: np.ndarray
    orientation: np.ndarray = field(default_factory=lambda: np.array([0.0, 0.0, 0.0, 1.0]))

    def corners(self) -> np.ndarray:
        """(8, 3) corners. Bits 2, 1 and 0 of a corner's index give its side along x, y and z."""
        from scipy.spatial.transform import Rotation

        sides = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
        return self.center + (sides * self.size) @ Rotation.from_quat(self.orientation).as_matrix().T


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One thing in a scene.

    Attributes:
        id: unique in its scene. Tracking keeps it from one scene to the next, and never gives it to another.
        label: its most likely name.
        indices: (M,) its points in the input cloud; empty for an object given as a box.
        color: (3,) mean colour as uint8, or None.
        score: from 0 to 1, the confidence that this is one whole object.
        names: its likeliest names with their probabilities, best first.
        appearance: (E,) a unit embedding of how it looks, or None.
        taught_name: what a user has said that it is called, or None.
        is_alternative: True for a less likely outline of points that other objects hold too.
    """

    id: int
    label: str
    box: Box
    indices: np.ndarray = field(repr=False)
    color: np.ndarray | None
    score: float
    names: dict[str, float]
    appearance: np.ndarray | None = field(default=None, repr=False)
    taught_name: str | None = None
    is_alternative: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, ready for JSON."""
        return {
            "id": self.id,
            "label": self.label,
            "center": self.box.center.tolist(),
            "size": self.box.size.tolist(),
            "orientation": self.box.orientation.tolist(),
            "score": self.score,
        }


@dataclass(frozen=True)
class Changes:
    """How a scene differs from the one that it was tracked from, by object id. False if it does not.

    Attributes:
        added: new, or back in sight.
        moved: shifted or turned.
        removed: their places were seen empty, or hold something else.
        hidden: out of sight. Such an object gets its id back when it shows again.
        segmented: whether the segmenter had to run.
    """

    added: tuple[int, ...] = ()
    moved: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()
    hidden: tuple[int, ...] = ()
    segmented: bool = False

    def __bool__(self) -> bool:
        return bool(self.added or self.moved or self.removed or self.hidden)


@dataclass(frozen=True, eq=False)
class Scene:
    """The objects of one cloud: all that answering a sentence needs. Treat it as immutable.

    Attributes:
        axes: (3, 3) whose rows are the level frame's x, y (along the walls) and z (up) in the cloud's frame,
            so `xyz @ axes.T` is level.
        viewpoint: (3,) where the sensor stood, if known: the default for judging "left" and "behind".
        cloud: the cloud that the objects' indices refer to, if there is one.
        changes: what is different from the previous scene.
        memory: what tracking keeps for the next cloud.
    """

    objects: Sequence[SceneObject]
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))
    viewpoint: np.ndarray | None = None
    cloud: Cloud | None = None
    changes: Changes = Changes()
    memory: Memory | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if len(self.objects) > MAX_OBJECTS:
            raise InputError(f"The scene has {len(self.objects):,} objects; the limit is {MAX_OBJECTS:,}.")

    @classmethod
    def from_boxes(
        cls,
        labels: Sequence[str],
        centers: ArrayLike,
        sizes: ArrayLike,
        colors: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        orientations: ArrayLike | None = None,
    ) -> Scene:
        """A scene from another detector's boxes, z up. An object's id is its place in the list.

        Args:
            labels: N names, in any English words.
            centers, sizes: (N, 3) metres.
            colors: (N, 3) from 0 to 255.
            scores: (N,) confidences from 0 to 1; 1 if left out.
            orientations: (N, 4) quaternions xyzw; along the axes if left out. A box that leans or lies on its side
                becomes the upright box around it.
        """
        if isinstance(labels, str) or not all(isinstance(label, str) and label.strip() for label in labels):
            raise InputError("labels must be a list with one non-empty name for each box.")
        count = len(labels)
        box_centers = as_numbers(centers, "centers", (count, 3)).astype(float)
        box_sizes = as_numbers(sizes, "sizes", (count, 3)).astype(float)
        rgb = None if colors is None else as_colors(colors, "colors", (count, 3))
        confidences = np.ones(count) if scores is None else as_numbers(scores, "scores", (count,))
        if (box_sizes < 0).any():
            raise InputError("sizes must not be negative.")
        if ((confidences < 0) | (confidences > 1)).any():
            raise InputError("scores must lie between 0 and 1.")
        boxes = [Box(center, size) for center, size in zip(box_centers, box_sizes, strict=True)]
        axes = np.eye(3)
        if orientations is not None:
            from vg3d_core.upright import stand_upright

            boxes, axes = stand_upright(boxes, as_numbers(orientations, "orientations", (count, 4)).astype(float))
        return cls(
            [
                SceneObject(
                    id=i,
                    label=str(label),
                    box=boxes[i],
                    indices=np.empty(0, np.int64),
                    color=None if rgb is None else rgb[i],
                    score=float(confidences[i]),
                    names={str(label): 1.0},
                )
                for i, label in enumerate(labels)
            ],
            axes,
        )
