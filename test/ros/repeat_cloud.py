"""Usage: repeat_cloud.py FILE TOPIC. Publishes a serialised PointCloud2 as a camera driver would, until stopped."""

import sys
import time
from pathlib import Path

import rclpy
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

file, topic = sys.argv[1:]
cloud = Path(file).read_bytes()
rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("camera")
publisher = node.create_publisher(PointCloud2, topic, qos_profile_sensor_data)
while True:
    publisher.publish(cloud)
    time.sleep(0.5)
