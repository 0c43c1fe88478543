"""Faster linear layers for answering on an x86 CPU.

One sentence is so small a batch that a layer's time goes into reading its weights. Packed once, in the half precision
that they are stored in, they take about half as long. The arithmetic stays in single precision.
"""

import torch
from torch import Tensor, nn

_LEAST_WEIGHTS = 2_000


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight, linear.bias)

    def __call__(self, inputs: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16.default(inputs, self._packed)


def pack_linear_layers(network: nn.Module) -> None:
    """Replace the layers of a network on the CPU, in place, where PyTorch has the kernel. It cannot train after."""
    if torch.backends.quantized.engine not in ("x86", "fbgemm") or not hasattr(
        torch.ops.quantized, "linear_prepack_fp16"
    ):
        return
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear) and layer.weight.numel() >= _LEAST_WEIGHTS:
                setattr(parent, name, _PackedLinear(layer))
