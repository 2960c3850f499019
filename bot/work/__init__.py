"""Longer work: pipelines, the board and its sources, and steering or stopping work."""
