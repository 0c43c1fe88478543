"""The fusion node as a process, fed over DDS by cameras in a world of boxes."""

import array
import contextlib
import copy
import itertools

import numpy as np
import pytest
from box_world import BLUE, EYE, RED, TABLE, block, look_at, points_of, render
from builtin_interfaces.msg import Time
from ros_harness import BEST_EFFORT, LATCHED, RELIABLE, NodeProcess, Peer, cloud_message, transform_message, values
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from vg3d_core import Cloud
from vg3d_core.io.image import decode_color
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_msgs.msg import CameraViews

WORLD = [TABLE, block(0, 0)]
FRONT, BACK = look_at(EYE), look_at((0, 0.6, 0.5))
AWAY = look_at((1, -0.6, 0.5), (1, 0, 0))
RGBD = {"depth_topics": ["depth"], "color_topics": ["color"], "camera_info_topics": ["info"]}

_seconds = itertools.count(1000)


def later():
    return Time(sec=next(_seconds))


def shifted(stamp, milliseconds):
    return Time(sec=stamp.sec, nanosec=stamp.nanosec + milliseconds * 10**6)


def image_message(pixels, encoding, header):
    data = array.array("B", pixels.tobytes())
    height, width = pixels.shape[:2]
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


def cloud_of(boxes, pose, frame_id, stamp):
    cloud = Cloud.from_rgbd(*render(boxes, pose, width=120))
    return cloud_message(cloud.xyz, cloud.rgb, frame_id, stamp)


def red_points(message):
    return points_of(decode_pointcloud2(message), RED)


class Rig(Peer):
    """The sensors and TF of a robot. It records what the node publishes."""

    def __init__(self, namespace, server, topics):
        super().__init__(namespace, server)
        self.server, self.base, self.camera = server, f"{namespace}/base_link", f"{namespace}/camera_optical"
        self.maps, self.views = self.record(PointCloud2, "fused_points"), self.record(CameraViews, "fused_views")
        self.publishers = {name: self.node.create_publisher(kind, name, qos) for name, (kind, qos) in topics.items()}

    def place(self, frame_id, pose, stamp, parent=None, static=False):
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
        transform = transform_message(parent or self.base, frame_id, stamp, pose[:3, 3], quaternion)
        self.publish_transforms(transform, static=static)

    def images(self, boxes, pose, stamp, frame_id=None):
        depth, rgb, K = render(boxes, pose, width=120)
        header = Header(frame_id=frame_id or self.camera, stamp=stamp)
        return {
            "info": CameraInfo(header=Header(frame_id=header.frame_id), height=90, width=120, k=K.ravel()),
            "depth": image_message((depth * 1000).round().astype("<u2"), "16UC1", header),
            "color": image_message(rgb[..., ::-1], "bgr8", copy.deepcopy(header)),
        }

    def send(self, messages):
        for topic, message in messages.items():
            self.publishers[topic].publish(message)

    @contextlib.contextmanager
    def repeating(self, action):
        """As a sensor does, and because the first messages of a new publisher can be lost."""
        action()
        timer = self.node.create_timer(0.1, action)
        yield
        self.node.destroy_timer(timer)

    def fused(self, stamp, action):
        """The map with this stamp, for which `action` is repeated."""
        self.maps.clear()
        with self.repeating(action):
            return self.wait_for(lambda: [m for m in self.maps if m.header.stamp == stamp and m.width])[0]

    def shoot(self, boxes, pose=FRONT, stamp=None):
        """The map after the RGB-D camera has seen `boxes` from `pose`."""
        stamp = stamp or later()
        messages = self.images(boxes, pose, stamp)
        return self.fused(stamp, lambda: (self.place(self.camera, pose, stamp), self.send(messages)))

    def views_of(self, cloud):
        return self.wait_for(lambda: [m for m in self.views if m.header == cloud.header])[-1].views

    def complaint(self, messages, pattern):
        with self.repeating(lambda: self.send(messages)):
            return self.wait_for_diagnostic(pattern)

    def reset(self):
        return self.call(Trigger, "fusion/reset")


@contextlib.contextmanager
def start(namespace, folder, topics, **parameters):
    parameters = {"working_frame": f"{namespace}/base_link", "publish_rate_hz": 20, "tf_timeout_sec": 0.3, **parameters}
    with NodeProcess(namespace, folder, node="fusion", **parameters) as server, Rig(namespace, server, topics) as rig:
        yield rig


@pytest.fixture(scope="module")
def rgbd_rig(ros, tmp_path_factory):
    topics = {"depth": (Image, BEST_EFFORT), "color": (Image, RELIABLE), "info": (CameraInfo, LATCHED)}
    with start("rgbd", tmp_path_factory.mktemp("rgbd"), topics, **RGBD) as rig:
        rig.shoot(WORLD)
        yield rig
        assert rig.server.interrupt() == 0


@pytest.fixture
def rig(rgbd_rig):
    for _ in range(3):  # each call lets the node take one more message that the last test has left in its queues
        rgbd_rig.reset()
    return rgbd_rig


def test_depth_and_colour_become_a_map_with_its_picture(rig):
    cloud = rig.shoot(WORLD)
    red = red_points(cloud)
    assert cloud.header.frame_id == rig.base
    assert [*red.min(0), *red.max(0)] == pytest.approx([-0.03, -0.03, 0, 0.03, 0.03, 0.06], abs=0.008)

    (view,) = rig.views_of(cloud)
    _, rgb, K = render(WORLD, FRONT, width=120)
    assert (view.header.frame_id, view.header.stamp, view.image.encoding) == (rig.camera, cloud.header.stamp, "rgb8")
    assert values(view.pose.position) == pytest.approx(EYE)
    assert Rotation.from_quat(values(view.pose.orientation)).as_matrix() == pytest.approx(FRONT[:3, :3], abs=1e-6)
    assert np.array_equal(decode_color(view.image), rgb)
    assert view.k == pytest.approx(K.ravel())


def test_a_moved_object_leaves_no_ghost_and_one_out_of_view_stays(rig):
    rig.shoot([TABLE, block(-0.1, 0)])
    red = red_points(rig.shoot([TABLE, block(0.1, 0)]))
    assert red[:, 0].min() == pytest.approx(0.07, abs=0.005)
    cloud = rig.shoot([TABLE], AWAY)
    assert len(red_points(cloud)) == len(red)
    assert [view.pose.position.x for view in rig.views_of(cloud)] == pytest.approx([1, 0])


def test_a_reading_is_placed_by_the_transform_at_its_own_stamp(rig):
    before, stamp, after = later(), later(), later()
    messages, step = rig.images(WORLD, FRONT, stamp), 0.4 * np.eye(4, k=3)
    rig.place(rig.camera, FRONT - step, before)
    rig.send(messages)
    rig.listen(0.1)
    rig.place(rig.camera, FRONT + step, after)
    red = red_points(rig.fused(stamp, lambda: rig.send(messages)))
    assert (red[:, 0].min(), red[:, 0].max()) == pytest.approx((-0.03, 0.03), abs=0.005)


def test_depth_is_not_paired_with_the_colour_of_the_frame_before(rig):
    stamp = later()
    lone_color = rig.images([TABLE, block(0, 0, color=BLUE)], FRONT, stamp)["color"]
    messages = rig.images(WORLD, FRONT, shifted(stamp, 33))
    rig.place(rig.camera, FRONT, shifted(stamp, 33))
    rig.send({"color": lone_color})
    rig.listen(0.2)
    rig.send({"depth": messages["depth"]})
    rig.listen(0.2)
    assert len(red_points(rig.fused(shifted(stamp, 33), lambda: rig.send(messages)))) > 50


def test_reset_empties_the_map_and_says_so(rig):
    rig.shoot(WORLD)
    assert rig.reset().success
    rig.wait_for(lambda: rig.maps[-1].width == 0)
    cloud = rig.shoot(WORLD, AWAY)
    assert (len(red_points(cloud)), len(rig.views_of(cloud))) == (0, 1)


def test_when_one_input_stops_so_does_the_map_and_the_topic_is_named(rig):
    last = rig.shoot(WORLD).header.stamp
    with rig.repeating(lambda: rig.send({"color": rig.images(WORLD, FRONT, later())["color"]})):
        assert rig.wait_for_diagnostic("input /rgbd/depth: Nothing has arrived on /rgbd/depth").level == b"\1"
        rig.maps.clear()
        rig.wait_for_diagnostic(r"synchronisation: .* Silent: /rgbd/depth\.$")
        rig.wait_for_diagnostic("map: .* not published")
    assert rig.maps == []
    assert rig.views[-1].header.stamp == last


def test_inputs_that_never_synchronise_are_explained(rig):
    messages = rig.images(WORLD, FRONT, later())
    messages["color"].header.stamp = shifted(messages["depth"].header.stamp, 400)
    status = rig.complaint(messages, "never synchronise")
    assert "/rgbd/depth 0.400 s" in status.message
    assert "image_slop_sec" in status.message


def test_a_missing_frame_is_named(rig):
    messages = rig.images(WORLD, FRONT, later(), frame_id="nowhere")
    status = rig.complaint(messages, f"/rgbd/depth.* TF has no frame 'nowhere'.*{rig.base}.*working_frame")
    assert status.level == b"\2"


def test_bad_images_are_explained_and_publish_nothing(rig):
    good = rig.shoot(WORLD).header.stamp
    millimetres = array.array("B", np.full((90, 120), 800, "<f4").tobytes())
    for topic, changes, cause in [
        ("color", {"encoding": "h264"}, "encoding 'h264'"),
        ("depth", {"encoding": "32FC1", "data": millimetres}, "implausible scale"),
        ("depth", {"data": array.array("B", bytes(90 * 120 * 2))}, "no valid point"),
        ("depth", {"height": 2**32 - 1}, "4294967295 pixels"),
    ]:
        stamp = later()
        messages = rig.images(WORLD, FRONT, stamp)
        rig.place(rig.camera, FRONT, stamp)
        for name, value in changes.items():
            setattr(messages[topic], name, value)
        rig.complaint(messages, cause)
    assert rig.maps[-1].header.stamp == good

    messages["info"].k = np.full(9, np.nan)
    rig.complaint({**rig.images(WORLD, FRONT, stamp), "info": messages["info"]}, "calibrate the camera")
    messages = rig.images(WORLD, FRONT, Time(sec=-5))
    with rig.repeating(lambda: rig.send(messages)):
        rig.wait_for(lambda: "negative stamp" in rig.server.log)
    assert len(red_points(rig.shoot(WORLD))) > 50


def test_a_map_in_base_link_is_cleared_when_the_robot_drives(rig):
    def shoot_at(odom_x, pose):
        stamp = later()
        rig.place(rig.base, np.eye(4) + odom_x * np.eye(4, k=3), stamp, parent="rgbd/odom")
        return rig.shoot(WORLD, pose, stamp)

    shoot_at(0, FRONT)
    rig.listen(2.1)  # the node looks for odom every 2 s
    shoot_at(0, FRONT)
    assert len(red_points(shoot_at(0, AWAY))) > 50
    assert len(red_points(shoot_at(0.1, AWAY))) == 0


def test_two_clouds_from_a_bag_that_loops_under_simulated_time(ros, tmp_path):
    topics = {"front": (PointCloud2, RELIABLE), "back": (PointCloud2, RELIABLE), "/clock": (Clock, BEST_EFFORT)}
    with start("bag", tmp_path, topics, cloud_topics=["front", "back"], use_sim_time=True) as rig:
        rig.place("bag/back", BACK, Time(), static=True)

        def play(seconds, boxes, pose):
            stamp = Time(sec=seconds)
            front, back = (
                cloud_of(boxes, pose, "bag/front", stamp),
                cloud_of([TABLE], BACK, "bag/back", shifted(stamp, 40)),
            )
            messages = {"/clock": Clock(clock=stamp), "front": front, "back": back}
            return rig.fused(back.header.stamp, lambda: (rig.place("bag/front", pose, stamp), rig.send(messages)))

        for _ in range(2):
            cloud = play(10, [TABLE], FRONT)
            assert len(red_points(cloud)) == 0
            views = [(view.header.frame_id, view.pose.position.y, view.image.width) for view in rig.views_of(cloud)]
            assert views == [("bag/back", pytest.approx(0.6), 0), ("bag/front", pytest.approx(-0.6), 0)]
            assert decode_pointcloud2(cloud).xyz[:, 2] == pytest.approx(0, abs=1e-4)

            assert red_points(play(200, [TABLE, block(1, 0)], AWAY))[:, 0].mean() == pytest.approx(1, abs=0.01)
            for seconds in range(201, 215):  # without partners, these fill the synchroniser's queue
                rig.send({"front": cloud_of([TABLE], AWAY, "bag/front", Time(sec=seconds))})
                rig.listen(0.03)


def test_a_flood_of_clouds_is_dropped_and_the_newest_is_kept(ros, tmp_path):
    with start("flood", tmp_path, {"points": (PointCloud2, RELIABLE)}, working_frame="", max_rate_hz=2) as rig:
        first = cloud_of(WORLD, FRONT, "lone_camera", later())
        assert rig.fused(first.header.stamp, lambda: rig.send({"points": first})).header.frame_id == "lone_camera"

        cloud = cloud_of([TABLE, block(0.1, 0, color=BLUE)], FRONT, "lone_camera", later())
        for _ in range(200):
            cloud.header.stamp = later()
            rig.send({"points": cloud})
            rig.listen(0.002)
        last = rig.wait_for(lambda: rig.maps[-1].header.stamp == cloud.header.stamp and rig.maps[-1])
        assert len(red_points(last)) == 0
        counts = {pair.key: int(pair.value) for pair in rig.wait_for_diagnostic("map: ").values}
        assert counts["fused"] < counts["received"]
        assert len(rig.maps) < 100

        cloud.point_step = 7
        rig.complaint({"points": cloud}, "/flood/points was dropped. .* point_step of 7")
        far = cloud_message(np.full((9, 3), 800), None, "lone_camera", later())
        rig.complaint({"points": far}, "No point lies within the range .* in metres")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"depth_topics": ["depth"]}, "camera_info_topics needs as many"),
        ({"cloud_topics": ["no spaces"]}, "Cannot subscribe to 'no spaces'"),
        ({"min_range_m": 9}, "must be below max_range_m"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_its_name(tmp_path, parameters, cause):
    with NodeProcess("bad", tmp_path, node="fusion", **parameters) as server:
        assert server.process.wait(240) == 2
        assert cause in server.log
        assert "Traceback" not in server.log
