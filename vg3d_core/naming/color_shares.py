"""How much of each object has each colour. SigLIP 2 heeds colour words little, and a package's mean colour is grey."""

import numpy as np

from vg3d_core.dialog.colors import COLOR_NAMES, REGIONS
from vg3d_core.scene import Scene, SceneObject

_POINTS = 200
_HUE_SLACK = 14.0
_NAMES = list(REGIONS)
_FIRST_HUES, _LAST_HUES = np.array([hues for _, _, hues in REGIONS.values()]).T


def color_shares(scene: Scene, objects: list[SceneObject]) -> dict[str, np.ndarray]:
    """For each colour word, the share (N,) of each object's points that it fits. Empty if they have no colours."""
    if scene.cloud is None or scene.cloud.rgb is None or not all(len(obj.indices) for obj in objects):
        return {}
    samples = np.array([obj.indices[np.arange(_POINTS) * len(obj.indices) // _POINTS] for obj in objects])
    around = scene.cloud.rgb[:: len(scene.cloud) // 2_000 + 1]
    rgb = scene.cloud.rgb[samples].astype(float)
    red, green, blue = np.moveaxis(rgb, -1, 0)
    hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue))
    is_vivid = ((np.ptp(rgb, axis=-1) / (rgb.max(-1) + 25) - 0.1) / 0.15).clip(0, 1)
    light = rgb.max(-1) / max(np.percentile(around.max(1), 90), 150)

    off = np.abs((hue[..., None] - (_FIRST_HUES + _LAST_HUES) / 2 + 180) % 360 - 180) - (_LAST_HUES - _FIRST_HUES) / 2
    fits = dict(zip(_NAMES, np.moveaxis((1 - off / _HUE_SLACK).clip(0, 1), -1, 0) * is_vivid, strict=True))
    fits["black"] = ((0.55 - light) / 0.25).clip(0, 1) * (1 - is_vivid / 2)
    fits["white"] = ((light - 0.5) / 0.25).clip(0, 1) * (1 - is_vivid)
    fits["gray"] = (1 - is_vivid) * (light / 0.3).clip(0, 1)
    fits["beige"] = np.maximum(fits["beige"], fits["white"] / 2)
    shares = {name: values.mean(1) for name, values in fits.items()}
    return {word: shares[name] for word, name in COLOR_NAMES.items()}
