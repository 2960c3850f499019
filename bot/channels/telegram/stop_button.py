"""The Stop button under a draft. On Android it takes the place of the Send button."""

from bot.channels.telegram import topics
from bot.channels.telegram.account import Account, Address
from bot.home.home import Home
from bot.store.journal import Tx
from bot.store.rows import Event, Json

UPDATE = "stopped_message_generation"


async def read(tx: Tx, home: Home, account: Account, update: Json) -> Event | None:
    """Turn a press of the button into `/stop` in the conversation that the draft belongs to."""
    stopped = update[UPDATE]
    # The update names no sender. Drafts exist only in private chats, whose id is the user's.
    user = int(stopped["chat"]["id"])
    if user not in home.settings.owners:
        return None
    place = account.chat(user).drafts.get(int(stopped["draft_id"]))
    if place is None:  # the draft is from before a restart, or its turn has just ended
        thread = stopped.get("message_thread_id")
        place = await topics.place_of(tx, Address(account.api.id, user), thread)
    return Event(
        place=str(place),
        persona=place.resident or account.persona,
        sender=str(user),
        text="/stop",
        key=f"telegram:{account.api.id}:{update['update_id']}",
    )
