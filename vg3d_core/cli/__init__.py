"""The `vg3d` command. Each subcommand has its own module, and imports what is slow only when it runs."""

from collections.abc import Sequence
from importlib import metadata
from typing import Annotated

import typer

from vg3d_core.cli import bag, bench
from vg3d_core.cli.compare import compare
from vg3d_core.cli.demo import demo
from vg3d_core.cli.evaluate import evaluate
from vg3d_core.cli.ground import ground
from vg3d_core.cli.replay import replay
from vg3d_core.cli.scene import scene
from vg3d_core.cli.terminal import print_error
from vg3d_core.cli.train import train
from vg3d_core.errors import Vg3dError

BAD_INPUT_EXIT_CODE = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(ground)
app.command()(scene)
app.command()(replay)
app.command()(compare)
app.add_typer(bag.app, name="bag")
app.command()(train)
app.command("eval")(evaluate)
app.add_typer(bench.app, name="bench")


def _print_version(wanted: bool) -> None:
    if wanted:
        try:
            print(f"vg3d {metadata.version('vg3d_ros')}")
        except metadata.PackageNotFoundError:
            print("vg3d (a checkout that is not installed)")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Find the object that a sentence describes in a point cloud."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 for any answer, 2 with a message for bad input."""
    try:
        app(arguments, prog_name="vg3d")
    except Vg3dError as error:
        print_error(str(error))
        raise SystemExit(BAD_INPUT_EXIT_CODE) from None
