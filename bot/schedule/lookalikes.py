"""Noticing that a new reminder may be an old one that is being moved under another name."""

import re

from bot.home.timetable import ScheduleSpec

WORD = re.compile(r"[a-z0-9]+|[^\W_]")
"""Outside ASCII each character counts as a word, since Chinese and Japanese put no spaces."""
FILLER = {"a", "an", "the", "to", "my", "remind", "reminder", "new", "moved", "提", "醒"}


def alike(old: ScheduleSpec, new: ScheduleSpec) -> bool:
    """Return whether two reminders say the same, or one of them has all of the other's name."""
    if not old.remind or not new.remind:
        return False
    if old.remind.strip().casefold() == new.remind.strip().casefold():
        return True
    return _names(old, new) or _names(new, old)


def _names(one: ScheduleSpec, other: ScheduleSpec) -> bool:
    name = _words(other.name)
    return bool(name) and name <= _words(f"{one.name} {one.remind}")


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.casefold())) - FILLER
