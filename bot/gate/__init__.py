"""The check that every tool call passes, and the cards that it raises."""
