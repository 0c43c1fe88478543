# The release of pointnet2_ops whose interface this keeps, so that requirements which pin it are met.
__version__ = "3.0.0+vg3d.0.1.0"
