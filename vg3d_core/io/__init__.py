"""Reading and writing clouds and scenes."""
