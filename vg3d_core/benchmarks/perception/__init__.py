"""Time perception on generated rooms and views."""
