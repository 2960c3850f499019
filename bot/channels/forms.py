"""What a dashboard form does. Its text is never read as a command, a number or an `@name`."""

from bot.channels import buttons
from bot.channels.commands import approvals, board
from bot.channels.commands.base import Ask
from bot.store.rows import Form, Row


async def submit(ask: Ask, form: Form) -> None:
    """Carry out a form's operation with the event's text."""
    text = ask.event.text
    if form["operation"] == "post_task":
        await board.post(ask, text)
    elif form["operation"] == "comment_on_task":
        task = await ask.tx.tasks.find(form["target"])
        if task and _was_shown(ask, task):
            await board.comment(ask, task, text)
        else:
            ask.say("stop.stale_button")
    else:
        card = await ask.tx.cards.find(form["target"])
        if card and _was_shown(ask, card) and ask.rt.cards[card.kind].takes_replies:
            await approvals.answer(ask, card, "reply", text)
        else:
            ask.say("card.unknown")


def _was_shown(ask: Ask, row: Row) -> bool:
    """Return whether the form was about this row, and not about one that had its number before."""
    now = ask.tx.now()
    return not buttons.is_newer(row, ask.event.extra.get("shown", now), now)
