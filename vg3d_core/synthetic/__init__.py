"""Generated scenes and sentences, for training and for the demo."""
