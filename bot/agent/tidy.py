"""Tidying a memory file: a conversation of its own, which the owner starts."""

import asyncio
from functools import partial

from bot.agent import chat, lifecycle, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.text import as_data
from bot.store.journal import Tx
from bot.store.kinds import TidyState
from bot.store.rows import Chain, Conversation, Setup

TIDY_CHARS = 40_000
TIDY_TASK = """\
The owner asks you to tidy your memory. Call `tidy_memory` once, to merge entries that repeat or \
outdate each other and to retire open threads that are closed. Entries under different headings \
are different facts. Keep every exception, reason and number, and \
leave the owner's own wording alone. If nothing needs it, say so. Report in a line."""


async def start(rt: Runtime, persona: str, place: str) -> bool:
    """Start tidying, unless that is under way. Returns False if the memory is empty."""
    if not (text := await rt.memory.text(persona)):
        return False
    # A file too large for one request is tidied a part at a time, in rotation.
    key, document = f"tidy_line:{persona}", await rt.memory.file(persona).read()
    start = await rt.journal.read.key_values.get(key, 0)
    part, following = await asyncio.to_thread(document.excerpt, start, TIDY_CHARS)
    async with rt.journal.write() as tx:
        unfinished = await tx.conversations.unfinished()
        if not any((row.kind, row.persona) == (TidyState.kind, persona) for row in unfinished):
            task = TIDY_TASK
            if len(text) > rt.home.settings.window.memory_chars:
                task += "\n" + as_data("your memory file", rt.journal.redact(part))
                await tx.key_values.set(key, following)
            chain = await tx.chains.add(Chain(place=place, persona=persona, task="/memory tidy"))
            setup = Setup(tools=["tidy_memory", "recall"], forget=True)
            row = Conversation(persona=persona, chain=chain.id, setup=setup, state=TidyState())
            await lifecycle.begin(tx, row, task)
    return True


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.LABEL,
        on_stall=stalls.end_the_work(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    row, home, place = ended.conversation, rt.home, ended.chain.place
    if ended.text.strip():
        await chat.speak(tx, place, row.persona, ended.text)
    else:
        await tx.outbox.say(place, row.persona, home.say("turn.empty", persona=row.persona))
    await lifecycle.end_conversation(tx, home, row, "done")


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    row, home = aborted.conversation, rt.home
    text = home.say("turn.failed", persona=row.persona, why=aborted.why)
    await tx.outbox.say(aborted.chain.place, row.persona, text)
    await lifecycle.end_conversation(tx, home, row, aborted.outcome.stored_as)
