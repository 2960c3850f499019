"""The owner's files as validated, immutable values."""
