"""`vg3d scene`: list a cloud's objects, and save them for later sentences."""

from pathlib import Path
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.cli import files, options, terminal
from vg3d_core.scene import Scene


def scene(
    source: options.Source,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the scene, which `vg3d ground` accepts as its input.")
    ] = None,
    as_json: options.AsJson = False,
    up: options.Up = None,
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
) -> None:
    """List the objects in a cloud or a saved scene."""
    files.check_output(save, source)
    content = files.read_source(source, up)
    if not isinstance(content, Scene):
        grounder = vg3d_core.Grounder(device=device, weights=weights, text_encoder=text_encoder)
        content = files.perceive(grounder, content, up, source)

    if save is not None:
        with files.writing(save):
            vg3d_core.save_scene(content, save)
        terminal.print_note(f"Wrote {save}")
    if as_json:
        _print_json(content)
    else:
        _print_table(content)


def _print_json(found: Scene) -> None:
    terminal.print_json(
        {
            "up": found.axes[2].tolist(),
            "viewpoint": None if found.viewpoint is None else found.viewpoint.tolist(),
            "objects": [{**obj.to_dict(), "names": obj.names, "points": len(obj.indices)} for obj in found.objects],
        }
    )


def _print_table(found: Scene) -> None:
    objects = found.objects
    points = "" if found.cloud is None else f" in {len(found.cloud):,} points"
    terminal.say(f"{len(objects)} object{'' if len(objects) == 1 else 's'}{points}")
    if objects:
        terminal.say()
        terminal.print_objects(
            objects, points=[f"{len(obj.indices):,}" for obj in objects], score=[f"{obj.score:.2f}" for obj in objects]
        )
