"""A second opinion on a detector's labels, from each box's size, height, colour and neighbours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from vg3d_core.models.graph_attention import feed_forward
from vg3d_core.models.object_batch import ObjectBatch
from vg3d_core.models.object_table import NAMES_PER_OBJECT, ObjectTable, Vocabulary

_WIDTH = 48
_NEIGHBOURHOODS = 5
_MAX_OBJECTS = 1_000
_LEAST_KEPT_SHARE = 0.15
_DOUBTED_SCORE = 0.7


class LabelReviser(nn.Module):
    """Knows the `labels` of scanned rooms; the first, "", stands for any other."""

    def __init__(self, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = list(labels)
        self.number_of = {label: number for number, label in enumerate(labels)}
        self.embed_label = nn.Embedding(len(labels), _WIDTH)
        self.embed_looks = feed_forward(10, 128, 128)
        self.dropout = nn.Dropout(0.15)
        self.judge = feed_forward((1 + _NEIGHBOURHOODS) * _WIDTH + 128, 192, len(labels) + 1 + _NEIGHBOURHOODS)

    def forward(self, objects: ObjectBatch) -> Tensor:
        """(B, N, L) logits. `objects.names[..., 0]` are numbers in `labels`."""
        given, log_size = objects.names[..., 0], (objects.sizes + 0.03).log()
        bottom = objects.centers[..., 2] - objects.sizes[..., 2] / 2
        shape = torch.cat([log_size[..., :2].sort(-1).values, log_size[..., 2:], 2 * bottom[..., None]], -1)
        color = objects.colors.nan_to_num(0.5)
        to_edge = (objects.half_extent()[:, None] - objects.centers[..., :2].abs()).amin(-1, keepdim=True)
        tint = 8 * (color - color.mean(-1, keepdim=True))
        looks = torch.cat([shape, objects.centers[..., 2:], 4 * color.mean(-1, keepdim=True) - 2, tint, to_edge], -1)

        offset = objects.centers[:, None] - objects.centers[:, :, None]
        gap = (offset.abs() - (objects.sizes[:, None] + objects.sizes[:, :, None]) / 2).clamp(min=0).norm(dim=-1)
        is_near, is_above = (-gap / 0.15).exp(), (offset[..., 2] / 0.1).sigmoid()
        is_alike = (-torch.cdist(shape, shape, p=1) / 0.5 - torch.cdist(color, color, p=1) / 0.3).exp()
        kernels = torch.stack(
            [is_near * is_above, is_near * (1 - is_above), (-gap / 1.5).exp(), is_alike, is_alike**0.4], 2
        )
        kernels = kernels * (objects.present * objects.scores)[:, None, None]
        kernels = kernels * (1 - torch.eye(given.shape[1], device=given.device))[:, None]
        is_given = nn.functional.one_hot(given, len(self.labels)).float()
        around = torch.einsum("bikj,bjl->bikl", kernels / (kernels.sum(-1, keepdim=True) + 0.3), is_given)
        votes = torch.cat([is_given[:, :, None], around], 2)
        heard = self.dropout(votes @ self.embed_label.weight).flatten(2)
        logits, trust = self.judge(torch.cat([heard, self.embed_looks(looks)], -1)).split(
            [len(self.labels), 1 + _NEIGHBOURHOODS], -1
        )
        return logits + ((trust[..., None] + 2) * votes).sum(2)

    def numbered(self, table: ObjectTable, names: Sequence[str]) -> ObjectTable:
        """`table`, whose names are places in `names`, with its first names as numbers in `labels`."""
        return replace(table, names=np.array([[self.number_of.get(names[name], 0)] for name in table.names[:, 0]]))

    @torch.no_grad()
    def revise(self, table: ObjectTable, vocabulary: Vocabulary) -> ObjectTable:
        """Objects that have one known name and a score below 1 get a distribution over names in its place."""
        numbered = self.numbered(table, list(vocabulary))
        doubt = ((1 - table.scores) / (1 - _DOUBTED_SCORE)).clip(0, 1) * (1 - _LEAST_KEPT_SHARE)
        rows = np.flatnonzero(doubt * (table.name_weights[:, 0] == 1) * numbered.names[:, 0])
        if not len(rows) or len(table) > _MAX_OBJECTS:
            return table
        objects = ObjectBatch.from_tables([numbered]).to(self.embed_label.weight.device)
        chances = self(objects)[0].softmax(-1).cpu().numpy()[rows] * doubt[rows, None]
        chances[np.arange(len(rows)), numbered.names[rows, 0]] += 1 - doubt[rows]
        best = 1 + np.argsort(-chances[:, 1:], axis=1)[:, :NAMES_PER_OBJECT]
        names, weights = table.names.copy(), table.name_weights.copy()
        names[rows] = [[vocabulary[self.labels[number]] for number in row] for row in best]
        weights[rows] = np.take_along_axis(chances, best, 1)
        return replace(table, names=names, name_weights=weights)
