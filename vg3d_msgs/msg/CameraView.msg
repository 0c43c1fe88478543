# One look of a camera at a fused map.

# The camera's frame, and when it looked.
std_msgs/Header header

# That frame in the map's frame.
geometry_msgs/Pose pose

# The pinhole intrinsics of the image, row by row, as in sensor_msgs/CameraInfo.
float64[9] k

# In rgb8. Empty if the source is a plain cloud.
sensor_msgs/Image image
