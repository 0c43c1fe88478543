"""Pictures of answers, drawn on the CPU with NumPy and Pillow: no display and no OpenGL."""

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
