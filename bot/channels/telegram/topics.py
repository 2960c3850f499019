"""Which conversation a Telegram topic belongs to, and which topic a conversation is answered in.

There are three kinds of topic:

- A persona's own, on the shared bot. It is made on first use, and again if it is deleted.
- One that the owner made and named. It is a conversation of its own.
- An implicit one, which Telegram's app opened because the owner typed in a private chat's main
  view. All of these are the main conversation, which is answered in the one used last.
"""

from dataclasses import asdict, dataclass

from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import TelegramError
from bot.home.home import Home
from bot.store.journal import Journal, Tx
from bot.store.rows import Json

OPENING_SECONDS = 10
"""A phone may send a message without a thread id, this soon after opening a topic for it."""


@dataclass(frozen=True)
class ImplicitTopic:
    """The implicit topic that the owner used last."""

    thread: int
    opened: int = 0  # by Telegram's clock, if opening it was the last use


async def place_of(tx: Tx, chat: Address, thread: int | None) -> Address:
    """Return the place whose conversation a thread of this chat belongs to."""
    if thread is None or await _is_implicit(tx, chat, thread):
        return chat
    name = await resident(tx, chat.room, thread)
    return chat._replace(topic=f"@{name}" if name else str(thread))


async def known(tx: Tx, place: Address) -> int | None:
    """Return the thread to write in. None is the chat itself, or a persona's topic not yet made."""
    if place.resident:
        thread: int | None = await tx.key_values.get(f"topic:{place}")
        return thread
    if place.topic:
        return int(place.topic)
    view = await _view(tx, place)
    return view.thread if view else None


async def follow_owner(tx: Tx, chat: Address, message: Json) -> None:
    """Note where in a private chat the owner has just written, or tapped a button."""
    thread = message.get("message_thread_id") if message.get("is_topic_message") else None
    date = int(message.get("date", 0))
    if _opens_implicit_topic(message):
        thread = int(message.get("message_thread_id") or message["message_id"])
        await _mark_implicit(tx, chat, thread)
        await _set_view(tx, chat, ImplicitTopic(thread, opened=date))
    elif thread is None:
        view = await _view(tx, chat)
        if view and date - view.opened > OPENING_SECONDS:
            await _set_view(tx, chat, None)
    else:
        if await _has_missed_opening(tx, chat, thread, message):
            await _mark_implicit(tx, chat, thread)
        if await _is_implicit(tx, chat, thread):
            await _set_view(tx, chat, ImplicitTopic(thread))


def _opens_implicit_topic(message: Json) -> bool:
    return bool(message.get("forum_topic_created", {}).get("is_name_implicit"))


async def _has_missed_opening(tx: Tx, chat: Address, thread: int, message: Json) -> bool:
    """Return whether a message shows that its topic is implicit, by replying to its start.

    A topic that already holds a conversation keeps it, or its work would be out of reach.
    """
    if not _opens_implicit_topic(message.get("reply_to_message", {})):
        return False
    own_place = str(chat._replace(topic=str(thread)))
    return not await tx.inbox.latest_at(own_place, tx.session.now(), 1)


async def _is_implicit(tx: Tx, chat: Address, thread: int) -> bool:
    return bool(await tx.key_values.get(f"implicit:{chat.room}:{thread}"))


async def _mark_implicit(tx: Tx, chat: Address, thread: int) -> None:
    await tx.key_values.set(f"implicit:{chat.room}:{thread}", True)


async def _view(tx: Tx, chat: Address) -> ImplicitTopic | None:
    stored = await tx.key_values.get(f"view:{chat.room}")
    return ImplicitTopic(**stored) if stored else None


async def _set_view(tx: Tx, chat: Address, view: ImplicitTopic | None) -> None:
    if view:
        await tx.key_values.set(f"view:{chat.room}", asdict(view))
    else:
        await tx.key_values.remove(f"view:{chat.room}")


async def ensure(journal: Journal, home: Home, account: Account, place: Address) -> int | None:
    """Return the thread to write in, made now if need be, or None for the chat itself.

    The caller holds the chat's lock.
    """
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
        await tx.key_values.set(f"topic:{place}", thread)
        await tx.key_values.set(f"thread:{place.room}:{thread}", name)

    await journal.write_with_retry(record)
    return thread


async def forget(journal: Journal, place: Address, thread: int) -> None:
    """Stop writing in a thread that was deleted or closed."""

    async def remove(tx: Tx) -> None:
        if place.resident:
            await tx.key_values.remove(f"topic:{place}")
        elif not place.topic and await known(tx, place) == thread:
            await _set_view(tx, place, None)

    await journal.write_with_retry(remove)


async def resident(tx: Tx, room: str, thread: int) -> str | None:
    name: str | None = await tx.key_values.get(f"thread:{room}:{thread}")
    return name
