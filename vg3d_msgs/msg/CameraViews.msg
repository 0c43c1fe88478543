# The views behind a fused cloud. It is published just before that cloud.

# Equal to the fused cloud's header.
std_msgs/Header header

# Newest first.
CameraView[] views
