cmake_minimum_required(VERSION 3.16)
project(vg3d_msgs)

find_package(action_msgs REQUIRED)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/WaitForObject.action
  msg/Answer.msg
  msg/CameraView.msg
  msg/CameraViews.msg
  msg/GroundedObject.msg
  msg/Option.msg
  msg/Reason.msg
  msg/SceneChanges.msg
  srv/GroundObject.srv
  srv/ListObjects.srv
  srv/TeachName.srv
  DEPENDENCIES action_msgs geometry_msgs sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
