"""The ROS tests need the workspace that run.sh builds and sources. Without it they skip."""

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
    import tf2_ros

    return f"ROS: {ROS}; tf2_ros: {'a stand-in' if 'stand_ins' in tf2_ros.__file__ else tf2_ros.__file__}"


@pytest.fixture(scope="session")
def ros():
    import rclpy

    rclpy.init()
    yield
    rclpy.shutdown()
