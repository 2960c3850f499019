"""Searching across the team: every memory and conversation for the owner, and who knows what."""
