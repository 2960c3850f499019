"""The turn, and the window that the model sees."""
