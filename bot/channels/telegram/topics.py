"""A persona's own topic on the shared bot: made on first use, and again if it is deleted."""

from bot.channels.telegram.account import Account, Place
from bot.channels.telegram.api import TelegramError
from bot.home.home import Home
from bot.store.journal import Journal, Tx


async def known(tx: Tx, place: Place) -> int | None:
    if place.topic.startswith("@"):
        thread: int | None = await tx.marks.get(f"topic:{place}")
        return thread
    return int(place.topic) if place.topic else None


async def ensure(journal: Journal, home: Home, account: Account, place: Place) -> int | None:
    """The thread to write in, or None for the chat itself. Hold the chat's lock."""
    if (thread := await known(journal.read, place)) or not place.topic:
        return thread
    name = place.topic.removeprefix("@")
    title = persona.profile.title if (persona := home.personas.get(name)) else ""
    try:
        made = await account.call("createForumTopic", place.chat, name=(title or name)[:128])
    except TelegramError as error:
        if error.kind != "refused":
            raise
        return None
    thread = int(made["message_thread_id"])

    async def record(tx: Tx) -> None:
        await tx.marks.set(f"topic:{place}", thread)
        await tx.marks.set(f"thread:{place.room}:{thread}", name)

    await journal.insist(record)
    return thread


async def forget(journal: Journal, place: Place) -> None:
    await journal.insist(lambda tx: tx.marks.remove(f"topic:{place}"))


async def resident(tx: Tx, room: str, thread: int) -> str | None:
    name: str | None = await tx.marks.get(f"thread:{room}:{thread}")
    return name
