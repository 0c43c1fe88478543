"""The shipped text embeddings of the everyday vocabulary. Run this module to make them anew."""

import json
from collections.abc import Callable, Sequence

import numpy as np
import safetensors.numpy
import torch

from vg3d_core.errors import ModelError
from vg3d_core.io.atomic import replacing
from vg3d_core.models.weights import SHIPPED_WEIGHTS
from vg3d_core.naming.siglip import DEFAULT_IMAGE_MODEL, TextTower
from vg3d_core.naming.vocabulary import everyday_entries

PATH = SHIPPED_WEIGHTS / "names.safetensors"
# fmt: off
LOOKS = (
    "red", "green", "blue", "yellow", "orange", "purple", "pink", "brown", "black", "white", "gray", "beige", "silver",
    "gold", "teal", "dark", "transparent", "shiny", "striped", "colorful", "round", "square", "cylindrical", "flat",
    "wooden", "metal", "plastic", "leather",
)
# fmt: on

_CARRIERS = ("box", "bottle", "object")


def shipped_names() -> list[str]:
    """Every name and kind in the everyday vocabulary, and the last word of each label."""
    names = {name for entry in everyday_entries() for name in (*entry.names, *entry.kinds, entry.names[0].split()[-1])}
    return sorted({*names, "object"})


def load_embeddings() -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Each name's unit vector, and for each of LOOKS what it adds to a name's."""
    try:
        arrays = safetensors.numpy.load_file(PATH)
        names = json.loads(arrays["index"].tobytes())
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        raise ModelError(f"The weights {PATH} are missing or damaged ({error}). Reinstall vg3d.") from error
    vectors, looks = (arrays[key].astype(np.float32) for key in ("names", "looks"))
    return dict(zip(names, vectors, strict=True)), dict(zip(LOOKS, looks, strict=True))


def save_embeddings(embed: Callable[[Sequence[str]], np.ndarray]) -> None:
    names, plain = shipped_names(), embed(_CARRIERS)
    arrays: dict[str, np.ndarray] = {
        "index": np.frombuffer(json.dumps(names).encode(), np.uint8),
        "names": embed(names).astype(np.float16),
        "looks": np.array([(embed([f"{w} {noun}" for noun in _CARRIERS]) - plain).mean(0) for w in LOOKS], np.float16),
    }
    with replacing(PATH) as temporary:
        temporary.write_bytes(safetensors.numpy.save(arrays))


if __name__ == "__main__":
    save_embeddings(TextTower(DEFAULT_IMAGE_MODEL, torch.device("cpu")).embed)
