# docker build --tag vg3d .                                   (--build-arg ROS_DISTRO=humble for Humble)
# docker run --rm -it --network host --ipc host vg3d          (the demo, without RViz)
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
# For an NVIDIA GPU: --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
SHELL ["/bin/bash", "-c"]
WORKDIR /vg3d

COPY package.xml .
COPY vg3d_msgs/package.xml vg3d_msgs/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libportaudio2 python3-venv \
    && rosdep update --rosdistro "$ROS_DISTRO" \
    && DEBIAN_FRONTEND=noninteractive rosdep install --from-paths . vg3d_msgs --ignore-src -y \
    && rm -rf /var/lib/apt/lists/*

RUN python3 -m venv --system-site-packages /opt/venv
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1
RUN pip install --upgrade pip && pip install torch --index-url "$TORCH_INDEX"

COPY . .
RUN pip install '.[speech]' 'numpy<2' 'setuptools<80' \
    && source "/opt/ros/$ROS_DISTRO/setup.bash" \
    && python -m colcon build --base-paths . vg3d_msgs \
    && rm -rf build log

# Downloads the text encoder, so that the image needs no network.
RUN python -c 'import vg3d_core; vg3d_core.Grounder().warm_up()'

ENTRYPOINT ["/bin/bash", "-c", "source /vg3d/install/setup.bash && exec \"$@\"", "vg3d"]
CMD ["ros2", "launch", "vg3d_ros", "demo.launch.py", "rviz:=false"]
