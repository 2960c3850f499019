"""`/memory`: the file, its latest changes, Undo and tidying."""

import asyncio

from bot.agent import chat, lifecycle
from bot.agent.runtime import Ended, Runtime
from bot.channels.commands.base import Ask, Command
from bot.home.text import Span, as_data, clip, visible
from bot.memory import HistoryError, describe, holder
from bot.store.journal import Tx
from bot.store.rows import Attachment, Button, Chain, Conversation, Setup

TIDY = "tidy"
CHANGES = 5
INLINE_CHARS = 2000
TIDY_CHARS = 40_000
TIDY_TASK = """\
The owner asks you to tidy your memory. Call `tidy_memory` once, to merge entries that repeat or \
outdate each other and to retire open threads that are closed. Entries under different headings \
are different facts. Keep every exception, reason and number, and \
leave the owner's own wording alone. If nothing needs it, say so. Report in a line."""


async def memory(ask: Ask) -> None:
    word, rest = ask.split()
    if word.lower() == TIDY:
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
    persona, place = ask.event.persona, ask.event.place
    if not (text := await ask.rt.memory.text(persona)):
        ask.say("memory.empty")
        return
    # A file too large for one request is tidied a part at a time, in rotation.
    key, document = f"tidy_line:{persona}", await ask.rt.memory.file(persona).read()
    start = await ask.rt.journal.read.marks.get(key, 0)
    part, following = await asyncio.to_thread(document.excerpt, start, TIDY_CHARS)
    async with ask.rt.journal.write() as tx:
        unfinished = await tx.conversations.unfinished()
        if not any((row.kind, row.persona) == (TIDY, persona) for row in unfinished):
            task = TIDY_TASK
            if len(text) > ask.home.settings.window.memory_chars:
                task += "\n" + as_data("your memory file", ask.rt.journal.redact(part))
                await tx.marks.set(key, following)
            chain = await tx.chains.add(Chain(place=place, persona=persona, task="/memory tidy"))
            setup = Setup(tools=["tidy_memory", "recall"], forget=True)
            row = Conversation(persona=persona, kind=TIDY, place=place, chain=chain.id, setup=setup)
            await lifecycle.begin(tx, row, task)
    ask.say("memory.tidying", persona=persona)


async def tidy_ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    row, home = ended.conversation, rt.home
    if ended.text.strip() and not ended.failure:
        await chat.speak(tx, row.place, row.persona, ended.text)
    else:
        key = "turn.failed" if ended.failure else "turn.empty"
        text = home.say(key, persona=row.persona, why=ended.failure)
        await tx.outbox.say(row.place, row.persona, text)
    await lifecycle.end_conversation(tx, home, row, "failed" if ended.failure else "done")


COMMANDS = (Command("memory", memory, slow=True),)
