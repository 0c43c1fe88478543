# The grounding node's parameters, at their defaults. They are read once, at the start.
/**/grounding:
  ros__parameters:
    # The frame of the answers. Its z must point up, and it should stand still while an answer is in use:
    # on a mobile robot, choose odom or map. With "" the node needs no TF: it answers in the cloud's own
    # frame and estimates which way is up.
    working_frame: base_link

    # The TF frame that is broadcast at a found target.
    target_frame: vg3d_target

    # How long a cloud waits for the transform at its stamp.
    tf_timeout_sec: 1.0

    # How long after its cloud arrived a scene is used. Keep it above twice the time that perception takes.
    # 0 means no limit, for a map that is published once.
    max_scene_age_sec: 60.0

    # The grounding model.
    model: default

    # cpu or cuda. With "", CUDA if there is one.
    device: ""

    # A folder of trained weights. With "", the shipped ones.
    weights: ""

    # The text encoder's hub name, or its folder on a robot with no network. With "", the model's own.
    text_encoder: ""
