"""The processes that `torchrun` started for one training or evaluation. Without it, a team of one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = timedelta(hours=6)  # one process may wait while another generates its data


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join the team, if there is one. Gives this process its own GPU, unless `device` names one."""
    if "WORLD_SIZE" not in os.environ:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) if device.index is None else device.index)
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def is_first() -> bool:
    return rank() == 0


def from_first(value: Item) -> Item:
    """The first process's `value`, in every process."""
    values = [value]
    if size() > 1:
        distributed.broadcast_object_list(values)
    return values[0]


def share_out(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> list[Result]:
    """`work` on each item, in order. Each process does every `size()`-th, and all get all the results."""
    own = tqdm(items[rank() :: size()], title, disable=None if is_first() else True, leave=False)
    shares: list[Any] = [[work(item) for item in own]] * size()
    if size() > 1:
        distributed.all_gather_object(shares, shares[0])
    return [shares[place % size()][place // size()] for place in range(len(items))]


def average(tensors: list[Tensor]) -> None:
    """Replace each tensor, in place, by its mean over the processes."""
    if size() > 1:
        flat = torch.cat([tensor.flatten() for tensor in tensors]) / size()
        distributed.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(mean.view_as(tensor))
