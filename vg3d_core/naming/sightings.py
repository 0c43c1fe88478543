"""Choose the objects that are worth a look, and the best picture of each."""

from typing import NamedTuple

import numpy as np

from vg3d_core.naming.photos import has_colors, photos_of
from vg3d_core.naming.portraits import cut_out, draw
from vg3d_core.perception.classes import STRUCTURE, SUPPORTS, class_of
from vg3d_core.scene import Scene, SceneObject

_HANDY_M = 0.5
_LEAST_POINTS = 30
_LEAST_PIXELS = 120
_LEAST_CLARITY = 0.15
_LEAST_DRAWN_POINTS, _LEAST_DRAWN_PER_M2 = 250, 40_000
_HALF_TRUSTED_PIXELS = 500
_DRAWING_TRUST = 0.8
_USUAL_COUNT, _MAX_COUNT = 16, 100
_SURE_SCORE = 0.3


class Sighting(NamedTuple):
    """The `picture` of the object at a `place` in the scene's list, and its `quality` from 0 to 1."""

    place: int
    picture: np.ndarray
    quality: float


def sight(scene: Scene) -> list[Sighting]:
    """Pictures of the objects that have no appearance yet. A sparse scan with no photo gives none: it would mislead."""
    cloud, objects = scene.cloud, scene.objects
    places = [place for place, obj in enumerate(objects) if _is_wanted(obj)]
    if cloud is None or not places:
        return []
    photos = photos_of(cloud, objects)
    areas = np.array([photo.areas() * photo.clarity * (photo.clarity >= _LEAST_CLARITY) for photo in photos])
    areas = areas.reshape(len(photos), len(objects))
    is_in_photo = areas.max(0, initial=0) >= _LEAST_PIXELS
    can_draw = has_colors(cloud)
    places = [place for place in places if is_in_photo[place] or (can_draw and _is_dense(objects[place]))]
    places.sort(key=lambda place: -objects[place].score / max(objects[place].box.size.max() / _HANDY_M, 1))
    usual = max(_USUAL_COUNT - sum(obj.appearance is not None for obj in objects), 0)
    places[usual:] = [
        place
        for place in places[usual:]
        if objects[place].score >= _SURE_SCORE and objects[place].box.size.max() < _HANDY_M
    ]

    def sighting(place: int) -> Sighting:
        if not is_in_photo[place]:
            return Sighting(place, draw(scene, objects[place]), _DRAWING_TRUST * _trust(len(objects[place].indices)))
        best = int(areas[:, place].argmax())
        return Sighting(place, cut_out(photos[best], place), _trust(areas[best, place]))

    return [sighting(place) for place in places[:_MAX_COUNT]]


def _is_wanted(obj: SceneObject) -> bool:
    """Walls and tables are known by their shape, and a picture of one shows mostly holes."""
    if obj.appearance is not None or obj.is_alternative or len(obj.indices) < _LEAST_POINTS:
        return False
    return obj.box.size.max() < _HANDY_M or class_of(obj.label) not in STRUCTURE + SUPPORTS


def _is_dense(obj: SceneObject) -> bool:
    """Whether it is a handy thing whose points lie about 5 mm apart, or less."""
    _, width, length = np.sort(obj.box.size)
    return length < _HANDY_M and len(obj.indices) >= max(_LEAST_DRAWN_POINTS, _LEAST_DRAWN_PER_M2 * width * length)


def _trust(pixels: float) -> float:
    return float(pixels / (pixels + _HALF_TRUSTED_PIXELS))
