"""Replay bags through the nodes' pipeline, without ROS, and score the answers. docs/replay.md is the manual."""
