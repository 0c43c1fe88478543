"""Object tables as padded tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vg3d_core.models.object_table import ObjectTable


class ObjectBatch(NamedTuple):
    """The fields of B ObjectTables as (B, N, ...), each scene measured from its own `origin()`.

    `present` (B, N) is False for padding.
    """

    centers: Tensor
    sizes: Tensor
    colors: Tensor
    scores: Tensor
    names: Tensor
    name_weights: Tensor
    present: Tensor

    @classmethod
    def from_tables(cls, tables: Sequence[ObjectTable]) -> ObjectBatch:
        width = max(map(len, tables))

        def padded(arrays: list[np.ndarray], dtype: type = np.float32) -> Tensor:
            stacked: np.ndarray = np.zeros((len(arrays), width, *arrays[0].shape[1:]), dtype)
            for row, array in zip(stacked, arrays, strict=True):
                row[: len(array)] = array
            return torch.from_numpy(stacked)

        return cls(
            padded([table.centers - table.origin() for table in tables]),
            padded([table.sizes for table in tables]),
            padded([table.colors for table in tables]),
            padded([table.scores for table in tables]),
            padded([table.names for table in tables], np.int64),
            padded([table.name_weights for table in tables]),
            padded([np.ones(len(table)) for table in tables], bool),
        )

    def to(self, device: torch.device) -> ObjectBatch:
        return ObjectBatch(*(values.to(device) for values in self))

    def take(self, kept: Tensor) -> ObjectBatch:
        """The objects at `kept` (B, K)."""
        rows = torch.arange(len(kept), device=kept.device)[:, None]
        return ObjectBatch(*(values[rows, kept] for values in self))

    def half_extent(self) -> Tensor:
        """(B, 2) half of each scene's footprint, in metres."""
        reach = (self.centers.abs() + self.sizes / 2)[..., :2]
        return (reach * self.present[..., None]).amax(1).clamp(min=0.05)

    def expect(self, by_name: Tensor) -> Tensor:
        """(B, N, C): the mean of `by_name` (B, L, C) under each object's distribution over the L names."""
        rows = torch.arange(len(by_name), device=by_name.device)[:, None, None]
        return (by_name[rows, self.names] * self.name_weights[..., None]).sum(2)
