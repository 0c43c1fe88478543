"""The options that say how a bag is read. They bear the names of the launch file's arguments."""

from pathlib import Path
from typing import Annotated

import typer

_PANEL = "Topics (found in the bag if left out)"


def _topic(name: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar="TOPIC", help=text, rich_help_panel=_PANEL, show_default=False)


Bag = Annotated[Path, typer.Argument(metavar="BAG", readable=False, help="A ROS 2 bag's folder, or a bag's file.")]
Params = Annotated[
    Path | None,
    typer.Option("--params-file", "--params", metavar="FILE", readable=False, help="The nodes' YAML file."),
]
Frame = Annotated[
    str | None,
    typer.Option(
        "--frame",
        metavar="FRAME",
        help="The z-up frame of the answers, or `none` for the cloud's own. That is the default, but with "
        "--params-file it is the file's, or else base_link.",
    ),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The grounding model.")]
Quality = Annotated[str | None, typer.Option(metavar="fast|fine", help="`fine` also asks SAM 2 about the pictures.")]
Clouds = Annotated[list[str] | None, _topic("--cloud-topic", "A PointCloud2 topic. Repeat it to fuse several.")]
Depths = Annotated[list[str] | None, _topic("--depth-topic", "A depth image topic. Repeat it to fuse several.")]
Colors = Annotated[list[str] | None, _topic("--color-topic", "The colour image topic of each depth topic.")]
Infos = Annotated[list[str] | None, _topic("--camera-info-topic", "The CameraInfo topic of each depth topic.")]
Commands = Annotated[str | None, _topic("--command-topic", "A String topic of sentences.")]
Audio = Annotated[str | None, _topic("--audio-topic", "An audio topic of spoken sentences.")]
Fusion = Annotated[
    bool | None,
    typer.Option(
        "--fusion/--no-fusion",
        help="Gather one cloud topic into a map too.",
        rich_help_panel=_PANEL,
        show_default=False,
    ),
]
