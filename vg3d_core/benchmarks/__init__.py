"""Speed measurements, behind `vg3d bench`."""
