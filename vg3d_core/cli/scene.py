"""`vg3d scene`: list a cloud's objects, and save them for later sentences."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.cli import files, options, terminal
from vg3d_core.errors import InputError
from vg3d_core.io.scene_file import is_scene_file
from vg3d_core.scene import Scene


def scene(
    source: options.Source,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the scene, which `vg3d ground` accepts as its input.")
    ] = None,
    lessons: Annotated[
        list[str] | None,
        typer.Option("--teach", metavar="ID=NAME", help="Give an object a name of its own. `ID=` takes it away."),
    ] = None,
    alternatives: Annotated[
        bool, typer.Option("--alternatives", help="Also list less likely outlines, which overlap the objects.")
    ] = False,
    as_json: options.AsJson = False,
    up: options.Up = None,
    vocabulary: options.Vocabulary = None,
    quality: options.Quality = "fast",
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
    image_model: options.ImageModel = None,
    mask_model: options.MaskModel = None,
) -> None:
    """List the objects in a cloud or a saved scene, and teach them names."""
    names = [_parse_lesson(lesson) for lesson in lessons or ()]
    if names and save is None:
        raise InputError("--teach needs --save FILE, or the name would be lost. FILE may be the scene itself.")
    files.check_output(save, None if names and is_scene_file(source) else source)
    content = files.read_source(source, up)
    if not isinstance(content, Scene):
        grounder = vg3d_core.Grounder(
            device=device,
            weights=weights,
            text_encoder=text_encoder,
            quality=quality,
            mask_model=mask_model,
            vocabulary=vocabulary,
            image_model=image_model,
        )
        content = files.perceive(grounder, content, up, source)
    elif vocabulary is not None:
        raise InputError(f"--vocabulary labels a cloud's objects, but {source} is a scene, which has its labels.")
    for object_id, name in names:
        content = vg3d_core.teach(content, object_id, name)

    if save is not None:
        with files.writing(save):
            vg3d_core.save_scene(content, save)
        terminal.print_note(f"Wrote {save}")
    listed = replace(content, objects=[obj for obj in content.objects if alternatives or not obj.is_alternative])
    if as_json:
        _print_json(listed)
    else:
        _print_table(listed)


def _parse_lesson(lesson: str) -> tuple[int, str | None]:
    number, equals, name = (part.strip() for part in lesson.partition("="))
    if not equals or not number.isdecimal():
        raise InputError(f'--teach takes an id and a name, as in "7=blue gripper jig", not "{lesson}".')
    return int(number), name or None


def _print_json(found: Scene) -> None:
    terminal.print_json(
        {
            "up": found.axes[2].tolist(),
            "viewpoint": None if found.viewpoint is None else found.viewpoint.tolist(),
            "objects": [
                obj.to_dict()
                | {"names": obj.names, "points": len(obj.indices)}
                | ({"taught_name": obj.taught_name} if obj.taught_name else {})
                | ({"is_alternative": True} if obj.is_alternative else {})
                for obj in found.objects
            ],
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
