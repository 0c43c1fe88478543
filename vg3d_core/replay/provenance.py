"""What produced a run: versions, weights, settings and the computer."""

import hashlib
import os
import platform
from collections.abc import Iterable
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import vg3d_core
from vg3d_core.replay.settings import Settings

_LIBRARIES = ("torch", "transformers", "numpy", "scipy", "numba", "rosbags")


def provenance(settings: Settings) -> dict[str, Any]:
    from vg3d_core.models.device import choose_device
    from vg3d_core.models.weights import SHIPPED_WEIGHTS, find_weights

    grounding = settings.grounding
    files = {path.stem: path for path in sorted(SHIPPED_WEIGHTS.glob("*.safetensors"))}
    files |= find_weights(Path(grounding.weights) if grounding.weights else None)
    if grounding.vocabulary:
        files["vocabulary"] = Path(grounding.vocabulary)
    return {
        "versions": {
            "vg3d": _version("vg3d_ros"),
            "vg3d source": _digest(sorted(Path(vg3d_core.__file__).parent.rglob("*.py")))[:16],
            "python": platform.python_version(),
            **{name: _version(name) for name in _LIBRARIES},
        },
        "weights": {name: {"file": path.name, "sha256": _digest([path])} for name, path in files.items()},
        "settings": {node: asdict(getattr(settings, node)) for node in ("grounding", "fusion", "speech")},
        "computer": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "device": str(choose_device(grounding.device or None)),
        },
    }


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.read_bytes() if path.is_file() else b"")
    return digest.hexdigest()
