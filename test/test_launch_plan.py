"""What the launch arguments start."""

import ast
from pathlib import Path

import pytest
import yaml

from vg3d_ros.launch_plan import ARGUMENTS, plan_nodes

ROOT = Path(__file__).resolve().parents[1]


def plan(**arguments):
    assert arguments.keys() <= ARGUMENTS.keys()
    return {node.name: node for node in plan_nodes(dict.fromkeys(ARGUMENTS, "") | arguments, ROOT)}


def test_one_cloud_needs_only_the_grounding_node():
    (node,) = plan(cloud_topic="/lidar").values()
    assert (node.name, node.parameters, node.remappings) == ("grounding", {}, [("points", "/lidar")])


def test_a_detectors_topic_takes_the_place_of_clouds():
    (node,) = plan(detections_topic="/boxes", params_file=str(ROOT / "config/realsense.yaml")).values()
    assert (node.parameters, node.remappings) == ({"input": "detections"}, [("detections", "/boxes")])
    with pytest.raises(ValueError, match="place of clouds"):
        plan(detections_topic="/boxes", cloud_topic="/lidar")


@pytest.mark.parametrize(
    ("arguments", "name", "topics"),
    [
        ({"cloud_topic": "/a, /b"}, "cloud_topics", ["/a", "/b"]),
        ({"cloud_topic": "/a", "fusion": "true"}, "cloud_topics", ["/a"]),
        ({"depth_topic": "/depth", "camera_info_topic": "/info"}, "depth_topics", ["/depth"]),
        ({"params_file": str(ROOT / "config/realsense.yaml")}, "depth_topics", None),
    ],
)
def test_fusion_starts_when_it_is_needed_and_feeds_the_grounding_node(arguments, name, topics):
    nodes = plan(**arguments)
    assert nodes["fusion"].parameters.get(name) == topics
    assert nodes["grounding"].remappings == [("points", "fused_points")]


def test_every_override_is_a_parameter_of_its_node_and_has_its_type():
    switches = dict.fromkeys(["fusion", "speech", "autostart", "use_sim_time"], "True")
    nodes = plan(**dict.fromkeys(ARGUMENTS.keys() - {"params_file", "rviz", "detections_topic"}, "x") | switches)
    config = yaml.safe_load((ROOT / "config/vg3d.yaml").read_text())
    assert nodes.keys() == {"grounding", "fusion", "speech"}
    for name, node in nodes.items():
        known = config[f"/**/{name}"]["ros__parameters"] | {"use_sim_time": False}
        assert node.parameters["use_sim_time"] is True
        assert {key: type(value) for key, value in node.parameters.items()} == {
            key: type(known[key]) for key in node.parameters
        }


def test_the_microphone_is_opened_only_on_request():
    assert "speech" not in plan(rviz="true", fusion="true")
    assert "speech" in plan(wake_word="robot")
    assert "speech" not in plan(wake_word="robot", speech="false")


@pytest.mark.parametrize(
    ("arguments", "frame"),
    [
        ({}, "base_link"),
        ({"working_frame": "odom"}, "odom"),
        ({"params_file": str(ROOT / "config/mobile_map.yaml")}, "map"),
    ],
)
def test_rviz_opens_in_the_working_frame(arguments, frame):
    assert plan(rviz="true", **arguments)["rviz"].arguments[-2:] == ["--fixed-frame", frame]


def test_none_is_the_clouds_own_frame():
    assert [node.parameters for node in plan(working_frame="none", fusion="1").values()] == [{"working_frame": ""}] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rviz": "yes"}, "rviz"),
        ({"params_file": "nowhere"}, "nowhere"),
        ({"depth_topic": "d", "fusion": "0"}, "fusion"),
    ],
)
def test_arguments_that_cannot_work_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        plan(**arguments)


@pytest.mark.parametrize("path", [*ROOT.glob("launch/*.py"), ROOT / "vg3d_ros/launch_plan.py"], ids=lambda p: p.name)
def test_launching_runs_nothing_but_nodes_and_so_installs_nothing(path):
    imports = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {alias.name for node in imports for alias in node.names} | {getattr(n, "module", "") for n in imports}
    assert names.isdisjoint({"os", "subprocess", "pip", "ExecuteProcess", "Command"})
