"""`vg3d ground`: answer one sentence."""

from pathlib import Path
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.cli import files, options, terminal
from vg3d_core.picture import PICTURE_SUFFIXES
from vg3d_core.picture.marks import marks_of
from vg3d_core.scene import Answer, Scene

STATUS_STYLES = {"found": "bold green", "ambiguous": "bold yellow", "not_found": "bold red"}


def ground(
    source: options.Source,
    sentence: Annotated[str, typer.Argument(metavar="SENTENCE", help="A description or a command, in quotes.")],
    as_json: options.AsJson = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the answer as PNG, JPEG or WebP.")] = None,
    viewpoint: Annotated[
        options.Vector | None,
        typer.Option(metavar="X Y Z", help='Where the speaker stands, for judging "left" and "behind".'),
    ] = None,
    up: options.Up = None,
    model: options.Model = "default",
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
) -> None:
    """Find the object that a sentence describes, and print its box."""
    from vg3d_core.language.sentence import normalize_sentence

    normalize_sentence(sentence)
    options.check_vector(viewpoint, "--viewpoint")
    files.check_output(picture, source, PICTURE_SUFFIXES)
    content = files.read_source(source, up)

    grounder = vg3d_core.Grounder(model=model, device=device, weights=weights, text_encoder=text_encoder)
    scene = content if isinstance(content, Scene) else files.perceive(grounder, content, up, source)
    answer = grounder.ground(scene, sentence, viewpoint=viewpoint)

    if picture is not None:
        with files.writing(picture), terminal.working("Drawing"):
            vg3d_core.draw_answer(scene, answer, picture, sentence)
        terminal.print_note(f"Wrote {picture}")
    if as_json:
        terminal.print_json(answer.to_dict())
    else:
        _print_answer(answer)


def _print_answer(answer: Answer) -> None:
    status = terminal.plain(answer.status.replace("_", " "), STATUS_STYLES[answer.status])
    terminal.say(status, ": ", answer.message)
    marks = marks_of(answer)
    if marks:
        terminal.say()
        terminal.print_objects(
            [mark.obj for mark in marks],
            role=[mark.role if mark.share is None else f"{mark.role} {mark.share:.0%}" for mark in marks],
        )
