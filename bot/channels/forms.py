"""What a dashboard form does. Its text is never read as a command, a number or an `@name`."""

from bot.agent.branches.pressing import why_stale
from bot.channels import buttons, card_replies
from bot.channels.commands import approvals, board, pipelines
from bot.channels.commands.base import Invocation
from bot.channels.incoming import Incoming
from bot.store.payloads import OwnerReply
from bot.store.rows import Card, Form, Row
from bot.work.lessons import corrections
from bot.work.results import revising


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
    elif form["operation"] == "rerun":
        run = await invocation.tx.conversations.find(form["target"])
        if run and _was_shown(invocation, run):
            await pipelines.start_again(invocation, run.id, text)
        else:
            invocation.say("stop.stale_button")
    elif form["operation"] == "revise_result":
        await _revise(invocation, form["target"])
    else:
        card = await invocation.tx.cards.find(form["target"])
        if not card or not _was_shown(invocation, card):
            invocation.say("card.unknown")
        elif form["operation"] == "deny_card" and card.payload.holds_calls:
            await approvals.answer(invocation, card, "deny", text)
        else:
            await _reply(invocation, card)


async def _revise(invocation: Invocation, number: int) -> None:
    """Send a waiting result back, as a reply to its message does."""
    tx, event = invocation.tx, invocation.event
    branch, result = await tx.branches.find(number), await tx.results.of_branch(number)
    if not branch or not result or not _was_shown(invocation, branch):
        invocation.say("stop.stale_button")
    elif why := why_stale(branch, branch.round):
        invocation.say(why)
    else:
        said = OwnerReply(
            persona=event.persona,
            place=event.place,
            text=event.text,
            summary=event.text,
            sources=[],
            files=[],
        )
        await corrections.note_result_sent_back(tx, result, event.text, event.place)
        invocation.say(await revising.reply(tx, invocation.home, result, said))


async def _reply(invocation: Invocation, card: Card) -> None:
    if await card_replies.pass_on(invocation, card.id, Incoming(invocation.event)):
        return
    if card.choice is not None or invocation.rt.cards[card.kind].takes_replies:
        await approvals.answer(invocation, card, "reply", invocation.event.text)
    else:
        invocation.say("card.unknown")


def _was_shown(invocation: Invocation, row: Row) -> bool:
    """Return whether the form was about this row, and not about one that had its number before."""
    now = invocation.tx.now()
    return not buttons.is_newer(row, invocation.event.extra.get("shown", now), now)
