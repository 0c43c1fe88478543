#!/usr/bin/env bash
# Creates .venv-ros: the ROS wheels on top of the packages of .venv, which itself never sees them.
set -euo pipefail
cd "$(dirname "$0")/../.."

ask() { "$1/bin/python" -c "import sysconfig, numpy; print($2)"; }

.venv/bin/python -m venv --clear .venv-ros
packages=$(ask .venv 'sysconfig.get_path("purelib")')
echo "import site; site.addsitedir('$packages')" >".venv-ros/${packages##*/.venv/}/vg3d_venv.pth"
.venv-ros/bin/python -m pip install --requirement test/ros/requirements.txt

# The wheels' CMake files name the include folders of the machine that built them.
includes=$(ask .venv-ros 'sysconfig.get_path("include") + ";" + numpy.get_include()')
sed -i "s|\"/opt/python/[^\"]*\"|\"$includes\"|" .venv-ros/share/*/cmake/export_*__rosidl_generator_pyExport.cmake

touch .venv-ros/.installed
