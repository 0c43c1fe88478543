"""How well a mean colour goes by a name. Distances are in CIELAB units, and lightness counts for less."""

import colorsys
import functools
import math

from vg3d_core.scene import SceneObject

FITS, DULL, CONTRADICTS = 10.0, 16.0, 20.0
NEUTRAL = frozenset({"black", "white", "gray", "grey", "silver"})

_LIGHTNESS_WEIGHT = 0.35  # shadows darken a scan's colours
# The ranges of lightness, chroma and hue that each name covers. The hue is HSV's: CIELAB's puts blue beside purple.
REGIONS = {
    "black": ((0, 22), (0, 10), (0, 360)),
    "white": ((78, 100), (0, 14), (0, 360)),
    "gray": ((28, 74), (0, 10), (0, 360)),
    "red": ((15, 62), (22, 130), (345, 372)),
    "orange": ((48, 78), (45, 130), (20, 40)),
    "yellow": ((62, 100), (35, 130), (47, 66)),
    "green": ((15, 95), (14, 130), (75, 165)),
    "blue": ((10, 88), (14, 140), (188, 250)),
    "purple": ((12, 70), (18, 130), (265, 305)),
    "pink": ((55, 90), (16, 90), (312, 360)),
    "brown": ((15, 52), (12, 50), (16, 42)),
    "beige": ((58, 92), (12, 32), (25, 58)),
}
# fmt: off
COLOR_NAMES = {name: name for name in REGIONS} | {
    "grey": "gray", "silver": "gray", "tan": "beige", "cream": "beige", "maroon": "red", "navy": "blue",
    "violet": "purple", "gold": "yellow", "golden": "yellow",
}
# fmt: on


def misfit(obj: SceneObject, name: str) -> float:
    """How far the object's colour lies outside what one of COLOR_NAMES covers; 0 if it has no colour."""
    return 0.0 if obj.color is None else _misfits(*obj.color.tolist())[COLOR_NAMES[name]]


def color_name(obj: SceneObject) -> str | None:
    if obj.color is None:
        return None
    misfits = _misfits(*obj.color.tolist())
    return min(misfits, key=misfits.__getitem__)


def lightness(obj: SceneObject) -> float:
    """From 0 to 100; 50 if it has no colour."""
    return 50.0 if obj.color is None else _lab(*obj.color.tolist())[0]


@functools.lru_cache(4096)
def _misfits(red: int, green: int, blue: int) -> dict[str, float]:
    light, a, b = _lab(red, green, blue)
    hue = 360 * colorsys.rgb_to_hsv(red, green, blue)[0]
    misfits = {}
    for name, (lights, chromas, (first, last)) in REGIONS.items():
        turn = math.radians(max(abs((hue - (first + last) / 2 + 180) % 360 - 180) - (last - first) / 2, 0))
        along, across = math.hypot(a, b) * math.cos(turn), math.hypot(a, b) * math.sin(turn)
        misfits[name] = math.hypot(_LIGHTNESS_WEIGHT * _outside(light, *lights), _outside(along, *chromas), across)
    return misfits


def _outside(value: float, low: float, high: float) -> float:
    return max(low - value, value - high, 0)


def _lab(*rgb: int) -> tuple[float, float, float]:
    r, g, b = (((value / 255 + 0.055) / 1.055) ** 2.4 if value > 10 else value / 3294.6 for value in rgb)
    xyz = (
        0.4339 * r + 0.3762 * g + 0.1899 * b,
        0.2126 * r + 0.7152 * g + 0.0722 * b,
        0.0178 * r + 0.1095 * g + 0.8727 * b,
    )
    x, y, z = (value ** (1 / 3) if value > 0.008856 else 7.787 * value + 16 / 116 for value in xyz)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)
