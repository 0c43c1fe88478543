"""Write a file so that a failed or killed save leaves the earlier one whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with the same suffix, and rename it over `path` on success.

    A symbolic link is followed, so the link stays and the file that it points to is replaced.
    """
    destination = Path(os.path.realpath(path))
    temporary = destination.with_name(f".vg3d-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
