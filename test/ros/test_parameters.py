"""The parameters, their one YAML file, and the example settings."""

import dataclasses

import pytest
import rclpy
import yaml
from rclpy.parameter import Parameter
from ros_harness import CONFIG

from vg3d_core import InputError
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.parameters.speech import SpeechParameters
from vg3d_ros.parameters import declare

NODES = {"grounding": GroundingParameters, "fusion": FusionParameters, "speech": SpeechParameters}


@pytest.mark.parametrize("name", NODES)
def test_the_shipped_file_lists_every_parameter_at_its_default(name):
    listed = yaml.safe_load(CONFIG.read_text())[f"/**/{name}"]["ros__parameters"]
    assert listed.keys() == {field.name for field in dataclasses.fields(NODES[name])}
    assert NODES[name](**listed) == NODES[name]()


@pytest.mark.parametrize("file", ["vg3d.yaml", "realsense.yaml", "mobile_map.yaml"])
@pytest.mark.parametrize("namespace", ["", "robot/arm"])
def test_each_node_reads_its_own_section_in_any_namespace(ros, file, namespace):
    path = CONFIG.with_name(file)
    for pattern, section in yaml.safe_load(path.read_text()).items():
        name = pattern.removeprefix("/**/")
        node = rclpy.create_node(name, namespace=namespace, cli_args=["--ros-args", "--params-file", str(path)])
        assert declare(NODES[name], node) == NODES[name](**section["ros__parameters"])
        node.destroy_node()


def test_parameters_are_described_and_cannot_change_under_a_running_node(ros):
    node = rclpy.create_node("described")
    declare(GroundingParameters, node)
    assert all(node.describe_parameter(field.name).description for field in dataclasses.fields(GroundingParameters))
    assert not node.set_parameters([Parameter("working_frame", value="odom")])[0].successful
    node.destroy_node()


@pytest.mark.parametrize(
    "setting",
    [
        {"working_frame": 3},
        {"working_frame": None},
        {"max_scene_age_sec": "long"},
        {"max_move_m": float("nan")},
        {"max_move_m": True},
        {"autostart": "no"},
        {"reliability": "sometimes"},
        {"target_frame": "base_link"},
        {"destination_frame": "vg3d_target"},
    ],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        GroundingParameters(**setting)
