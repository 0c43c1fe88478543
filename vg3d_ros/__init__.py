"""Thin ROS 2 nodes around vg3d_core."""
