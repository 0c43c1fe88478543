"""The ROS tests need the workspace that run.sh builds and sources. Without it they skip."""

import importlib.util
import os

import pytest

ROS = os.environ.get("VG3D_TEST_ROS")
NEED_NO_ROS = {"test_pointcloud2.py"}


class SkippedModule(pytest.Module):
    def collect(self):
        reason = os.environ.get("VG3D_TEST_ROS_MISSING", "needs a colcon workspace: run `make test-ros`")
        pytest.skip(f"{self.path.name}: {reason}")


def pytest_pycollect_makemodule(module_path, parent):
    if not ROS and module_path.name not in NEED_NO_ROS:
        return SkippedModule.from_parent(parent, path=module_path)
    return None


def pytest_report_header():
    if not ROS:
        return "ROS: none"
    helpers = {name: importlib.util.find_spec(name).origin for name in ("tf2_ros", "message_filters")}
    return [f"ROS: {ROS}", *(f"{name}: {'a stand-in' if 'stand_ins' in at else at}" for name, at in helpers.items())]


@pytest.fixture(scope="session")
def ros():
    import rclpy

    rclpy.init()
    yield
    rclpy.shutdown()
