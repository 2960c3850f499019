"""A persona's Markdown memory: the file, its history, and search."""

from bot.memory.history import HistoryError
from bot.memory.memory import TEAM, Memory
from bot.memory.toolset import tools

__all__ = ["TEAM", "HistoryError", "Memory", "tools"]
