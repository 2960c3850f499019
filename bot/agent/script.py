"""Calls that code makes in a model's place, such as a scheduled command."""

from dataclasses import replace

from bot.agent import window
from bot.agent.outcomes import Cause, Denied, Failed
from bot.agent.prompt import TEAM
from bot.agent.runtime import Runtime, TurnContext
from bot.home.i18n import Phrase
from bot.home.providers import COMMAND
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Call, Conversation, Json, Judge, Message, Output, Scripted, Turn


def for_command(conversation: Conversation, text: str) -> Conversation:
    """Turn work whose model is another agent's command line into one gated call."""
    setup = conversation.setup
    provider, _, name = setup.model.partition("/")
    if provider != COMMAND:
        return conversation
    prompt = "\n\n".join(filter(None, [setup.system, text]))
    call = Scripted(tool="run_agent", input={"name": name, "prompt": prompt}, approved=[])
    setup = replace(setup, script=[call], tools=["run_agent"], unattended=False)
    return replace(conversation, setup=setup)


async def begin(rt: Runtime, ctx: TurnContext) -> None:
    letters = await rt.journal.read.letters.unread(ctx.conversation.id)
    current = await window.prepare(rt, ctx, letters)
    async with rt.journal.write() as tx:
        message = await tx.messages.add(
            Message(window=current.id, turn=ctx.turn.id, role="assistant")
        )
        for step in ctx.conversation.setup.script:
            call = Call(
                chain=ctx.chain.id,
                turn=ctx.turn.id,
                message=message.id,
                persona=ctx.persona.name,
                use_id="",
                tool=step["tool"],
                input=_with_house_rules(step, current.seen.get(TEAM, "")),
                shown=step["approved"],
            )
            if call.shown:
                call = replace(call, verdict="approved", judge=Judge.STANDING_APPROVAL)
            await tx.calls.add(call)


def _with_house_rules(step: Scripted, rules: str) -> Json:
    """Return a call's input. Another agent's command line gets the rules ahead of its prompt."""
    given = step["input"]
    if step["tool"] != "run_agent" or not rules or not isinstance(given.get("prompt"), str):
        return given
    return given | {"prompt": f"# {TEAM}\n{rules}\n\n# Your task\n{given['prompt']}"}


async def output(tx: Tx, turn: Turn) -> Output:
    """Return the output of a scripted turn's last call, or of the one that failed."""
    calls = await tx.calls.of_turn(turn.id)
    call = next((call for call in calls if call.failed), calls[-1])
    produced = call.output or Output(text=call.result, flaw="failed")
    if call.failed and (call is not calls[-1] or not produced["text"]):
        produced["flaw"] = "failed"
    return produced


def failure(call: Call) -> Denied | Failed:
    """Return the outcome of a scripted turn in which this call failed."""
    result = clip(call.result[-600:], 600)
    why = Phrase("turn.call_failed", action=call.summary or call.tool, result=result)
    if call.verdict in ("denied", "skipped"):
        return Denied(why)
    return Failed(why, Cause.CALL)
