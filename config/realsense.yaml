# An Intel RealSense beside an arm whose base is base_link. Start the camera with depth aligned to colour:
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true
# and publish your calibration from base_link to camera_link. With a camera alone, add working_frame:=camera_link.

/**/fusion:
  ros__parameters:
    depth_topics: [/camera/camera/aligned_depth_to_color/image_raw]
    camera_info_topics: [/camera/camera/aligned_depth_to_color/camera_info]
    color_topics: [/camera/camera/color/image_raw]
    working_frame: base_link
    # The depth noise grows with the square of the distance.
    max_range_m: 2.5

/**/grounding:
  ros__parameters:
    working_frame: base_link
    max_scene_age_sec: 3.0
