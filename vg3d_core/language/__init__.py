"""From a sentence to the words that the model reads."""
