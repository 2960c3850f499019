"""What moves a run on: the end of a stage's turn, and the owner's answer."""

from dataclasses import replace
from itertools import takewhile

from bot.agent import revision, script, stalls
from bot.agent.outcomes import Aborted, Ended, Truncated
from bot.agent.runtime import Runtime
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import CannotStartError, Phrase
from bot.home.pipeline import Back, Stage
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.kinds import RefusedReply
from bot.store.payloads import StagePayload
from bot.store.rows import Call, Card, Conversation, Output
from bot.team import handoffs
from bot.tools.process import printed
from bot.work import answers
from bot.work.pipeline import asking, filling, flow, saving, stopping, verdicts
from bot.work.pipeline.run import Run

RESULT_CHARS = 4000


async def stage_ended(rt: Runtime, tx: Tx, ended: Ended) -> None:
    if await handoffs.has_pending_work(tx, rt.home, ended.conversation, ended.text):
        return
    run, stage = await _load(tx, rt.home, ended.conversation)
    if stage.kinds == ["calls"]:
        await _calls_ended(run, stage, ended)
    elif ended.conversation.setup.script:
        await _agent_command_ended(run, stage, await script.output(tx, ended.turn))
    else:
        await _replied(run, stage, ended.text)
    await flow.advance(run)


async def stage_failed(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    run, stage = await _load(tx, rt.home, aborted.conversation)
    if stage.kinds == ["calls"]:
        await _calls_ended(run, stage, aborted)
    elif isinstance(aborted.outcome, Truncated):
        await asking.escalate(run, stage, [Phrase("pipeline.cut_short")])
    else:
        await asking.escalate(run, stage, [aborted.why])
    await flow.advance(run)


async def run_failed(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    """End a run that has no stage going and no card open, since nothing would move it on."""
    run = await Run.load(tx, rt.home, aborted.conversation.id)
    await flow.finish(run, "failed", rt.home.say(aborted.why))


async def stage_is_waiting(tx: Tx, home: Home, step: Conversation) -> bool:
    """Return whether a stage waits as any work may, or on a card, which belongs to its run."""
    run = await tx.conversations.parent_of(step)
    for card in await tx.cards.waiting_in(run.id):
        if isinstance(card.payload, StagePayload) and card.payload.step == step.id:
            return True
    return await stalls.is_waiting(tx, home, step)


async def _load(tx: Tx, home: Home, step: Conversation) -> tuple[Run, Stage]:
    run = await Run.load(tx, home, (await tx.conversations.parent_of(step)).id)
    return run, run.plan.named[step.brief]


async def _agent_command_ended(run: Run, stage: Stage, output: Output) -> None:
    """Take what another agent's command line printed as the stage's reply."""
    if flaw := output.get("flaw"):
        await asking.escalate(run, stage, [filling.unusable(stage.name, flaw)])
    else:
        await _replied(run, stage, output["text"])


async def _replied(run: Run, stage: Stage, reply: str) -> None:
    try:
        output = answers.read(stage.shape, reply)
        faults = await verdicts.invalid(run, stage, output)
    except answers.BadReplyError as error:
        faults = [Phrase("pipeline.invalid", error=error)]
    if not faults:
        await run.record(stage, replace(run.state_of(stage.name), output=output))
        await flow.judge(run, stage, [])
        return
    refused = [
        *run.state_of(stage.name).refused,
        RefusedReply(reply=reply, why=run.worded(faults)),
    ]
    await run.record(stage, replace(run.state_of(stage.name), refused=refused))
    if not await revision.send_back(run.tx, run.steps[stage.name], faults, stage.tries):
        await asking.escalate(run, stage, faults)


async def _calls_ended(run: Run, stage: Stage, ended: Ended | Aborted) -> None:
    """Record how a stage's calls ended, and judge the stage.

    A call that ran and failed is a failed check. Any other failure goes to the owner.
    """
    if stage.save:
        await _save_ended(run, stage, ended)
        return
    if stage.optional and isinstance(ended, Aborted):
        await run.record(stage, replace(run.state_of(stage.name), reasons=[str(ended.why)]))
        await flow.close(run, stage, "skipped")
        return
    calls = await run.tx.calls.of_turn(ended.turn.id)
    failed = next((call for call in calls if call.failed), None)
    await run.record(
        stage,
        replace(run.state_of(stage.name), sources=[call.source for call in calls if call.source]),
    )
    succeeded = list(takewhile(lambda call: call.state == "done" and not call.failed, calls))
    planned = len(ended.conversation.setup.script)
    skipped = len(run.calls_of(stage)) - planned  # an earlier try made those
    if len(succeeded) < planned and (skipped or any(map(_unsafe_to_repeat, succeeded))):
        await run.record(
            stage, replace(run.state_of(stage.name), resume_at=skipped + len(succeeded))
        )
    if isinstance(ended, Aborted) and not (failed and _ran(failed)):
        await asking.escalate(run, stage, [ended.why])
        return
    exact = await script.output(run.tx, ended.turn)
    await run.record(
        stage,
        replace(
            run.state_of(stage.name),
            output={"text": filling.without_last_newline(printed(exact))},
            exact=exact,
        ),
    )
    if not failed and exact.get("flaw") == "cut" and filling.is_tested(run.plan, stage.name):
        await asking.escalate(run, stage, [filling.unusable(stage.name, "cut")])
        return
    failures = [
        Phrase("turn.call_failed", action=call.summary, result=call.result[-RESULT_CHARS:])
        for call in filter(None, [failed])
    ]
    await flow.judge(run, stage, failures)


async def _save_ended(run: Run, stage: Stage, ended: Ended | Aborted) -> None:
    """Go on with the saved settings. If they were not saved, the owner's notes take the return."""
    if isinstance(ended, Aborted):
        if stage.back:
            await run.record(stage, replace(run.state_of(stage.name), route=0))
        await asking.escalate(run, stage, [ended.why])
        return
    try:
        await saving.adopt(run)
    except CannotStartError as error:
        await asking.escalate(run, stage, [error.why])
    else:
        await flow.judge(run, run.plan.named[stage.name], [])


def _unsafe_to_repeat(call: Call) -> bool:
    """Return whether making a call again could do harm.

    Reads change nothing, and writing the same text again does no harm.
    """
    if call.tool == "shell":
        return "command" in call.effect
    return not call.repeatable and call.tool != "write_file"


def _ran(call: Call) -> bool:
    """Return whether a call ran to a known end.

    A call that a crash cut short may have had its effect.
    """
    let_through = call.verdict in ("allowed", "granted", "approved")
    return let_through and call.ending is None


async def decide(rt: Runtime, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in (*card.choices, "reply"):
        return None
    if answer.choice == "reply" and "run_stage" in card.choices:
        return None  # words cannot say which way a condition goes
    await tx.cards.change(card, choice=answer.choice)  # or the run's end would close it as stopped
    run = await Run.load(tx, rt.home, card.own_conversation)
    if answer.choice == "stop":
        await stopping.stop(run)
    else:
        await _resume(run, run.plan.named[card.payload_as(StagePayload).stage], answer)
        await flow.advance(run)
    said = answer.text or ", ".join(answer.attached.sources)
    return Phrase(f"pipeline.did_{answer.choice}", text=clip(said, 150))


async def _resume(run: Run, stage: Stage, answer: Answer) -> None:
    attached = answer.attached
    words = "\n\n".join(filter(None, [answer.text, attached.text]))
    if attached.sources:
        sources = [*run.state.sources, *attached.sources]
        await run.save(replace(run.state, sources=sources))
    if words and stage.name not in run.plan.set_up:  # those are about the settings
        amendment = f"[The owner added, at {stage.name}:]\n{words}"
        await run.save(run.state.amended(amendment))
    if answer.choice == "run_stage":
        await flow.close(run, stage, "dropped")
        await flow.start_stage(run, stage)
    elif answer.choice == "skip_stage":
        await flow.close(run, stage, "skipped")
    elif stage.ask or answer.choice == "approve":
        await run.record(
            stage,
            replace(
                run.state_of(stage.name),
                output={"text": words or answer.choice.replace("_", " ")},
                files=[*attached.files],
            ),
        )
        if not words:  # a button's name is no answer to save or to put into a command
            await run.record(
                stage, replace(run.state_of(stage.name), exact=Output(text="", flaw="no_value"))
            )
        await flow.close(run, stage, "passed")
    elif answer.choice == "accept":
        await flow.close(run, stage, "accepted")
    else:
        route = 0 if stage.sign_off else run.state_of(stage.name).route
        back = Back(to=(stage.name,)) if route is None else stage.back[route]
        if answer.choice != "start_over" and (done := run.resume_at(stage)):
            await run.save(replace(run.state, resuming=run.state.resuming | {stage.name: done}))
        await _clear_denials(run, stage)
        await flow.go_back(run, stage, back, words)


async def _clear_denials(run: Run, stage: Stage) -> None:
    """Clear the owner's denials in a stage that they want retried, so its calls may ask again."""
    for call in await run.tx.calls.made_by(run.chain.id, [run.steps[stage.name].id]):
        if call.sticks:
            await run.tx.calls.change(call, sticks=False)
