"""A run's results as files."""
