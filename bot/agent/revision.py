"""Sending bad work back to its author, a limited number of times."""

from collections.abc import Sequence
from dataclasses import replace

from bot.agent import script
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.kinds import RevisableState
from bot.store.rows import Conversation

TRIES = 3
"""How many replies an author may give in all, unless a pipeline's stage sets its own number."""
SENT_BACK = (
    "[Your reply was not delivered, because it failed the checks below. Put that right, then give "
    "the whole reply again.]"
)


async def send_back(
    tx: Tx, author: Conversation, faults: Sequence[object], tries: int = TRIES
) -> bool:
    """Ask for the reply again. Returns False, and asks nothing, once it has had its tries."""
    state = author.state_as(RevisableState)
    if state.tries >= tries:
        return False
    text = f"{SENT_BACK}\n{listed(faults)}"
    setup = script.for_command(author, f"{state.text}\n\n{text}").setup
    await tx.conversations.change(author, state=replace(state, tries=state.tries + 1), setup=setup)
    await tx.letters.send(author, text)
    return True


def listed(faults: Sequence[object]) -> str:
    """List faults for a model. They are fenced, since they quote a model's words."""
    return as_data("output checks", "\n".join(f"- {fault}" for fault in faults))
