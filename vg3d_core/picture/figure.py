"""The finished picture: a card for each answer, with the sentence above it, and one legend."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from vg3d_core.answer import Answer
from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing
from vg3d_core.picture import PICTURE_SUFFIXES
from vg3d_core.picture.marks import BACKGROUND, CARD, MUTED_TEXT, ROLE_COLORS, TEXT, marks_of
from vg3d_core.picture.overlay import OVERSAMPLING, drawable, font
from vg3d_core.picture.stage import Stage
from vg3d_core.scene import Scene

# Sizes in pixels.
SINGLE_VIEW = (1200, 820)
GRID_VIEW = (840, 600)
GAP = 16
PADDING = 24
TITLE_FONT, TITLE_LINE, MAX_TITLE_LINES = 28, 36, 3
NOTE_FONT, NOTE_LINE, MAX_NOTE_LINES = 18, 26, 2
LEGEND_HEIGHT = 40


def draw_answer(scene: Scene, answer: Answer, path: str | os.PathLike[str], sentence: str = "") -> None:
    """Draw the scene with the answer's objects boxed, under the sentence, as a PNG, JPEG or WebP file."""
    draw_answers(scene, [(sentence, answer)], path)


def draw_answers(scene: Scene, answers: Sequence[tuple[str, Answer]], path: str | os.PathLike[str]) -> None:
    """Draw (sentence, answer) pairs about one scene side by side in one file."""
    if Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(PICTURE_SUFFIXES)}.")
    if not answers:
        raise InputError("There is no answer to draw.")
    view_size = SINGLE_VIEW if len(answers) == 1 else GRID_VIEW
    columns = len(answers) if len(answers) <= 3 else math.ceil(math.sqrt(len(answers)))
    rows = math.ceil(len(answers) / columns)
    titles = [_wrap(sentence, TITLE_FONT, view_size[0] - 2 * PADDING, MAX_TITLE_LINES) for sentence, _ in answers]
    notes = [_wrap(answer.message, NOTE_FONT, view_size[0] - 2 * PADDING, MAX_NOTE_LINES) for _, answer in answers]
    heading_height = PADDING + max(map(len, titles)) * TITLE_LINE + max(map(len, notes)) * NOTE_LINE
    step_x, step_y = view_size[0] + GAP, heading_height + view_size[1] + GAP

    figure = Image.new("RGB", _scaled(GAP + columns * step_x, GAP + rows * step_y + LEGEND_HEIGHT), BACKGROUND)
    stage = Stage(scene)
    for i, (_, answer) in enumerate(answers):
        card = _card(titles[i], notes[i], stage.draw(marks_of(answer), view_size), heading_height)
        rounded = Image.new("L", card.size)
        ImageDraw.Draw(rounded).rounded_rectangle([0, 0, card.width - 1, card.height - 1], 14 * OVERSAMPLING, fill=255)
        figure.paste(card, _scaled(GAP + i % columns * step_x, GAP + i // columns * step_y), rounded)
    roles = {mark.role for _, answer in answers for mark in marks_of(answer)}
    _draw_legend(figure, roles, top=GAP + rows * step_y)
    with replacing(path) as temporary:
        figure.reduce(OVERSAMPLING).save(temporary, quality=92)


def _card(title: list[str], note: list[str], view: Image.Image, heading_height: int) -> Image.Image:
    card = Image.new("RGB", (view.width, view.height + heading_height * OVERSAMPLING), CARD)
    card.paste(view, _scaled(0, heading_height))
    draw = ImageDraw.Draw(card)
    top = PADDING - 4
    for line in title:
        draw.text(_scaled(PADDING, top), line, TEXT, font(TITLE_FONT * OVERSAMPLING))
        top += TITLE_LINE
    for line in note:
        draw.text(_scaled(PADDING, top + 4), line, MUTED_TEXT, font(NOTE_FONT * OVERSAMPLING))
        top += NOTE_LINE
    return card


def _draw_legend(figure: Image.Image, roles: set[str], top: int) -> None:
    draw = ImageDraw.Draw(figure)
    left, middle = GAP + PADDING, top + (LEGEND_HEIGHT - GAP) // 2
    for role, color in ROLE_COLORS.items():
        if role in roles:
            swatch = [_scaled(left, middle - 9), _scaled(left + 18, middle + 9)]
            draw.rounded_rectangle(swatch, 4 * OVERSAMPLING, outline=color, width=3 * OVERSAMPLING)
            draw.text(_scaled(left + 28, middle), role, TEXT, font(NOTE_FONT * OVERSAMPLING), anchor="lm")
            left += 60 + round(font(NOTE_FONT).getlength(role))


def _wrap(text: str, font_pixels: int, width: int, max_lines: int) -> list[str]:
    """Lines that fit `width` pixels; the last ends in dots if the text goes on."""
    face = font(font_pixels * OVERSAMPLING)
    room = width * OVERSAMPLING - face.getlength("...")
    rest = drawable(text)
    lines: list[str] = []
    while rest and len(lines) < max_lines:
        end = 1
        while end < min(len(rest), width) and face.getlength(rest[: end + 1]) <= room:
            end += 1
        if end < len(rest) and " " in rest[: end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    if rest:
        lines[-1] += "..."
    return lines


def _scaled(x: int, y: int) -> tuple[int, int]:
    return x * OVERSAMPLING, y * OVERSAMPLING
