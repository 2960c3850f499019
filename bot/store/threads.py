"""Which places share a chat.

A persona has one chat, and so one context, for each thread. Places can share a thread, since a
letter names the place for its answer. Only places that the same person reads may share one, or
private context would leak.
"""

import re

from bot.store.rows import OWNER

LOCAL_CHANNELS = ("terminal", "web")
TELEGRAM_PLACE = re.compile(r"telegram:[^:]*:(?P<chat>-?\d+):(?P<topic>.*)", re.DOTALL)


def is_local(place: str) -> bool:
    """Return whether a place is a terminal or the dashboard, which do not say who is typing."""
    return place.partition(":")[0] in LOCAL_CHANNELS


def audience_of(place: str, first_owner: int | None) -> str:
    """Return a key that is equal for places that the same people read.

    The terminal and the dashboard count as the first owner's. A home with no owners has `OWNER`.
    """
    if place == OWNER or is_local(place):
        return OWNER if first_owner is None else f"user:{first_owner}"
    if not (telegram := TELEGRAM_PLACE.fullmatch(place)):
        return place
    chat = int(telegram["chat"])
    return f"user:{chat}" if chat > 0 else f"group:{chat}"


def is_group(place: str) -> bool:
    telegram = TELEGRAM_PLACE.fullmatch(place)
    return bool(telegram and int(telegram["chat"]) < 0)


def thread_of(place: str, first_owner: int | None) -> str:
    """Return the thread that a message sent at a place belongs to.

    An owner's private places share one. Each group, and each topic that an owner named, has its
    own. A thread's name is also accepted, and gives the name that the thread has now.
    """
    telegram = TELEGRAM_PLACE.fullmatch(place)
    if telegram and (int(telegram["chat"]) < 0 or telegram["topic"].isdecimal()):
        return place
    return audience_of(place, first_owner)
