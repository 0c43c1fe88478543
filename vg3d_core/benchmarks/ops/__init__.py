"""The point operations beside their peers."""
