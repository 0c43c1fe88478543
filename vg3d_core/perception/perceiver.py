"""From a cloud to a scene: level, segment, fit boxes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.perception.boxes import fit_box
from vg3d_core.perception.level import level
from vg3d_core.perception.points import usable_points
from vg3d_core.perception.segments import Segment
from vg3d_core.perception.surface import Surface, sample_surface
from vg3d_core.scene import Cloud, Scene, SceneObject


def find_objects(cloud: Cloud, up: ArrayLike | None, segment: Callable[[Surface], list[Segment]]) -> Scene:
    """The scene of a cloud. `up` (3,) is in the cloud's frame, and is estimated if it is None."""
    valid, origin = usable_points(cloud)
    xyz = cloud.xyz[valid] - origin
    rgb = None if cloud.rgb is None else cloud.rgb[valid]

    axes, is_view = level(xyz, origin, cloud.optical, up)
    xyz = xyz @ axes.T
    surface = sample_surface(xyz, rgb)
    segments = segment(surface)

    objects = [
        SceneObject(
            id=number,
            label=next(iter(part.names)),
            box=fit_box(xyz[part.points], axes, origin),
            indices=valid[part.points],
            color=None if rgb is None else rgb[part.points].mean(0).round().astype(np.uint8),
            score=part.score,
            names=part.names,
        )
        for number, part in enumerate(segments)
    ]
    return Scene(objects, axes, viewpoint=np.zeros(3) if is_view else None, cloud=cloud)
