"""Arguments and options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from vg3d_core.errors import InputError

Vector = tuple[float, float, float]

Source = Annotated[
    Path, typer.Argument(metavar="CLOUD_OR_SCENE", readable=False, help="A PCD, PLY or npz cloud, or a saved scene.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
Up = Annotated[
    Vector | None, typer.Option(metavar="X Y Z", help="Which way is up in the cloud's frame. Estimated if left out.")
]
Data = Annotated[Path, typer.Option(metavar="DIR", help="The data folder, with language/ and clouds/.")]
Model = Annotated[str, typer.Option(metavar="NAME", help="The grounding model.")]
Device = Annotated[str | None, typer.Option(metavar="cpu|cuda", help="CUDA if there is one, when left out.")]
Weights = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder of weights to use in place of the shipped ones.")
]
TextEncoder = Annotated[
    str | None, typer.Option(metavar="NAME_OR_DIR", help="Where the pretrained text encoder is: a hub name or folder.")
]
Quality = Annotated[str, typer.Option(metavar="fast|fine", help="`fine` also asks SAM 2 about a camera's picture.")]
MaskModel = Annotated[str | None, typer.Option(metavar="NAME_OR_DIR", help="Where SAM 2 is: a hub name or folder.")]
Vocabulary = Annotated[Path | None, typer.Option(metavar="FILE", help="Further names for objects, one on each line.")]
ImageModel = Annotated[str | None, typer.Option(metavar="NAME_OR_DIR", help="Where SigLIP 2 is: a hub name or folder.")]


def check_vector(vector: Vector | None, option: str) -> None:
    if vector is not None and not all(math.isfinite(value) for value in vector):
        raise InputError(f"{option} needs three finite numbers.")
