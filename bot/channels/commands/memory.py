"""`/memory`: the file, its latest changes, Undo and tidying."""

from bot.agent import tidy
from bot.channels.commands.base import Ask, Command
from bot.home.text import Span, clip, visible
from bot.memory import HistoryError, describe, holder
from bot.store.rows import Attachment, Button

CHANGES = 5
INLINE_CHARS = 2000


async def memory(ask: Ask) -> None:
    word, rest = ask.split()
    if word.lower() == "tidy":
        await _tidy(ask)
    elif word.lower() == "undo" and (number := ask.number(rest)):
        await _undo(ask, number)
    elif name := holder(ask.home, ask.argument or ask.event.persona):
        await _show(ask, name)
    else:
        ask.say("memory.usage")


async def _show(ask: Ask, name: str) -> None:
    home, changes = ask.home, await ask.rt.memory.history(name, CHANGES)
    text = await ask.rt.memory.text(name)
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
        if row.kind != "found"
    ]
    ask.show([*body, Span("plain", "".join(lines))], buttons=buttons, attachment=file)


async def _undo(ask: Ask, number: int) -> None:
    revision = await ask.tx.revisions.find(number)
    try:
        done = await ask.rt.memory.undo(revision.name if revision else ask.event.persona, number)
        ask.lines([visible(describe(ask.home, done))])
    except HistoryError as error:
        ask.mention(error.phrase)


async def _tidy(ask: Ask) -> None:
    persona = ask.event.persona
    if await tidy.start(ask.rt, persona, ask.event.place):
        ask.say("memory.tidying", persona=persona)
    else:
        ask.say("memory.empty")


COMMANDS = (Command("memory", memory, slow=True),)
