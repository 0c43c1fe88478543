"""What all file readers share: every failure becomes an InputError that names the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vg3d_core.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file that must hold something, and put its name in front of any InputError raised meanwhile."""
    try:
        if path.is_dir():
            raise InputError("It is a folder, not a file.")
        if path.stat().st_size == 0:
            raise InputError("The file is empty (0 bytes).")
        with path.open("rb") as file:
            yield file
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Wrap a library's parser, which reports bad data with exceptions of any type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{what} is truncated or damaged ({type(error).__name__}: {reason}).") from error
