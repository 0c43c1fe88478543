"""Which cloud a query gets, in which frame, and what is said when there is none."""

import struct
import tracemalloc

import numpy as np
import pytest
from bag_kit import (
    OPTICAL,
    blob,
    by_time,
    camera_info,
    changed,
    compressed,
    image,
    ns,
    rgbd,
    text,
    transform,
    write_bag,
)
from box_world import BLUE, RED, block, look_at, points_of, render
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from vg3d_core.io.compressed_image import uncompressed
from vg3d_core.io.image import decode_color, decode_depth

pytestmark = pytest.mark.usefixtures("one_box")
QUARTER_TURN = Rotation.from_euler("z", 90, degrees=True).as_quat()


def test_a_query_sees_only_what_came_before_it_and_other_clouds_are_not_perceived(replay, one_box, tmp_path):
    messages = [text("early", 0, "/log"), *(blob((i, 0, 1), 1 + i / 10) for i in range(30))]
    ended = replay(write_bag(tmp_path / "bag", messages), [None, 2.0, 0.5, 1.99, 2.05])
    assert ended.centers == [[29, 0, 1], [10, 0, 1], None, [9, 0, 1], [10, 0, 1]]
    assert ended.results[2]["status"] == "no_scene" and "No cloud had arrived" in ended.results[2]["message"]
    assert [result["frame"] for result in ended.results] == ["sensor", "sensor", None, "sensor", "sensor"]
    assert one_box.count == ended.json["bags"][0]["clouds_perceived"] == 3


@pytest.mark.parametrize("stamp_ns", [0, 12 * 10**9, ns(3600)])
def test_time_is_the_recorders_whatever_clock_stamped_the_clouds(replay, tmp_path, stamp_ns):
    bag = write_bag(tmp_path / "bag", [blob((i, 0, 1), i, stamp_ns=stamp_ns and stamp_ns + i) for i in range(3)])
    assert replay(bag, [1.5, None]).centers == [[1, 0, 1], [2, 0, 1]]


def test_a_scene_expires_as_the_parameter_file_says(replay, tmp_path):
    bag = write_bag(tmp_path / "bag", [blob((0, 0, 1), 0, "base_link"), text("late", 60)])
    early, late = replay(bag, [9, 11]).results
    assert early["status"] == "found" and late["status"] == "no_scene" and "max_scene_age_sec" in late["message"]
    (tmp_path / "map.yaml").write_text("robot:\n  grounding:\n    ros__parameters: {max_scene_age_sec: 0, typo: 1e-3}")
    ended = replay(bag, [None], "--params", "map.yaml")
    assert ended.centers == [[0, 0, 1]] and "typo" in ended.err
    (tmp_path / "map.yaml").write_text("/**:\n  ros__parameters: {max_scene_age_sec: long}")
    assert "max_scene_age_sec must be a number" in replay(bag, [None], "--params", "map.yaml").err


@pytest.mark.parametrize("kind", ["mcap", "ros1"])
def test_a_cloud_is_placed_by_the_transforms_at_its_own_stamp(replay, one_box, tmp_path, kind):
    slash = "/" if kind == "ros1" else ""
    messages = [
        transform(f"{slash}base", "sensor", 0, (0, 0, 1), QUARTER_TURN, topic="/tf_static"),
        *(transform("map", f"{slash}base", i, (10 * i, 0, 0), late_sec=0.1) for i in range(4)),
        *(blob((1, 0, 0), i + 0.5, f"{slash}sensor", "points" if slash else "/points") for i in range(4)),
    ]
    bag = write_bag(tmp_path / "bag", by_time(messages), kind)
    # At 2.05 s the cloud of 1.5 s still waits for its transform, and the last cloud never gets one.
    ended = replay(bag, [1.2, 2.05, 2.2, None], "--frame", f"{slash}map")
    assert ended.centers == [[5, 1, 1], [5, 1, 1], [15, 1, 1], [25, 1, 1]]
    assert replay(bag, [None]).centers == [[1, 0, 0]]

    (tmp_path / "view.yaml").write_text("/**:\n  ros__parameters: {working_frame: map, viewpoint_frame: base}")
    assert replay(bag, [2.2], "--params", "view.yaml").centers == [[15, 1, 1]]
    assert one_box.viewpoints[-1].tolist() == [20, 0, 0]


@pytest.mark.parametrize(
    ("frame", "options", "up"), [("map", [], (0, 0, 1)), ("map", ["--frame", "none"], None), ("lidar", [], None)]
)
def test_up_is_estimated_unless_the_frames_name_tells_it(replay, one_box, tmp_path, frame, options, up):
    (result,) = replay(write_bag(tmp_path / "bag", [blob((0, 0, 1), 0, frame)]), [None], *options).results
    assert (result["frame"], one_box.up) == (frame, up)


def test_a_failed_cloud_takes_the_scene_before_it_away(replay, tmp_path):
    broken = changed(blob((1, 0, 1), 1), width=9999)
    results = replay(write_bag(tmp_path / "bag", [blob((0, 0, 1), 0), broken, blob((2, 0, 1), 2)]), [0, 1, 2]).results
    assert [result["status"] for result in results] == ["found", "no_scene", "found"]
    assert "truncated" in results[1]["message"]


def test_a_missing_transform_is_named_with_the_known_frames(replay, tmp_path):
    messages = [transform("odom", "base", 0, (0, 0, 0), topic="/tf_static"), blob((0, 0, 1), 0), blob((0, 0, 1), 5)]
    ended = replay(write_bag(tmp_path / "bag", messages), [0, None], "--frame", "odom")
    assert ended.code == 2 and not ended.out
    assert "TF has no frame 'sensor'. Known frames: base, odom" in ended.err and "--frame" in ended.err


def test_a_bag_without_a_cloud_or_with_an_unknown_type_lists_what_it_has(replay, tmp_path):
    types = get_typestore(Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg("float32[] ranges", "livox/msg/CustomMsg"))
    custom = "/lidar", 0, types.types["livox/msg/CustomMsg"](np.ones(3, np.float32))
    bag = write_bag(tmp_path / "bag", [custom], types=types)
    ended = replay(bag, [None])
    assert ended.code == 2 and "no point cloud topic" in ended.err and "CustomMsg, an unknown type" in ended.err
    ended = replay(bag, [None], "--cloud-topic", "/lidar")
    assert ended.code == 2 and "livox/msg/CustomMsg, which is unknown" in ended.err
    mixed = write_bag(tmp_path / "mixed", [custom, blob((0, 0, 1), 1)], "sqlite", types)
    ended = replay(mixed, [None])
    assert ended.centers == [[0, 0, 1]] and "passed over: /lidar (livox/msg/CustomMsg)" in ended.err


def test_a_choice_of_topics_is_listed_and_the_nodes_own_output_is_no_choice(replay, tmp_path):
    topics = ["/front/points", "/grounding/target_points", "/fused_points", "/wrist/points"]
    messages = [blob((i, 0, 1), 0, topic=topic) for i, topic in enumerate(topics)]
    assert replay(write_bag(tmp_path / "one", messages[:3]), [None]).centers == [[0, 0, 1]]
    bag = write_bag(tmp_path / "two", messages)
    ended = replay(bag, [None])
    assert ended.code == 2 and all(word in ended.err for word in ("/front/points", "/wrist/points", "--cloud-topic"))
    assert replay(bag, [None], "--cloud-topic", "wrist/points").centers == [[3, 0, 1]]
    assert replay(bag, [None], "--cloud-topic", topics[0], "--cloud-topic", topics[3]).centers == [[1.5, 0, 1]]


def moving_camera(is_compressed=False):
    """It sees a red block, and then turns to a blue one."""
    world, messages = [block(-1, 0, 0.2, RED), block(1, 0, 0.2, BLUE)], []
    for seconds, x in enumerate([-1, 1]):
        pose = look_at((x, -0.6, 0.5), (x, 0, 0))
        messages += rgbd(*render(world, pose, width=96), seconds, is_compressed)
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
        messages.append(transform("map", OPTICAL, seconds, pose[:3, 3], quaternion, late_sec=0.01))
    return messages


@pytest.mark.parametrize(("kind", "is_compressed"), [("mcap", False), ("ros1", False), ("sqlite", True)])
def test_depth_and_colour_are_found_and_fused(replay, one_box, tmp_path, kind, is_compressed):
    grey = np.zeros((72, 96), np.uint16)
    others = [
        ("/camera/depth/image_rect_raw", 0, image(grey + 500, "16UC1", 0, "depth_optical_frame")),
        ("/camera/depth/camera_info", 0, camera_info(np.eye(3), grey.shape, 0, "depth_optical_frame")),
        ("/camera/ir/image_raw", 0, image(grey, "16UC1", 0)),
    ]
    bag = write_bag(tmp_path / "bag", others + moving_camera(is_compressed), kind)
    first, both = replay(bag, [0.5, None], "--frame", "map").centers
    assert first == pytest.approx([-1, 0, 0.1], abs=0.02) and both == pytest.approx([0, 0, 0.1], abs=0.02)
    (cloud,) = one_box.clouds
    assert np.median(points_of(cloud, RED)[:, 0]) < -0.9 and np.median(points_of(cloud, BLUE)[:, 0]) > 0.9
    assert len(cloud.views) == 2

    assert replay(bag, [None]).results[0]["frame"] == OPTICAL
    assert not len(points_of(one_box.clouds[0], RED))


def test_the_map_and_the_answers_may_have_frames_of_their_own(replay, tmp_path):
    (tmp_path / "two.yaml").write_text(
        "/**/fusion: {ros__parameters: {working_frame: map}}\n/**/grounding: {ros__parameters: {working_frame: earth}}"
    )
    far = [transform("earth", "map", seconds, (100, 0, 0)) for seconds in (0, 0.9)]
    bag = write_bag(tmp_path / "bag", by_time(moving_camera() + far))
    assert replay(bag, [None], "--params", "two.yaml").centers[0] == pytest.approx([99, 0, 0.1], abs=0.02)


def test_images_whose_stamps_never_match_are_explained(replay, tmp_path):
    messages = [m for m in moving_camera() if m[0] != "/camera/color/image_raw"]
    messages += [("/camera/color/image_raw", t, image(np.zeros((72, 96, 3), np.uint8), "rgb8", t)) for t in (0.3, 1.3)]
    ended = replay(write_bag(tmp_path / "bag", by_time(messages)), [None])
    assert ended.code == 2 and "never match" in ended.err and "image_slop_sec" in ended.err


def test_compressed_float_depth_and_swapped_colours():
    depth = np.array([[0.5, 2.0], [np.nan, 7.5]])
    scale, offset = 100 * 101, 1 - 100 * 101 / 10
    inverse = np.nan_to_num(scale / depth + offset).astype(np.uint16)
    message = compressed(inverse, "32FC1; compressedDepth png", 0, struct.pack("<iff", 0, scale, offset))
    np.testing.assert_allclose(decode_depth(uncompressed(message)), depth, rtol=1e-3)
    red = np.full((2, 2, 3), RED, np.uint8)
    for form, stored in [
        ("png", red),
        ("bgr8; png compressed bgr8", red),
        ("rgb8; png compressed rgb8", red[..., ::-1]),
    ]:
        assert (decode_color(uncompressed(compressed(stored, form, 0))) == red).all()


def test_the_bags_own_sentences_are_asked_when_they_were_said(vg3d, tmp_path):
    messages = [blob((0, 0, 1), 0), text("one", 1), blob((1, 0, 1), 1), text("?!", 1.5), blob((2, 0, 1), 2)]
    messages += [text("two", 3), text("<robot/>", 3, "/robot_description"), text("fine", 3, "/status")]
    ended = vg3d("replay", write_bag(tmp_path / "bag", messages), "--json")
    assert [(r["text"], r["time"], r["status"]) for r in ended.results] == [
        ("one", 1, "found"),
        ("?!", 1.5, "error"),
        ("two", 3, "found"),
    ]
    assert ended.centers == [[1, 0, 1], None, [2, 0, 1]]
    assert "--queries" in vg3d("replay", write_bag(tmp_path / "mute", messages[:1])).err


def test_scenes_are_tracked_for_the_bags_commands_for_follow_ups_and_on_request(vg3d, replay, one_box, tmp_path):
    bag = write_bag(tmp_path / "bag", [m for i in range(3) for m in (blob((i, 0, 1), i), text("it", i))])
    for run, expected in [
        (lambda: vg3d("replay", bag), [False, True, True]),
        (lambda: replay(bag, [0, 1, 2], "--track"), [False, True, True]),
        (lambda: replay(bag, [0, 1, {"text": "the left one", "time": 2, "follow_up": True}]), [False, False, True]),
    ]:
        one_box.had_previous.clear()
        assert run().code == 0 and one_box.had_previous == expected


def test_a_cut_bag_answers_up_to_the_cut_and_says_where_it_is(replay, tmp_path):
    file = write_bag(tmp_path / "bag", [blob((i, 0, 1), i, count=9000) for i in range(10)]) / "bag.mcap"
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.55)])
    ended = replay(file.parent, [2, None, 8])
    assert ended.centers == [[2, 0, 1], [4, 0, 1], None]
    assert "cut off at 4.00 s" in ended.results[2]["message"]
    assert "stopped at 4.00 s" in ended.err and "stopped at 4.00 s" in ended.json["bags"][0]["damage"][0]


@pytest.mark.parametrize("kind", ["mcap", "sqlite", "ros1"])
def test_a_bag_ten_times_as_long_takes_the_same_memory(replay, tmp_path, kind):
    def peak_bytes(name, seconds):
        messages = (
            message
            for t in np.arange(0, seconds, 0.2)
            for message in (transform("map", "sensor", t, (0, 0, 0)), blob((0, 0, 1), t, count=20_000))
        )
        bag = write_bag(tmp_path / name, messages, kind)
        tracemalloc.start()
        assert all(replay(bag, np.arange(1, seconds, 2.0).tolist(), "--frame", "map").centers)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes("imports", 2)
    assert peak_bytes("long", 40) < 1.2 * peak_bytes("short", 4)
