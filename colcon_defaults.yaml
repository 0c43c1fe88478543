# colcon stops at the first package.xml that it meets, so it would miss vg3d_msgs inside the root package.
build:
  base-paths: [., vg3d_msgs]
list:
  base-paths: [., vg3d_msgs]
