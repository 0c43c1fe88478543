"""From a cloud to a scene: level, segment, fit boxes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.perception.boxes import fit_boxes
from vg3d_core.perception.level import level
from vg3d_core.perception.points import readings_of, usable_points
from vg3d_core.perception.segments import Segment
from vg3d_core.perception.surface import Surface, sample_surface
from vg3d_core.scene import CameraView, Cloud, Scene, SceneObject

_UNNAMED_SCORE = 0.5
_MOST_VIEWS = 8


def find_objects(cloud: Cloud, up: ArrayLike | None, segment: Callable[[Surface], list[Segment]]) -> Scene:
    """The scene of a cloud. `up` (3,) is in the cloud's frame; if it is None, the cloud's own or an estimate."""
    valid, xyz, origin = usable_points(cloud)
    frame = level(xyz, origin, cloud.optical, cloud.up if up is None else up, cloud.views)
    viewpoint = np.zeros(3) if cloud.viewpoint is None and frame.is_view else cloud.viewpoint
    rgb = None if cloud.rgb is None else cloud.rgb.take(valid, axis=0)
    to_level = np.block([[frame.own_axes, -frame.own_axes @ origin[:, None]], [0, 0, 0, 1]])
    views = [CameraView(to_level @ view.pose, view.K, view.image) for view in cloud.views[:_MOST_VIEWS]]
    eyes = [view.position for view in views] or ([] if viewpoint is None else [frame.own_axes @ (viewpoint - origin)])
    segments = segment(sample_surface(xyz @ frame.own_axes.T, rgb, viewpoints=eyes, views=views))
    return Scene(_describe(segments, cloud, valid, xyz, origin, frame.axes, viewpoint), frame.axes, viewpoint, cloud)


def describe_points(scene: Scene, groups: Sequence[np.ndarray]) -> list[SceneObject]:
    """An unnamed object for each group of indices (M,) of real readings in the scene's cloud."""
    if scene.cloud is None or not groups:
        return []
    valid, xyz, origin = readings_of(scene.cloud)
    segments = [Segment(np.searchsorted(valid, group), _UNNAMED_SCORE, {"object": 1.0}) for group in groups]
    return _describe(segments, scene.cloud, valid, xyz, origin, scene.axes, scene.viewpoint)


def _describe(
    segments: list[Segment],
    cloud: Cloud,
    valid: np.ndarray,
    xyz: np.ndarray,
    origin: np.ndarray,
    axes: np.ndarray,
    viewpoint: np.ndarray | None,
) -> list[SceneObject]:
    eye = None if viewpoint is None else axes @ (viewpoint - origin)
    boxes = fit_boxes(xyz @ axes.T, [part.points for part in segments], axes, origin, eye)
    return [
        SceneObject(
            id=number,
            label=next(iter(part.names)),
            box=box,
            indices=valid[part.points],
            color=None if cloud.rgb is None else _mean_color(cloud.rgb.take(valid[part.points], axis=0)),
            score=part.score,
            names=part.names,
            is_alternative=part.is_alternative,
        )
        for number, (part, box) in enumerate(zip(segments, boxes, strict=True))
    ]


def _mean_color(rgb: np.ndarray) -> np.ndarray:
    return (np.ones(len(rgb)) @ rgb / len(rgb)).round().astype(np.uint8)
