"""Readers for the benchmark and training data."""
