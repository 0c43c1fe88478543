"""From a cloud to a scene: level, segment, name, fit boxes."""
