"""`/memory`: the file, its latest changes, Undo and tidying."""

from bot.agent import tidy
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.text import Span, clip, visible
from bot.memory import HistoryError, describe, memory_name
from bot.store.rows import Attachment, Button

CHANGES = 5
INLINE_CHARS = 2000


async def memory(invocation: Invocation) -> None:
    """Handle `/memory [PERSONA | team]`, `/memory tidy` and `/memory undo NUMBER`."""
    word, rest = invocation.split_argument()
    if word.lower() == "tidy":
        await _tidy(invocation)
    elif word.lower() == "undo" and (number := invocation.number(rest)):
        await _undo(invocation, number)
    elif name := memory_name(invocation.home, invocation.argument or invocation.event.persona):
        await _show(invocation, name)
    else:
        invocation.say("memory.usage")


async def _show(invocation: Invocation, name: str) -> None:
    home, changes = invocation.home, await invocation.rt.memory.history(name, CHANGES)
    text = await invocation.rt.memory.text(name)
    file = Attachment(name=f"{name}.md", text=text) if len(text) > INLINE_CHARS else None
    body = [Span("bold", f"memory/{name}.md"), Span("plain", "\n")]
    if text and not file:
        body.append(Span("pre", visible(text)))
    else:
        body.append(Span("plain", home.say("memory.attached" if file else "memory.empty")))
    lines = (f"\n{visible(clip(describe(home, change), 240))}" for change in changes)
    buttons = [
        Button(label=home.say("memory.undo", number=row.id), command=f"/memory undo {row.id}")
        for row in changes
        if row.kind != "found" and not await invocation.tx.revisions.undoing(row)
    ]
    invocation.show([*body, Span("plain", "".join(lines))], buttons=buttons, attachment=file)


async def _undo(invocation: Invocation, number: int) -> None:
    revision = await invocation.tx.revisions.find(number)
    try:
        done = await invocation.rt.memory.undo(
            revision.name if revision else invocation.event.persona, number
        )
        invocation.say_lines([visible(describe(invocation.home, done))])
    except HistoryError as error:
        invocation.acknowledge(error.phrase)
        return
    async with invocation.rt.journal.write() as tx:
        await tx.outbox.withdraw_buttons(f"/memory undo {number}", revision.at if revision else 0)


async def _tidy(invocation: Invocation) -> None:
    persona = invocation.event.persona
    if await tidy.start(invocation.rt, persona, invocation.event.place):
        invocation.say("memory.tidying", persona=persona)
    else:
        invocation.say("memory.empty")


COMMANDS = (ChatCommand("memory", memory, slow=True),)
