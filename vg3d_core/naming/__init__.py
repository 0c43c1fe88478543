"""Open vocabulary: how objects look, what they are called, and which of them a phrase may mean."""
