"""Linear as a mirror of the board."""
