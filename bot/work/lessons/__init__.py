"""Lessons: rules that a persona proposes after the owner has corrected its work.

`corrections.py` notes a correction, with no model call. Later, `drafting.py` asks a model for the
rule, `team/lesson_messages.py` shows it, and `deciding.py` carries out Keep, Refuse and Undo.
"""
