"""`/lessons`, and `/lesson CHOICE NUMBER`, which a lesson's buttons carry."""

from bot.channels.commands.base import ChatCommand, Invocation
from bot.team import lesson_messages
from bot.work.lessons import deciding, drafting


async def lessons(invocation: Invocation) -> None:
    """Handle `/lessons` and `/lessons kept`. Show more adds the number to go on from."""
    tx, home, event = invocation.tx, invocation.home, invocation.event
    word, rest = invocation.split_argument()
    where, number = (tx, home, event.place, event.persona), invocation.number(rest)
    if word.lower() == "kept":
        invocation.posts.append(await lesson_messages.kept(*where, before=number))
    elif word.lower() == "after" and number:
        invocation.posts.append(await lesson_messages.proposed(*where, after=number))
    elif word:
        invocation.say("lesson.usage")
    elif count := await drafting.start(invocation.rt, event.place, event.persona):
        invocation.say("lesson.reading", count=count)
    else:
        invocation.posts.append(await lesson_messages.proposed(*where))


async def lesson(invocation: Invocation) -> None:
    """Handle `/lesson keep NUMBER`, `/lesson refuse NUMBER` and `/lesson undo NUMBER`."""
    word, rest = invocation.split_argument()
    tx, event = invocation.tx, invocation.event
    choice = next((choice for choice in deciding.APPLIES_TO if choice == word.lower()), None)
    row = await tx.lessons.find(invocation.number(rest) or 0)
    if choice and row and row.text and row.is_visible_at(event.place):
        await deciding.start(
            tx, invocation.home, row, choice, persona=event.persona, place=event.place
        )
    else:
        invocation.say("lesson.usage")


COMMANDS = (
    ChatCommand("lessons", lessons, slow=True),
    ChatCommand("lesson", lesson, listed=False),
)
