"""Choose where the networks run."""

import torch

from vg3d_core.errors import InputError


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
