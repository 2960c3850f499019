"""Getting the owner an answer from work that is not a chat.

Such work speaks only through its result. An owner's letter with `reply_to` is the exception: what
the model says next is posted there.
"""

from bot.agent import chat
from bot.store.journal import Tx
from bot.store.rows import Conversation, Turn


async def post_answer(tx: Tx, work: Conversation, turn: Turn, said: str, *, is_last: bool) -> None:
    """Post a model's words to the owners who wrote to this turn. `is_last` if they end it."""
    owed = [letter for letter in await tx.letters.read_in(turn.id) if letter.reply_to]
    if not owed:
        return
    card_waits = bool(await tx.conversations.deferred_by(work.id))
    if is_last and not card_waits and not await _expects_more(tx, work):
        return  # these words are the work's result, which goes its usual way
    for place in dict.fromkeys(letter.reply_to for letter in owed if letter.reply_to):
        await chat.speak(tx, place, work.persona, said, "normal" if is_last else "quiet")
    if not card_waits:  # it is back at work, and the rest of the turn is no answer
        for letter in owed:
            await tx.letters.change(letter, reply_to=None)


async def _expects_more(tx: Tx, work: Conversation) -> bool:
    return bool(
        await tx.letters.unread(work.id)
        or await tx.conversations.unfinished_under(work.id)
        or await tx.calls.in_background(work.id)
    )
