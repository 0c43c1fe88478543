"""The speech node: a microphone or an audio topic in, commands out."""
