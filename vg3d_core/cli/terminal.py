"""Printing. Results go to stdout, progress and errors to stderr, and users' text is never interpreted."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from vg3d_core.scene import SceneObject


def plain(text: object, style: str = "") -> Text:
    """Text that shows as typed: no markup, and control characters spelled out as escapes."""
    return Text("".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text)), style)


def say(*parts: Text | str) -> None:
    """Print one line, unwrapped, so that paths can be copied from it."""
    Console(soft_wrap=True).print(Text.assemble(*(plain(part) if isinstance(part, str) else part for part in parts)))


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def print_note(message: str) -> None:
    Console(stderr=True, soft_wrap=True).print(plain(message))


def print_error(message: str) -> None:
    lines = Text("\n").join(plain(line) for line in message.split("\n"))
    Console(stderr=True, soft_wrap=True).print(Text.assemble(("Error: ", "bold red"), lines))


def working(message: str) -> AbstractContextManager[object]:
    """A spinner, where stderr is a terminal."""
    return Console(stderr=True).status(plain(message)) if sys.stderr.isatty() else nullcontext()


def print_objects(objects: Sequence[SceneObject], **extra_columns: Sequence[str]) -> None:
    """A table of objects with their boxes, then a column for each keyword."""
    columns = {
        "id": [str(obj.id) for obj in objects],
        "label": [obj.label for obj in objects],
        "center (m)": [" ".join(f"{value:5.2f}" for value in obj.box.center) for obj in objects],
        "size (m)": [" ".join(f"{value:4.2f}" for value in obj.box.size) for obj in objects],
        **extra_columns,
    }
    print_table(columns)


def print_table(columns: Mapping[str, Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in columns:
        table.add_column(
            heading, justify="left" if heading in ("label", "operation", "role", "subset") else "right", overflow="fold"
        )
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(plain, row))
    Console().print(table)
