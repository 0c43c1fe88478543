"""The names that objects can be given: the shipped everyday ones, and a user's own."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vg3d_core.errors import InputError
from vg3d_core.io.reading import reading
from vg3d_core.language.sentence import plain_words

MAX_OWN_NAMES = 1_000
MAX_NAME_WORDS = 12

Words = str | os.PathLike[str] | Iterable[str]

_MAX_FILE_BYTES = 1_000_000
_EVERYDAY = Path(__file__).with_name("everyday.txt")


@dataclass(frozen=True)
class Entry:
    """One kind of thing.

    Attributes:
        label: its name as it was written.
        names: the plain words of that name and of its other names.
        kinds: the wider kinds that it belongs to: a banana is "fruit" and "food".
        length: of its longest side, usually, in metres; or None.
    """

    label: str
    names: tuple[str, ...]
    kinds: tuple[str, ...] = ()
    length: float | None = None


@cache
def everyday_entries() -> list[Entry]:
    return _parse(_EVERYDAY.read_text("utf-8").splitlines(), r"\s+(\d+)$")


def own_entries(words: Words | None) -> list[Entry]:
    """The entries of a user's vocabulary: the path of a text file, or its lines."""
    if words is None:
        return []
    if isinstance(words, str | os.PathLike):
        with reading(Path(words).expanduser()) as file:
            return own_entries(_decode(file.read(_MAX_FILE_BYTES + 1)).splitlines())
    lines = list(words) if isinstance(words, Iterable) else [words]
    if not all(isinstance(line, str) for line in lines):
        raise InputError("A vocabulary is a list of names, or the path of a text file with one name on each line.")
    entries = list({entry.names[0]: entry for entry in _parse(lines, r"(?i)\(\s*(\d+(?:\.\d+)?)\s*cm\s*\)$")}.values())
    if (count := sum(len(entry.names) for entry in entries)) > MAX_OWN_NAMES:
        raise InputError(f"The vocabulary has {count:,} names; the limit is {MAX_OWN_NAMES:,}.")
    return entries


def plain_name(name: str) -> str:
    """The plain words of a name, without an article."""
    words = re.sub(r"^(?:the|an?) ", "", plain_words(name))
    if not words or len(words.split()) > MAX_NAME_WORDS:
        raise InputError(f"A name needs from 1 to {MAX_NAME_WORDS} words, and {name[:80]!r} has {len(words.split())}.")
    return words


def _decode(data: bytes) -> str:
    if len(data) > _MAX_FILE_BYTES:
        raise InputError(f"It is too large for a vocabulary: the limit is {MAX_OWN_NAMES:,} names.")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("It is not UTF-8 text. Save the vocabulary as UTF-8.") from error
    if "\0" in text:
        raise InputError("It is not text. A vocabulary has one name on each line.")
    return text


def _parse(lines: Iterable[str], length_pattern: str) -> list[Entry]:
    entries = []
    kinds: tuple[str, ...] = ()
    for line in map(str.strip, lines):
        if line.startswith("[") and line.endswith("]"):
            kinds = tuple(plain_name(kind) for kind in line[1:-1].split(",") if kind.strip())
        elif not line.startswith("#"):
            for item in filter(None, map(str.strip, re.split(r"[,;](?!\d)", line))):
                length = re.search(length_pattern, item)
                written = re.split(r"/(?!\d)", item[: length.start() if length else None])
                metres = float(length[1]) / 100 if length else None
                entries.append(
                    Entry(" ".join(written[0].split()), tuple(map(plain_name, written)), kinds, metres or None)
                )
    return entries
