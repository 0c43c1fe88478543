"""Keep each answer as it comes, so that an interrupted run can go on."""

import contextlib
import json
from pathlib import Path
from typing import Any

from vg3d_core.errors import InputError


class Journal:
    """Lines of JSON, each with a key and a value. Without a path, or without its folder, nothing is kept.

    Attributes:
        earlier: what an earlier run wrote. The values of one key are merged.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path if path and path.parent.is_dir() else None
        self.earlier: dict[str, Any] = {}
        if self._path and self._path.exists():
            with self._path.open("rb") as lines:
                for line in lines:
                    with contextlib.suppress(ValueError):  # the line at which it was interrupted
                        for key, value in json.loads(line).items():
                            self.earlier.setdefault(key, {}).update(value)

    def keep(self, key: str, value: dict[Any, Any]) -> None:
        if self._path:
            try:
                with self._path.open("a") as file:
                    file.write("\n" + json.dumps({key: value}))
            except OSError as error:
                raise InputError(f"Cannot write {self._path}: {error.strerror}.") from error
