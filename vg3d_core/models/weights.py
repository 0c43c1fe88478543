"""A network's trained parameters and its configuration, as one safetensors file."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
from torch import Tensor, nn

from vg3d_core.errors import ModelError
from vg3d_core.io.atomic import replacing

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights"
FORMAT_VERSION = 1

Network = TypeVar("Network", bound=nn.Module)


def find_weights(folder: Path | None) -> dict[str, Path]:
    """Each network's file: the one in `folder` if it is there, else the shipped one."""
    shipped = {name: SHIPPED_WEIGHTS / f"{name}.safetensors" for name in ("grounding", "segmentation")}
    if folder is None:
        return shipped
    own = {name: folder / path.name for name, path in shipped.items() if (folder / path.name).exists()}
    if not own:
        raise ModelError(f"{folder} has neither grounding.safetensors nor segmentation.safetensors.")
    return shipped | own


def fold_folder(folder: Path, fold: int, folds: int) -> Path:
    """Where the weights are that never saw one fold of the real scans."""
    return folder / f"fold_{fold}_of_{folds}"


def trained_parameters(network: nn.Module) -> dict[str, Tensor]:
    """All but the frozen, pretrained parameters, which come from the hub."""
    return {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}


def save_weights(network: nn.Module, config: Any, path: Path) -> None:
    """Write half-precision parameters, with the dataclass `config` that rebuilds the network."""
    tensors = {name: values.detach().cpu().half() for name, values in trained_parameters(network).items()}
    header = {"version": FORMAT_VERSION, "config": dataclasses.asdict(config)}
    with replacing(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, {"vg3d": json.dumps(header)}))


def load_weights(path: Path, build: Callable[[dict[str, Any]], Network]) -> Network:
    """The network that `build` makes from the file's configuration, filled and in evaluation mode."""
    remedy = "Reinstall vg3d, or name a folder that `vg3d train` wrote."
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["vg3d"])
        tensors = safetensors.torch.load_file(path)
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        raise ModelError(f"The weights {path} are missing or damaged ({error}). {remedy}") from error
    if header["version"] != FORMAT_VERSION:
        raise ModelError(f"The weights {path} have format version {header['version']}. Upgrade vg3d to read them.")
    misfit = ModelError(f"The weights {path} do not fit this network or its text encoder. {remedy}")
    try:
        network = build(header["config"])
    except TypeError as error:
        raise misfit from error
    expected = {name: values.shape for name, values in trained_parameters(network).items()}
    if expected != {name: values.shape for name, values in tensors.items()}:
        raise misfit
    network.load_state_dict(tensors, strict=False)
    return network.eval()


def start_from(network: nn.Module, path: Path) -> None:
    """Copy a file's parameters into a network that may have more. Further inputs start with no weight."""
    try:
        saved = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise ModelError(f"The weights {path} are missing or damaged ({error}).") from error
    parameters = trained_parameters(network)
    if not saved.keys() <= parameters.keys():
        raise ModelError(f"The weights {path} belong to another kind of network.")
    for name, values in saved.items():
        shared = tuple(map(slice, map(min, values.shape, parameters[name].shape)))
        parameters[name].data[shared[0]] = 0
        parameters[name].data[shared] = values[shared].float()
