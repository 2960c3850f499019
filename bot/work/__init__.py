"""Longer work: pipelines and the board."""
