"""An owner's reply to a message about a hand-off, a run or a task."""

from dataclasses import replace

from bot.channels.commands.base import Invocation
from bot.channels.incoming import Incoming
from bot.home.home import Home
from bot.store.payloads import OwnerReply
from bot.store.rows import Conversation, Event
from bot.team import handoffs
from bot.work import steering
from bot.work.lessons import corrections
from bot.work.steering import Work


async def work_replied_to(invocation: Invocation) -> list[Work]:
    """Return the work that an event replies to, narrowed to the line that the owner selected."""
    extra = invocation.event.extra
    post = await invocation.tx.outbox.find(extra["post"]) if "post" in extra else None
    works = await steering.work_behind(invocation.tx, post) if post else []
    quote = extra.get("quote", "").strip()
    return [work for work in works if _is_quoted(invocation.home, work, quote)] or works


def _is_quoted(home: Home, work: Work, quote: str) -> bool:
    if not isinstance(work, Conversation) or not work.setup.requesters:
        return False
    return quote in handoffs.line(home, work)


async def steer(invocation: Invocation, original: Event, messages: list[Incoming]) -> bool:
    """Give messages to the work that they reply to. Return False if they are for the chat.

    `original` is the leading event with any `@name` still on it.
    """
    tx, home, event = invocation.tx, invocation.home, invocation.event
    works = await work_replied_to(invocation)
    if event.text != original.text:  # an `@name` says who is meant
        works = [work for work in works if _doer(work) == event.persona]
    if not works:
        return False
    reply = OwnerReply(
        persona=event.persona,
        place=event.place,
        text="\n\n".join(_without_quote(message).for_model() for message in messages),
        summary=messages[0].summary,
        sources=list(dict.fromkeys(source for message in messages for source in message.sources)),
        files=[file for message in messages for file in message.contents.files],
    )
    if len(works) > 1 and any([await steering.can_hear(tx, home, work) for work in works]):
        await steering.ask_which(tx, home, works, reply)
        return True
    if len(works) == 1 and (result := await steering.waiting_result(tx, works[0])):
        words = "\n".join(message.own_words for message in messages)
        await corrections.note_result_sent_back(tx, result, words, event.place)
    told = home.say(await steering.deliver(tx, home, works, reply))
    work = [one.id for one in works if isinstance(one, Conversation)]
    task = None if work else works[0].id
    await tx.outbox.say(original.place, event.persona, told, tone="quiet", work=work, task=task)
    return True


def _doer(work: Work) -> str:
    return work.persona if isinstance(work, Conversation) else work.assignee


def _without_quote(message: Incoming) -> Incoming:
    """Drop the quoted message, which only says which work is meant."""
    extra = message.event.extra.copy()
    extra.pop("quote", None)
    return replace(message, event=replace(message.event, extra=extra))
