"""Scenes and wordings that test the model's language. Training must never use them."""
