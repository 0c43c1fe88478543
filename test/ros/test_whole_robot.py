"""The demo's room through fusion and grounding, and a spoken sentence through speech, wired as launch wires them."""

import array
import contextlib

import numpy as np
import pytest
from ros_harness import PREFIX, Client, NodeProcess, values
from std_msgs.msg import Float32MultiArray
from synthetic_speech import say

from vg3d_core import Box
from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_ros.launch_plan import plan_nodes

ARGUMENTS = {"working_frame": "map", "fusion": "true", "audio_topic": "audio"}
# On a busy machine a scene must not expire, nor a command be dropped as late.
PATIENT = {"max_scene_age_sec": 0, "max_delay_sec": 600}


@pytest.fixture(scope="module")
def questions():
    return dict(demo_scene().questions)


@pytest.fixture(scope="module")
def robot(ros, tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    with contextlib.ExitStack() as stack:
        nodes = [
            NodeProcess("robot", folder, plan.name, map(":=".join, plan.remappings), **plan.parameters, **PATIENT)
            for plan in plan_nodes(ARGUMENTS, PREFIX / "share/vg3d_ros")
        ]
        nodes.append(NodeProcess("robot", folder, "demo", sentence_period_sec=0.5))
        robot = stack.enter_context(Client("robot", *map(stack.enter_context, nodes)))
        robot.demo_answers = robot.wait_for(lambda: len(robot.answers) == 4 and list(robot.answers))
        yield robot
        for node in nodes:
            assert node.interrupt() == 0
            assert "Traceback" not in node.log


def iou(obj, true_box):
    box = Box(*(np.array(values(part)) for part in (obj.pose.position, obj.size, obj.pose.orientation)))
    return box_iou(box, true_box)


def test_the_demos_sentences_get_the_true_boxes(robot, questions):
    assert [answer.sentence for answer in robot.demo_answers] == list(questions)
    for answer in robot.demo_answers:
        assert iou(answer.target, questions[answer.sentence]) > 0.5, answer.message


def test_a_spoken_sentence_ends_in_the_right_frame(robot, questions):
    sentence = "find the chair in front of the monitor"
    microphone = robot.node.create_publisher(Float32MultiArray, "audio", 10)
    robot.wait_for(microphone.get_subscription_count)
    robot.ask("")
    robot.wait_until_withdrawn()
    robot.answers.clear()
    microphone.publish(Float32MultiArray(data=array.array("f", say(sentence).tobytes())))

    (answer,) = robot.wait_for(lambda: robot.answers)
    assert answer.status == answer.FOUND, answer.message
    frame = robot.wait_for(robot.frames_stamped_from_now)[-1]
    assert frame.header.frame_id == "map"
    assert values(frame.transform.translation) == pytest.approx(questions[sentence].center, abs=0.1)
