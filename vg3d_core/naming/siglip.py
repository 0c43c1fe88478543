"""SigLIP 2 (Tschannen et al. 2025), which puts pictures and texts in one space.

Each tower loads alone, 170 MB in half precision. The transformers classes would also read the text tower's 790 MB table
of tokens, of which a name needs a few rows.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from vg3d_core.errors import ModelError

DEFAULT_IMAGE_MODEL = "google/siglip2-base-patch16-224"
WIDTH = 768

_LAYERS, _HEADS, _PATCH, _GRID = 12, 12, 16, 14
_TEXT_LENGTH = 64
_TOKEN_TABLE = "embeddings.token_embedding.weight"
_AT_ONCE = 12
_REMEDY = (
    f"It downloads once (1.5 GB). For an offline robot, run `hf download {DEFAULT_IMAGE_MODEL} --local-dir DIR` "
    "elsewhere and give DIR as the image model."
)


def find_file(source: str, name: str) -> Path:
    """One of the model's files, from a folder or the hub. The network is touched only if it is not on disk."""
    if Path(source).expanduser().is_dir():
        return Path(source).expanduser() / name
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(source, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(source, name))
    except Exception as error:  # no such folder, no network, no such model: the library raises many kinds
        raise ModelError(f"Cannot load the image model {source}: {error}\n{_REMEDY}") from error


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it. Elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.float16
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)  # PyTorch 2.5 and later
    return torch.bfloat16 if has_bf16() else torch.float32


class _Tower:
    def __init__(self, source: str, prefix: str, device: torch.device, dtype: torch.dtype | None) -> None:
        self._path, self._prefix = find_file(source, "model.safetensors"), prefix
        self._device, self._dtype = device, dtype or fastest_dtype(device)
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                keys = file.keys()
                self._weights = {
                    key.removeprefix(prefix): file.get_tensor(key).to(device, self._dtype)
                    for key in keys
                    if key.startswith(prefix) and key != prefix + _TOKEN_TABLE
                }
                fits = file.get_slice(f"text_model.{_TOKEN_TABLE}").get_shape() == [256_000, WIDTH]
                fits &= file.get_slice("vision_model.embeddings.position_embedding.weight").get_shape()[0] == _GRID**2
        except (OSError, safetensors.SafetensorError) as error:
            raise ModelError(f"The image model {source} is missing or damaged ({error}). {_REMEDY}") from error
        if not fits:
            raise ModelError(f"The image model {source} is not a copy of {DEFAULT_IMAGE_MODEL}. {_REMEDY}")

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states.to(self._dtype), self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(states, (WIDTH,), weight.float(), bias.float(), 1e-6)

    def _mlp(self, states: Tensor, name: str) -> Tensor:
        return self._linear(functional.gelu(self._linear(states, f"{name}.fc1"), approximate="tanh"), f"{name}.fc2")

    def _encode(self, states: Tensor) -> Tensor:
        """(B, T, WIDTH) in and out. The sums stay in full precision."""
        states = states.float()
        for layer in (f"encoder.layers.{number}" for number in range(_LAYERS)):
            normed = self._norm(states, f"{layer}.layer_norm1").to(self._dtype)
            attended = _attend(*(self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"))
            states += self._linear(attended, f"{layer}.self_attn.out_proj")
            states += self._mlp(self._norm(states, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return states


def _attend(*parts: Tensor) -> Tensor:
    queries, keys, values = (part.unflatten(2, (_HEADS, -1)).transpose(1, 2) for part in parts)
    return functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)


class ImageTower(_Tower):
    def __init__(self, source: str, device: torch.device, dtype: torch.dtype | None = None) -> None:
        super().__init__(source, "vision_model.", device, dtype)
        weights = self._weights
        weights["patches.weight"] = weights["embeddings.patch_embedding.weight"].permute(0, 2, 3, 1).flatten(1)
        weights["patches.bias"] = weights["embeddings.patch_embedding.bias"]
        for kind in ("weight", "bias"):
            parts = weights[f"head.attention.in_proj_{kind}"].chunk(3)
            weights.update({f"head.{name}.{kind}": part for name, part in zip("qkv", parts, strict=True)})

    @torch.inference_mode()
    def embed(self, pictures: np.ndarray) -> np.ndarray:
        """(N, WIDTH) unit vectors for uint8 `pictures` (N, S, S, 3), whose side S is a multiple of 16."""
        grid = pictures.shape[1] // _PATCH
        table = self._weights["embeddings.position_embedding.weight"].float().T.reshape(1, WIDTH, _GRID, _GRID)
        positions = functional.interpolate(table, grid, mode="bicubic")[0].flatten(1).T
        patches = pictures.reshape(-1, grid, _PATCH, grid, _PATCH, 3).swapaxes(2, 3).reshape(len(pictures), grid**2, -1)
        batches = torch.from_numpy(patches).to(self._device).split(_AT_ONCE)
        return torch.cat([self._embed(batch, positions) for batch in batches]).cpu().numpy()

    def _embed(self, patches: Tensor, positions: Tensor) -> Tensor:
        states = self._norm(self._encode(self._linear(patches / 127.5 - 1, "patches") + positions), "post_layernorm")
        probe = self._linear(self._weights["head.probe"], "head.q").repeat(len(patches), 1, 1)
        pooled = _attend(probe, self._linear(states, "head.k"), self._linear(states, "head.v"))
        pooled = self._linear(pooled[:, 0], "head.attention.out_proj").float()
        return functional.normalize(pooled + self._mlp(self._norm(pooled, "head.layernorm"), "head.mlp"), dim=1)


class TextTower(_Tower):
    def __init__(self, source: str, device: torch.device, dtype: torch.dtype | None = None) -> None:
        from tokenizers import Tokenizer

        super().__init__(source, "text_model.", device, dtype)
        path = find_file(source, "tokenizer.json")
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises no narrower kind
            raise ModelError(f"The image model's {path} is missing or damaged ({error}). {_REMEDY}") from error
        self._tokenizer.enable_padding(length=_TEXT_LENGTH)  # it needs them all: some of the padding serves as memory
        self._tokenizer.enable_truncation(_TEXT_LENGTH)
        self._table = safetensors.safe_open(self._path, "pt").get_slice(self._prefix + _TOKEN_TABLE)

    @torch.inference_mode()
    def embed(self, names: Sequence[str]) -> np.ndarray:
        """(N, WIDTH) unit vectors, each for a photo of the thing named."""
        tokens = torch.tensor([self._tokenizer.encode(f"this is a photo of a {name}.").ids for name in names])
        return torch.cat([self._embed(batch) for batch in tokens.split(_AT_ONCE)]).cpu().numpy()

    def _embed(self, tokens: Tensor) -> Tensor:
        distinct, places = tokens.unique(return_inverse=True)
        words = torch.cat([self._table[token : token + 1] for token in distinct.tolist()])[places].to(self._device)
        states = self._encode(words + self._weights["embeddings.position_embedding.weight"])
        return functional.normalize(self._linear(self._norm(states[:, -1], "final_layer_norm"), "head").float(), dim=1)
