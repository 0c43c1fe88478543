"""The training loop that every network shares: seeded, resumable, with progress."""

import io
import json
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from vg3d_core import team
from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing
from vg3d_core.models.weights import trained_parameters

Losses = Callable[[np.random.Generator], dict[str, Tensor]]

_SAVE_INTERVAL_SEC = 60
_PRETRAINED_RATE_FACTOR = 0.1


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    seed: int
    weight_decay: float = 0.1

    def factor(self, step: int) -> float:
        """A short warm-up, a plateau, then a linear fall to zero."""
        return min((step + 1) / (0.02 * self.steps + 1), 1.0, (self.steps - step) / (0.7 * self.steps))


def fit(network: nn.Module, losses: Losses, schedule: Schedule, checkpoint: Path, pretrained_prefix: str = "-") -> None:
    """Minimise the sum of `losses`, which draws its own batch. Resumes from `checkpoint` if that exists.

    Each step is seeded by its number, so a resumed run ends as an unbroken one does. Parameters whose names
    start with `pretrained_prefix` learn more slowly. Mean losses are appended to a `.jsonl` beside the checkpoint.
    Under `torchrun` each process draws a batch of its own, the gradients are averaged, and the first one writes.
    """
    parameters = trained_parameters(network)
    optimizers = _optimizers(parameters, schedule, pretrained_prefix)
    first_step = _resume(network, optimizers, schedule, checkpoint)
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    device = next(network.parameters()).device
    recent: dict[str, list[float]] = defaultdict(list)
    saved_at = time.monotonic()

    network.train()
    steps = range(first_step, schedule.steps)
    interval_sec = 0.2 if sys.stderr.isatty() else 30
    progress = tqdm(
        steps,
        checkpoint.stem,
        schedule.steps,
        initial=first_step,
        mininterval=interval_sec,
        disable=not team.is_first(),
    )
    for step in progress:
        random = np.random.default_rng([schedule.seed, step, team.rank()])
        torch.manual_seed(int(random.integers(2**62)))
        with torch.autocast(device.type, torch.bfloat16, enabled=_is_fast_in_bfloat16(device)):
            terms = losses(random)
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        team.average([parameter.grad for parameter in parameters.values() if parameter.grad is not None])
        nn.utils.clip_grad_norm_(parameters.values(), 2.0, foreach=True)
        for group in groups:
            group["lr"] = group.setdefault("peak_lr", group["lr"]) * schedule.factor(step)
        for optimizer in optimizers:
            optimizer.step()

        for name, term in terms.items():
            recent[name].append(term.item())
        if team.is_first() and (step + 1 == schedule.steps or time.monotonic() - saved_at > _SAVE_INTERVAL_SEC):
            state = {"parameters": parameters, "optimizers": [optimizer.state_dict() for optimizer in optimizers]}
            with replacing(checkpoint) as temporary:
                torch.save({**state, "step": step + 1, "schedule": asdict(schedule)}, temporary)
            means = {name: round(float(np.mean(values)), 4) for name, values in recent.items()}
            with checkpoint.with_suffix(".jsonl").open("a") as log:
                print(json.dumps({"step": step + 1, **means}), file=log)
            progress.set_postfix(means, refresh=False)
            recent.clear()
            saved_at = time.monotonic()
    network.eval()


def _optimizers(parameters: dict[str, Tensor], schedule: Schedule, prefix: str) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices that start at random, AdamW for the rest."""
    if not hasattr(torch.optim, "Muon"):
        raise InputError(f"Training needs PyTorch 2.9 or later, and this is {torch.__version__}.")
    pretrained: list[Tensor] = []
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in parameters.items():
        is_matrix = parameter.ndim == 2 and min(parameter.shape) >= 32
        (pretrained if name.startswith(prefix) else matrices if is_matrix else others).append(parameter)
    rate = schedule.learning_rate
    groups: list[dict[str, Any]] = [{"params": others}, {"params": pretrained, "lr": rate * _PRETRAINED_RATE_FACTOR}]
    return [
        torch.optim.Muon(matrices, rate, schedule.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _resume(network: nn.Module, optimizers: list[torch.optim.Optimizer], schedule: Schedule, checkpoint: Path) -> int:
    """The first step to take. Only the first process needs the checkpoint on its disk."""
    saved_bytes = team.from_first(checkpoint.read_bytes() if team.is_first() and checkpoint.exists() else None)
    if saved_bytes is None:
        return 0
    try:
        state = torch.load(io.BytesIO(saved_bytes), map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise InputError(f"The checkpoint {checkpoint} is damaged. Delete it to start that run again.") from error
    if state["schedule"] != asdict(schedule):
        raise InputError(f"{checkpoint} belongs to a run with {state['schedule']}. Repeat those, or use a new folder.")
    network.load_state_dict(state["parameters"], strict=False)
    for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
        optimizer.load_state_dict(saved)
    return state["step"]


def _is_fast_in_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
