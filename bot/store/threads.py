"""Which places share a chat."""


def thread_of(place: str) -> str:
    """Return the thread that a message sent at a place belongs to.

    A persona has one chat, and so one context, for each thread. Each place is a thread of its own.
    Places can share a thread, since a letter names the place for its answer. A group must never
    share one with a private chat, or private context would leak into it.
    """
    return place
