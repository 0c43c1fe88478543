"""`vg3d demo`: the whole pipeline on a generated room."""

from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.answer import Answer
from vg3d_core.cli import files, options, terminal
from vg3d_core.io.cloud_file import CLOUD_SUFFIXES, write_cloud
from vg3d_core.picture import PICTURE_SUFFIXES

MATCHING_IOU = 0.25


def demo(
    picture: Annotated[Path, typer.Option(metavar="FILE", help="Where to draw the answers.")] = Path("vg3d_demo.png"),
    save_cloud: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the room as PCD, PLY or npz, to try your own sentences.")
    ] = None,
    model: options.Model = "default",
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
) -> None:
    """Find the objects in a generated room's raw points, answer a few sentences and draw the result."""
    files.check_output(picture, suffixes=PICTURE_SUFFIXES)
    files.check_output(save_cloud, suffixes=CLOUD_SUFFIXES)
    grounder = vg3d_core.Grounder(model=model, device=device, weights=weights, text_encoder=text_encoder)

    from vg3d_core.evaluation.overlap import box_iou
    from vg3d_core.synthetic.demo_scene import demo_scene

    with terminal.working("Generating a room"):
        room = demo_scene()
    terminal.say(f"Generated a room of {len(room.cloud):,} coloured points, with no labels.")
    start = perf_counter()
    grounder.warm_up_grounding()  # not warm_up, which would download the image model that a room does not need
    grounder.perceive(vg3d_core.Cloud(room.cloud.xyz[::20], None))
    terminal.say(f"Loaded the models on {grounder.device} in {perf_counter() - start:.1f} s.")
    start = perf_counter()
    with terminal.working("Finding objects"):
        scene = grounder.perceive(room.cloud)
    terminal.say(
        f"Found {sum(not obj.is_alternative for obj in scene.objects)} objects in {perf_counter() - start:.1f} s."
    )

    answers, matches = [], 0
    for sentence, true_box in room.questions:
        start = perf_counter()
        answer = grounder.ground(scene, sentence)
        seconds = perf_counter() - start
        iou = 0.0 if answer.target is None else box_iou(answer.target.box, true_box)
        _print_result(sentence, answer, iou, seconds)
        answers.append((sentence, answer))
        matches += iou >= MATCHING_IOU
    terminal.say()
    terminal.say(f"{matches} of {len(answers)} boxes match the true one (IoU {MATCHING_IOU} or more).")

    with files.writing(picture), terminal.working("Drawing"):
        vg3d_core.draw_answers(scene, answers, picture)
    terminal.say(f"Wrote {picture}")
    if save_cloud is not None:
        with files.writing(save_cloud):
            write_cloud(room.cloud, save_cloud)
        terminal.say(f"Wrote {save_cloud}")


def _print_result(sentence: str, answer: Answer, iou: float, seconds: float) -> None:
    verdict = ("matches", "green") if iou >= MATCHING_IOU else ("misses", "red")
    terminal.say()
    terminal.say(terminal.plain(f'"{sentence}"', "bold"))
    terminal.say(f"  {answer.message}")
    terminal.say("  ", terminal.plain(*verdict), f" the true box (IoU {iou:.2f}), in {seconds * 1000:.0f} ms")
