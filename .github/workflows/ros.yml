name: ROS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      # Fast DDS passes clouds through shared memory, of which Docker grants 64 MB by default.
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v4
      - name: Install the ROS dependencies, and the optional ones
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths . vg3d_msgs --ignore-src --skip-keys rviz2 -y
          apt-get install --yes "ros-$ROS_DISTRO-vision-msgs" "ros-$ROS_DISTRO-moveit-msgs"
      - name: Build and test
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make test

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    steps:
      - uses: actions/checkout@v4
      - run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} --tag vg3d .
      - name: Launch the demo, and ask it for a pre-grasp pose
        run: |
          docker run --detach --name demo --shm-size 1g vg3d
          timeout 300 bash -c 'until docker logs demo 2>&1 | grep -q "Now ask"; do sleep 5; done'
          docker exec demo bash -c 'source install/setup.bash && ros2 run vg3d_ros pregrasp_example "the couch"'
      - if: failure()
        run: docker logs demo
