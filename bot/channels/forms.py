"""What a dashboard form does. Its text is never read as a command, a number or an `@name`."""

from bot.channels import buttons
from bot.channels.commands import approvals, board
from bot.channels.commands.base import Invocation
from bot.store.rows import Form, Row


async def submit(invocation: Invocation, form: Form) -> None:
    """Carry out a form's operation with the event's text."""
    text = invocation.event.text
    if form["operation"] == "post_task":
        await board.post(invocation, text)
    elif form["operation"] == "comment_on_task":
        task = await invocation.tx.tasks.find(form["target"])
        if task and _was_shown(invocation, task):
            await board.comment(invocation, task, text)
        else:
            invocation.say("stop.stale_button")
    else:
        card = await invocation.tx.cards.find(form["target"])
        if card and _was_shown(invocation, card) and invocation.rt.cards[card.kind].takes_replies:
            await approvals.answer(invocation, card, "reply", text)
        else:
            invocation.say("card.unknown")


def _was_shown(invocation: Invocation, row: Row) -> bool:
    """Return whether the form was about this row, and not about one that had its number before."""
    now = invocation.tx.now()
    return not buttons.is_newer(row, invocation.event.extra.get("shown", now), now)
