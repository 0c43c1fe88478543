"""Boxes and captions on top of the rendered cloud. Drawn enlarged, since Pillow does not smooth its lines."""

import itertools
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vg3d_core.picture.camera import NEAR_METRES, Camera
from vg3d_core.picture.marks import BACKGROUND, Color

OVERSAMPLING = 2
EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]
PIECES_PER_EDGE = 32


@cache
def font(pixels: int) -> Any:
    """The font inside Pillow, so that a picture looks the same on every machine."""
    return ImageFont.load_default(pixels)


def drawable(text: str) -> str:
    """One line without accents, which the font lacks."""
    return " ".join("".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).split())


class Overlay:
    """Draws in the level frame, on an image OVERSAMPLING times the camera's size. Sizes are in the camera's pixels."""

    def __init__(self, image: Image.Image, camera: Camera, depths: np.ndarray) -> None:
        self.draw = ImageDraw.Draw(image, "RGBA")
        self.size = np.array(image.size)
        self.camera = camera
        self.depths = depths
        self.captions: list[np.ndarray] = []

    def solid(self, corners: np.ndarray, color: Color, opacity: int) -> None:
        """A translucent box from its (8, 3) corners."""
        pixels, depths = self._project(corners)
        if depths.min() > NEAR_METRES:
            for face in FACES:
                self.draw.polygon(pixels[list(face)].ravel().tolist(), fill=(*color, opacity))

    def outline(self, corners: np.ndarray, color: Color) -> None:
        """Thin, faint edges of a box from its (8, 3) corners, all in front of the camera."""
        pixels, _ = self._project(corners)
        for edge in EDGES:
            self._line(pixels[list(edge)], (*color, 90), 1)

    def wireframe(self, corners: np.ndarray, color: Color, width: float) -> None:
        """The edges of a box from its (8, 3) corners: bold where they are in view, faint behind the cloud."""
        in_view: list[np.ndarray] = []
        hidden: list[np.ndarray] = []
        for start, end in EDGES:
            pixels, depths = self._project(np.linspace(corners[start], corners[end], PIECES_PER_EDGE + 1))
            column, row = (pixels.clip(0, self.size - 1) / OVERSAMPLING).astype(int).T
            is_seen = depths < self.depths[row, column] * 1.012
            pieces = np.flatnonzero((depths[:-1] > NEAR_METRES) & (depths[1:] > NEAR_METRES))
            for seen, run in itertools.groupby(pieces, key=is_seen.__getitem__):
                first, *rest = run
                (in_view if seen else hidden).append(pixels[[first, first + len(rest) + 1]])
        for line in hidden:
            self._line(line, (*color, 150), 0.55 * width)
        for line in in_view:
            self._line(line, (*BACKGROUND, 110), width + 2)
        for line in in_view:
            self._line(line, (*color, 255), width)
            radius = width * OVERSAMPLING / 2 - 0.5
            for end in line:
                self.draw.ellipse([*(end - radius), *(end + radius)], fill=color)

    def caption(self, text: str, corners: np.ndarray, color: Color, pixels: int, avoid: np.ndarray) -> None:
        """A tag beside the box with (8, 3) `corners`, clear of earlier tags and of the (B, 8, 3) boxes to `avoid`."""
        outline, depths = self._project(corners)
        if depths.min() <= NEAR_METRES:
            return
        text, face = drawable(text), font(pixels * OVERSAMPLING)
        half = np.array([face.getlength(text) / 2 + 0.5 * face.size, 0.75 * face.size])
        obstacles = [(tag, 20.0) for tag in self.captions]
        obstacles += [(self._bounds(box), 3.0 if rank == 0 else 0.3) for rank, box in enumerate(avoid)]

        options = []
        for reach, turn in itertools.product((0.7, 2.2, 4.0), range(8)):
            direction = np.array([np.sin(turn * np.pi / 4), -np.cos(turn * np.pi / 4)])
            corner = outline[np.argmax(outline @ direction)]
            center = corner + direction * reach * face.size + np.round(direction) * half
            center = np.minimum(np.maximum(center, half + 8), self.size - half - 8)
            tag = np.array([center - half, center + half])
            cost = sum(weight * _overlap(tag, other) for other, weight in obstacles) / (4 * half.prod())
            options.append((cost + 0.06 * reach + 0.05 * (1 + direction[1]), tag, corner))
        _, tag, corner = min(options, key=lambda option: option[0])

        self.captions.append(tag + np.array([[-4], [4]]))
        self._line(np.array([corner, corner.clip(tag[0] + 6, tag[1] - 6)]), (*color, 255), 1.5)
        self.draw.rounded_rectangle(tag.ravel().round().tolist(), round(0.4 * face.size), fill=color)
        self.draw.text(tag.mean(axis=0).tolist(), text, BACKGROUND, face, anchor="mm")
        self.draw.text((tag.mean(axis=0) + np.array([1, 0])).tolist(), text, BACKGROUND, face, anchor="mm")

    def _project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pixels, depths = self.camera.project(points)
        return (pixels * OVERSAMPLING).clip(-4 * self.size, 5 * self.size), depths

    def _bounds(self, corners: np.ndarray) -> np.ndarray:
        pixels, _ = self._project(corners)
        return np.array([pixels.min(axis=0), pixels.max(axis=0)])

    def _line(self, ends: np.ndarray, color: tuple[int, int, int, int], width: float) -> None:
        self.draw.line(ends.ravel().tolist(), color, max(round(width * OVERSAMPLING), 1))


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    """The area shared by two rectangles, each (2, 2): its low and its high corner."""
    return float(np.maximum(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]), 0).prod())
