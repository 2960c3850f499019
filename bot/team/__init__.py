"""How personas work together."""
