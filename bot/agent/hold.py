"""Holding back a chat's answer while the rest of the owner's message is on its way.

Telegram sends a comment ahead of the forwards that it is about, and nothing marks it as one. To
wait after every message would slow all replies. So the model is asked at once, and the request is
withdrawn if a forward follows.
"""

from bot.store.journal import Tx

HOLD_SECONDS = 120
"""The owner's next letter ends the hold. This ends it if none comes."""


async def hold_answer(tx: Tx, persona: str, place: str) -> None:
    """Pause a chat whose model has not replied yet. Work that is under way goes on."""
    chat = await tx.conversations.chat(persona, place)
    turn, until = await tx.turns.open_in(chat.id), tx.now() + HOLD_SECONDS
    if not turn:
        for letter in await tx.letters.unread(chat.id):
            if letter.kind == "owner" and not letter.not_before:
                await tx.letters.change(letter, not_before=until)
    elif turn.steps == 0 and turn.not_before <= tx.now() and not await tx.calls.of_turn(turn.id):
        await tx.turns.change(turn, not_before=until)
        tx.signal("interrupt", chat.id)
