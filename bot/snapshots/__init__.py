"""Snapshots of a project's files, which say what a command changed and let Undo take it back.

Nothing here runs git or any other program, so a project's settings, filters and hooks never run.
Every function blocks: call it on a thread.
"""
