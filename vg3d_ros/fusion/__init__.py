"""The fusion node: the clouds or depth images of several sensors in, one map out."""
