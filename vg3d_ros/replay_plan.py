"""What replay.launch.py starts for its arguments: the nodes that the bag needs, and its player."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vg3d_core import InputError
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.finding import find_recording
from vg3d_core.replay.settings import SENSOR_PARAMETERS, load_settings
from vg3d_core.replay.topics import TEXT_TYPES, find_commands, find_sensors
from vg3d_ros import launch_plan
from vg3d_ros.launch_plan import NodePlan

ARGUMENTS = {
    "bag": "The bag: MCAP, SQLite or ROS 1.",
    "queries": "A file of sentences to ask in place of the bag's own.",
    "command_topic": "The bag's topic of sentences, if it has several.",
    "rate": "How much faster than real time to play. By default 1.",
    "wait_sec": "How long the clock may stop before a sentence, until the newest cloud is perceived. By default 30.",
    **{name: text for name, text in launch_plan.ARGUMENTS.items() if name not in ("use_sim_time", "microphone")},
    "cloud_topic": "The PointCloud2 topic, or several with commas between them. By default it is found in the bag.",
    "working_frame": "The z-up frame of the answers. By default that of params_file, or else the cloud's own.",
}


def plan_replay(arguments: Mapping[str, str], share: Path) -> list[NodePlan]:
    """Topics and frames are chosen as `vg3d replay` chooses them. Raises a ValueError for what cannot work."""
    given = {name: value for name, value in arguments.items() if value}
    if "bag" not in given:
        raise InputError("Name the bag to play, as in bag:=my_recording.")
    overrides: dict[str, Any] = {name: given.get(name) for name in ("audio_topic", "target_frame", "destination_frame")}
    overrides |= {
        name: given[name[:-1]].replace(" ", "").split(",") for name in SENSOR_PARAMETERS if name[:-1] in given
    }
    settings = load_settings(
        Path(given["params_file"]) if "params_file" in given else None,
        given.get("working_frame"),
        fusion=given["fusion"].lower() in ("true", "1") if "fusion" in given else None,
        command_topic=given.get("command_topic"),
        **overrides,
    )
    with Bag(find_recording(Path(given["bag"]))) as bag:
        sensors = find_sensors(bag, settings)
        commands = "" if "queries" in given else find_commands(bag, settings, needed=False)
        first = bag.first_message(bag.topics[sensors.fusion.sensor_topics[0]])
        is_audio = bool(commands) and bag.topics[commands].type not in TEXT_TYPES

    found = {name[:-1]: ",".join(getattr(sensors.fusion, name)) for name in SENSOR_PARAMETERS}
    found |= {"use_sim_time": "true", "fusion": str(sensors.is_fused), "speech": str(is_audio)}
    found |= {"audio_topic": commands if is_audio else ""}
    if "params_file" not in given:
        found["working_frame"] = (
            settings.working_frame_for(first.header.frame_id.lstrip("/") if first else "") or "none"
        )
    player: dict[str, Any] = {
        **{name: given[name] for name in ("bag", "queries") if name in given},
        **{name: float(given[name]) for name in ("rate", "wait_sec") if name in given},
        "sensor_topics": [*sensors.fusion.sensor_topics, *sensors.fusion.camera_info_topics],
        "tf_topics": list(sensors.tf) or [""],
        "views_topic": sensors.views,
        "command_topic": commands,
        "slop_sec": sensors.fusion.sensor_slop_sec if sensors.is_fused else 0.0,
        "own_frames": [settings.grounding.target_frame, settings.grounding.destination_frame],
    }
    return [*launch_plan.plan_nodes(given | found, share), NodePlan("player", "bag_player", None, player)]
