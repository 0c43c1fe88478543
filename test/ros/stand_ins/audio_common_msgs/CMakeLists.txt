cmake_minimum_required(VERSION 3.16)
project(audio_common_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/AudioData.msg
  msg/AudioDataStamped.msg
  msg/AudioInfo.msg
  DEPENDENCIES std_msgs
)
ament_package()
