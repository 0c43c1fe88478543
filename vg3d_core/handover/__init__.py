"""What a manipulator needs of an answer: axes to grasp by, and the same objects in later scenes."""
