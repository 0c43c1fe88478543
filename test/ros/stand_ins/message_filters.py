"""The part of message_filters that the fusion node uses, for machines that have only the ROS wheels."""

from vg3d_core.replay.synchronizer import ApproximateTimeSynchronizer, SimpleFilter

__all__ = ["ApproximateTimeSynchronizer", "SimpleFilter"]
