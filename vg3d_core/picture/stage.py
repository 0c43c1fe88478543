"""One scene, prepared once, in which any number of answers can be drawn."""

import itertools
from collections.abc import Sequence

import numpy as np
from PIL import Image

from vg3d_core.picture import splat, viewpoint
from vg3d_core.picture.camera import Camera
from vg3d_core.picture.marks import CARD, MUTED_TEXT, Mark
from vg3d_core.picture.overlay import OVERSAMPLING, Overlay
from vg3d_core.picture.surfels import NEIGHBOURS, Surfels, fit_surfels
from vg3d_core.scene import Scene, SceneObject

MAX_DRAWN_POINTS = 320_000
MAX_DISTANCE_METRES = 1e4
LOW_FURNITURE_METRES = 1.3
SHELL_LABELS = ("wall", "floor", "ceiling")


class Stage:
    """The scene in its level frame, moved to the origin so that survey coordinates survive float32."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.surfels: Surfels | None = None
        self.sensor: np.ndarray | None = None
        self.origin = np.zeros(3)
        self.furniture = np.zeros(0, bool)
        if scene.cloud is None:
            return
        drawn = np.flatnonzero(np.isfinite(scene.cloud.xyz).all(axis=1))
        if len(drawn) > MAX_DRAWN_POINTS:
            drawn = np.sort(np.random.default_rng(0).choice(drawn, MAX_DRAWN_POINTS, replace=False))
        if len(drawn) <= NEIGHBOURS:
            return
        self.origin = np.median(scene.cloud.xyz[drawn], axis=0).astype(float)
        drawn = drawn[np.abs(scene.cloud.xyz[drawn] - self.origin).max(axis=1) < MAX_DISTANCE_METRES]
        # Some drivers put every missing reading at one spot, and meshes repeat their vertices.
        drawn = drawn[np.unique(scene.cloud.xyz[drawn] @ np.sqrt([2.0, 3.0, 5.0]), return_index=True)[1]]
        drawn.sort()
        if len(drawn) <= NEIGHBOURS:
            return
        if scene.viewpoint is not None:
            self.sensor = self._level(scene.viewpoint)
        rgb = None if scene.cloud.rgb is None else scene.cloud.rgb[drawn]
        self.surfels = fit_surfels(self._level(scene.cloud.xyz[drawn]), rgb, self.sensor)
        self.furniture = np.isin(drawn, self._low_furniture_indices(np.percentile(self.surfels.xyz[:, 2], 0.5)))

    def draw(self, marks: Sequence[Mark], size: tuple[int, int]) -> Image.Image:
        """The scene with the marked objects boxed and captioned, OVERSAMPLING times `size` (width, height)."""
        boxes = self._corners([mark.obj for mark in marks])
        if self.surfels is None:
            image, overlay = self._draw_boxes_alone(boxes, size)
        else:
            image, overlay = self._draw_cloud(self.surfels, boxes, size)
        for mark, corners in reversed(list(zip(marks, boxes, strict=True))):
            if self.surfels is None:
                overlay.solid(corners, mark.color, 45)
            overlay.wireframe(corners, mark.color, 3.0 if mark.role == "target" else 2.0)
        for mark, corners in zip(marks, boxes, strict=True):
            overlay.caption(mark.caption, corners, mark.color, 21 if mark.role == "target" else 17, avoid=boxes)
        return image

    def _draw_cloud(self, surfels: Surfels, boxes: np.ndarray, size: tuple[int, int]) -> tuple[Image.Image, Overlay]:
        camera = None if self.sensor is None else viewpoint.sensor_view(surfels.xyz, boxes, self.sensor, size)
        if camera is None:
            camera, surfels = viewpoint.overhead_view(surfels, boxes, self.furniture, size)
        colors, depths = splat.render(surfels, camera)
        pixels = np.where(np.isfinite(depths)[..., None], colors * 255, CARD).round().astype(np.uint8)
        image = Image.fromarray(pixels).resize(_enlarged(camera), Image.Resampling.BILINEAR)
        return image, Overlay(image, camera, depths)

    def _draw_boxes_alone(self, marked: np.ndarray, size: tuple[int, int]) -> tuple[Image.Image, Overlay]:
        objects = [obj for obj in self.scene.objects if not obj.is_alternative]
        boxes = self._corners(objects)
        framed = np.vstack([*boxes, *marked]) if len(boxes) + len(marked) else np.eye(3)
        camera = viewpoint.orbit_camera(framed, viewpoint.AZIMUTHS[0], size)
        image = Image.new("RGB", _enlarged(camera), CARD)
        overlay = Overlay(image, camera, np.full(size[::-1], np.inf))
        for i in np.argsort(-camera.project(boxes.mean(axis=1))[1]):
            obj = objects[i]
            if obj.label not in SHELL_LABELS:
                overlay.solid(boxes[i], MUTED_TEXT if obj.color is None else tuple(obj.color.tolist()), 50)
            overlay.outline(boxes[i], MUTED_TEXT)
        return image, overlay

    def _low_furniture_indices(self, floor_height: float) -> np.ndarray:
        """The points of objects that hide little, and so stay whole when the wall behind them is cut away."""
        objects = [obj for obj in self.scene.objects if obj.label not in SHELL_LABELS]
        is_low = self._corners(objects)[..., 2].max(axis=1) < floor_height + LOW_FURNITURE_METRES
        return np.concatenate([np.empty(0, int), *(obj.indices for obj in itertools.compress(objects, is_low))])

    def _level(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.scene.axes.T

    def _corners(self, objects: Sequence[SceneObject]) -> np.ndarray:
        return self._level(np.array([obj.box.corners() for obj in objects]).reshape(-1, 8, 3))


def _enlarged(camera: Camera) -> tuple[int, int]:
    return camera.size[0] * OVERSAMPLING, camera.size[1] * OVERSAMPLING
