"""Choose where the networks run."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

import torch

from vg3d_core.errors import InputError

Model = TypeVar("Model")
Result = TypeVar("Result")


def choose_device(name: str | None) -> torch.device:
    """The named device; with no name, CUDA when there is one, else the CPU."""
    if name in (None, "", "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise InputError(f'Unknown device "{name}". Use "cpu", "cuda" or "cuda:N".')
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(
            f'The device "{name}" was asked for, but PyTorch sees {torch.cuda.device_count()} CUDA devices.'
        )
    return torch.device(kind, int(index)) if index else torch.device(kind)


class OnDevice(Generic[Model]):
    """A model that loads when it is first needed, and moves to the CPU for good if its GPU runs out of memory."""

    def __init__(self, load: Callable[[torch.device], Model], device: torch.device) -> None:
        self._load, self._device = load, device
        self._model: Model | None = None
        self._lock = threading.Lock()

    def run(self, job: Callable[[Model], Result]) -> Result:
        try:
            return job(self._loaded())
        except torch.cuda.OutOfMemoryError:
            logging.getLogger(__name__).warning("The GPU is out of memory, so a network now runs on the CPU.")
        with self._lock:
            self._device, self._model = torch.device("cpu"), None
        torch.cuda.empty_cache()
        return job(self._loaded())

    def _loaded(self) -> Model:
        with self._lock:
            if self._model is None:
                self._model = self._load(self._device)
            return self._model
