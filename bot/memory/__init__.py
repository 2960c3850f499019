"""A persona's Markdown memory: the file, its history, and search."""

from bot.memory.history import HistoryError
from bot.memory.memory import TEAM, TEAM_CHARS, Memory, memory_name
from bot.memory.results import describe, report

__all__ = [
    "TEAM",
    "TEAM_CHARS",
    "HistoryError",
    "Memory",
    "describe",
    "memory_name",
    "report",
]
