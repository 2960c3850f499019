"""Calls that code makes in a model's place, such as a scheduled command."""

from dataclasses import replace

from bot.agent import window
from bot.agent.runtime import Job, Runtime
from bot.home.text import clip
from bot.home.words import Phrase
from bot.store.rows import Call, Message

JUDGE = "the owner, ahead"


async def begin(rt: Runtime, job: Job) -> None:
    letters = await rt.journal.read.letters.unread(job.conversation.id)
    current = await window.prepare(rt, job, letters)
    async with rt.journal.write() as tx:
        message = await tx.messages.add(
            Message(window=current.id, turn=job.turn.id, role="assistant")
        )
        for step in job.conversation.setup["script"]:
            call = Call(
                chain=job.chain.id,
                turn=job.turn.id,
                message=message.id,
                persona=job.persona.name,
                use_id="",
                tool=step["tool"],
                input=step["input"],
                shown=step["approved"],
            )
            await tx.calls.add(
                replace(call, verdict="approved", judge=JUDGE) if call.shown else call
            )


def failure(call: Call) -> Phrase:
    return Phrase(
        "turn.call_failed", action=call.summary or call.tool, result=clip(call.result[-600:], 600)
    )
