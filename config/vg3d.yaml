# Every parameter of the three nodes, at its default. They are read once, at the start.
# Copy this file, or only the lines that you change, and launch with params_file:=YOUR_FILE.
# ROS cannot read an empty list, so [""] stands for one.

/**/grounding:
  ros__parameters:
    # false leaves configuring and activating to a lifecycle manager.
    autostart: true

    # What the scenes are made of: points (PointCloud2), or detections (your own detector's Detection3DArray).
    input: points
    # The names of the detector's classes, if it gives them as numbers: class 0 first.
    class_names: [""]

    # The frame of the answers. Its z must point up, unless it is a camera's frame, and it should stand still while
    # an answer is in use: on a mobile robot, choose odom or map. With "" the node needs no TF: it answers in the
    # cloud's own frame and estimates which way is up.
    working_frame: base_link
    # The frame from whose origin "left" and "behind" are judged, unless a request names one. With "", the camera.
    viewpoint_frame: ""
    # The TF frames that are broadcast at a found target and at its destination.
    target_frame: vg3d_target
    destination_frame: vg3d_destination

    # Of the cloud subscription: auto (as the publisher), reliable or best_effort.
    reliability: auto
    # How long a cloud waits for the transform at its stamp.
    tf_timeout_sec: 1.0
    # A scene expires this long, plus twice the time that segmenting a cloud last took, after its cloud was taken.
    # 0 means never, for a map that is published once.
    max_scene_age_sec: 10.0
    # How far an object may move between two scenes and keep its id and its frame. With 0, both end with its place.
    max_move_m: 1.0
    # Which boxes go into MoveIt's planning scene, where moveit_msgs is installed: none, target or all.
    collision_objects: target

    # /diagnostics warns when a cloud or a sentence takes longer than this.
    slow_perception_sec: 10.0
    slow_grounding_sec: 0.5

    # The grounding model.
    model: default
    # fast finds objects by geometry. fine also asks SAM 2 about the camera's picture, which takes seconds on a CPU.
    quality: fast
    # cpu or cuda. With "", CUDA if there is one.
    device: ""
    # A folder of trained weights. With "", the shipped ones.
    weights: ""
    # The text encoder's hub name, or its folder on a robot with no network. With "", the model's own.
    text_encoder: ""
    # SAM 2's hub name or folder, for the quality fine. With "", the usual one.
    mask_model: ""
    # SigLIP 2's hub name or folder. With "", the usual one.
    image_model: ""
    # A text file of your own names for things, one on each line.
    vocabulary: ""

/**/fusion:
  ros__parameters:
    # PointCloud2 topics, one for each sensor. With none here or in depth_topics, the topic 'points'.
    cloud_topics: [""]
    # Depth image topics, one for each camera.
    depth_topics: [""]
    # The CameraInfo topic of each depth topic.
    camera_info_topics: [""]
    # The colour image topic that each depth topic is registered to.
    color_topics: [""]
    # Of the subscriptions. auto matches the publishers. One of: auto, reliable, best_effort.
    reliability: auto
    # How far the stamps of a depth and a colour image may differ.
    image_slop_sec: 0.02
    # How far the stamps of different sensors may differ.
    sensor_slop_sec: 0.1
    # The map's frame. Empty: the first sensor's own frame, and each update replaces the map.
    working_frame: base_link
    # How long a reading waits for the transform at its stamp.
    tf_timeout_sec: 1.0
    # How often the map is updated at most. Other readings are dropped.
    max_rate_hz: 15.0
    # How often the map is published while it is being updated.
    publish_rate_hz: 2.0
    # The finest voxel. Far surfaces get 2, 4, ... times this.
    voxel_size_m: 0.005
    # How far two readings of a surface at 1 m may differ. Raise it for a noisy sensor.
    depth_tolerance_m: 0.02
    # Points nearer to their sensor are left out.
    min_range_m: 0.1
    # Points farther from their sensor are left out.
    max_range_m: 5.0
    # The lowest x, y and z that the map holds, in the working frame.
    workspace_min_m: [-10000.0, -10000.0, -10000.0]
    # The highest x, y and z that the map holds, in the working frame.
    workspace_max_m: [10000.0, 10000.0, 10000.0]
    # Beyond this many, the oldest voxels are thinned and then dropped.
    max_voxels: 500000
    # How many camera views are published with the map.
    max_views: 4
    # How long something that is no longer seen stays. 0: no limit.
    memory_sec: 0.0

/**/speech:
  ros__parameters:
    # Part of the microphone's name. Empty: the system's default input.
    microphone: ""
    # A topic to listen to in place of a microphone.
    audio_topic: ""
    # Of a topic that does not tell: MP3, or a PCM format such as S16LE.
    audio_encoding: S16LE
    # Of a topic that does not tell.
    audio_rate_hz: 16000
    # Of a topic that does not tell.
    audio_channels: 1
    # Of the audio subscription. auto: as its publisher. One of: auto, reliable, best_effort.
    reliability: auto
    # What each command must open with, such as robot. Empty: nothing.
    wake_word: ""
    # The pause that ends a command.
    pause_sec: 0.8
    # A command that is understood later than this is dropped.
    max_delay_sec: 10.0
    # The Whisper model's hub name or folder.
    whisper_model: openai/whisper-base.en
    # Where Whisper runs. One of: cpu, cuda.
    whisper_device: cpu
    # How many CPU threads Whisper uses.
    whisper_threads: 1
