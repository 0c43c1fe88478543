# A mobile robot that gathers a map of the rooms that it drives through, from the cloud of its RGB-D camera.
# For a map that something else has built, launch with fusion:=false cloud_topic:=THE_MAP, and set
# max_scene_age_sec to 0 if it is published only when it changes.

/**/fusion:
  ros__parameters:
    cloud_topics: [/camera/depth/points]
    # odom drifts, but map jumps at each loop closure, and the voxels would not jump with it.
    working_frame: odom
    voxel_size_m: 0.02
    max_range_m: 4.0
    max_rate_hz: 5.0
    publish_rate_hz: 0.5
    # Forget what was last seen before the drift could matter.
    memory_sec: 600.0

/**/grounding:
  ros__parameters:
    working_frame: map
    # "Left" and "behind" are judged from where the robot stands when it is asked.
    viewpoint_frame: base_link
    max_scene_age_sec: 30.0
    slow_perception_sec: 30.0
    collision_objects: none
