"""`vg3d ground`: answer one sentence, typed or spoken."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import vg3d_core
from vg3d_core.answer import Answer
from vg3d_core.cli import files, options, terminal
from vg3d_core.errors import InputError
from vg3d_core.language.sentence import normalize_sentence, plain_words
from vg3d_core.picture import PICTURE_SUFFIXES
from vg3d_core.picture.marks import marks_of
from vg3d_core.scene import Scene
from vg3d_core.speech import DEFAULT_WHISPER, require_extra

STATUS_STYLES = {"found": "bold green", "ambiguous": "bold yellow", "not_found": "bold red"}


def ground(
    source: options.Source,
    sentence: Annotated[
        str | None, typer.Argument(metavar="SENTENCE", help="A description or a command, in quotes.")
    ] = None,
    audio: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="A recording of the sentence, in its place.")
    ] = None,
    replies: Annotated[
        list[str] | None,
        typer.Option("--reply", metavar="WORDS", help='Reply to the question of an ambiguous answer: "the left one".'),
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Ask each question, and read its reply from stdin.")] = False,
    as_json: options.AsJson = False,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the answer as PNG, JPEG or WebP.")] = None,
    viewpoint: Annotated[
        options.Vector | None,
        typer.Option(metavar="X Y Z", help='Where the speaker stands, for judging "left" and "behind".'),
    ] = None,
    up: options.Up = None,
    quality: options.Quality = "fast",
    model: options.Model = "default",
    device: options.Device = None,
    weights: options.Weights = None,
    text_encoder: options.TextEncoder = None,
    vocabulary: options.Vocabulary = None,
    image_model: options.ImageModel = None,
    mask_model: options.MaskModel = None,
    whisper_model: Annotated[
        str, typer.Option(metavar="NAME_OR_DIR", help="The speech model for --audio: a hub name or folder.")
    ] = DEFAULT_WHISPER,
) -> None:
    """Find the object that a sentence describes, and print its box."""
    options.check_vector(viewpoint, "--viewpoint")
    files.check_output(picture, source, PICTURE_SUFFIXES)
    files.check_output(picture, audio)
    for text in ([] if sentence is None else [sentence]) + (replies or []):
        normalize_sentence(text)
    content = files.read_source(source, up)
    sentence_about = _typed_or_spoken(sentence, audio, whisper_model)

    grounder = vg3d_core.Grounder(
        model,
        device,
        weights,
        text_encoder,
        quality=quality,
        mask_model=mask_model,
        vocabulary=vocabulary,
        image_model=image_model,
    )
    scene = content if isinstance(content, Scene) else files.perceive(grounder, content, up, source)
    sentence = sentence_about(scene)
    answer = grounder.ground(scene, sentence, viewpoint=viewpoint)
    for reply in replies or []:
        if answer.pending is None:
            terminal.print_note(f'There is no question, so the reply "{reply}" is not used.')
        else:
            terminal.print_note(f"{answer.question or answer.message} {reply}")
            answer = grounder.ground(scene, reply, viewpoint, previous=answer)
    while ask and answer.question:
        terminal.print_note(answer.question)
        if not plain_words(reply := sys.stdin.readline()):
            break
        answer = grounder.ground(scene, reply, viewpoint, previous=answer)

    if picture is not None:
        with files.writing(picture), terminal.working("Drawing"):
            vg3d_core.draw_answer(scene, answer, picture, sentence)
        terminal.print_note(f"Wrote {picture}")
    if as_json:
        terminal.print_json(answer.to_dict() | ({} if audio is None else {"transcript": sentence}))
    else:
        _print_answer(answer)


def _typed_or_spoken(sentence: str | None, audio: Path | None, whisper_model: str) -> Callable[[Scene], str]:
    """A recording is checked now, and transcribed once the scene's names are known."""
    if sentence is not None and audio is None:
        return lambda _: sentence
    if sentence is not None or audio is None:
        raise InputError("Give either a SENTENCE or --audio FILE.")

    require_extra()
    from vg3d_core.speech.audio import read_audio
    from vg3d_core.speech.listener import hear_recording
    from vg3d_core.speech.recognizer import Recognizer

    samples, recognizer = read_audio(audio), Recognizer(whisper_model)

    def transcribe(scene: Scene) -> str:
        try:
            text = hear_recording(recognizer, samples, [obj.label for obj in scene.objects])
        except InputError as error:
            raise InputError(f"No sentence was heard in {audio}. {error}") from error
        terminal.print_note(f"Heard: {text}")
        return text

    return transcribe


def _print_answer(answer: Answer) -> None:
    status = terminal.plain(answer.status.replace("_", " "), STATUS_STYLES[answer.status])
    terminal.say(status, ": ", answer.message)
    marks = marks_of(answer)
    words = {reason.obj.id: reason.words for reason in answer.reasons}
    words |= {option.obj.id: option.words for option in answer.options}
    if marks:
        terminal.say()
        terminal.print_objects(
            [mark.obj for mark in marks],
            role=[mark.role if mark.share is None else f"{mark.role} {mark.share:.0%}" for mark in marks],
            words=[words.get(mark.obj.id, "") for mark in marks],
        )
