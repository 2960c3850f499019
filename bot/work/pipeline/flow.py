"""The supervisor. Each change of a run is made in the transaction of whatever caused it."""

from dataclasses import replace
from typing import Literal

from bot.agent import isolation, lifecycle, reports
from bot.gate import cards
from bot.home.conditions import Undecided
from bot.home.i18n import CannotStartError, Phrase
from bot.home.pipeline import REQUEST, Back, Stage
from bot.home.text import as_data
from bot.schedule import jobs
from bot.store.kinds import Firing, StageState
from bot.store.payloads import StagePayload
from bot.store.rows import Post, StageOutcome
from bot.store.schedules import LastReport
from bot.team import handoffs, questions
from bot.work.pipeline import asking, briefs, report, verdicts
from bot.work.pipeline.run import Run


async def advance(run: Run) -> None:
    while stage := run.ready():
        await _begin(run, stage)
    await run.save(run.state)
    if all(map(run.over, run.plan.named)):
        await finish(run, "done", run.result)
    else:
        await report.show(run)


async def _begin(run: Run, stage: Stage) -> None:
    try:
        wanted = not stage.when or run.plan.condition(stage.when).holds(run.values)
    except Undecided as error:
        run.steps[stage.name] = await run.tx.conversations.add(run.blank_step(stage))
        await asking.whether_to_run(run, stage, error.why)
        return
    if wanted:
        await start_stage(run, stage)
    else:
        await _skip(run, stage)


async def _skip(run: Run, stage: Stage) -> None:
    run.steps[stage.name] = await run.tx.conversations.add(run.blank_step(stage))
    await close(run, stage, "skipped")


async def start_stage(run: Run, stage: Stage) -> None:
    """Start a stage whose `when`, if it has one, is settled."""
    if stage.kinds[0] in ("agent", "calls"):
        await _begin_work(run, stage)
        return
    run.steps[stage.name] = await run.tx.conversations.add(run.blank_step(stage))
    if stage.kinds == ["checks"]:
        await judge(run, stage, [])
    else:
        await asking.ask(run, stage)


async def _begin_work(run: Run, stage: Stage) -> None:
    tx = run.tx
    resuming = dict(run.state.resuming)
    if done := resuming.pop(stage.name, 0):
        await run.save(replace(run.state, resuming=resuming))
    try:
        calls = run.calls_of(stage)[done:]
        if stage.calls and not calls:
            await _skip(run, stage)
            return
        step = briefs.step_for(run, stage.model_copy(update={"calls": calls}))
    except (CannotStartError, Undecided) as error:
        run.steps[stage.name] = await tx.conversations.add(run.blank_step(stage))
        await asking.escalate(run, stage, [error.why])
        return
    sources = await run.sources(run.plan.before(stage.name))
    if previous := await _previous_report(run, stage):
        state = step.state_as(StageState)
        text = f"{jobs.previous_report(run.home, previous)}\n\n{state.text}"
        step = replace(step, state=replace(state, text=text))
        sources = [*sources, *previous.sources]
    run.steps[stage.name] = step = await lifecycle.begin(
        tx, step, step.state_as(StageState).text, sources
    )
    read = dict.fromkeys(ref.partition(".")[0] for ref in stage.inputs)
    files = [file for name in read if name in run.steps for file in run.state_of(name).files]
    for letter in await tx.letters.unread(step.id) if stage.wait_seconds or files else []:
        await tx.letters.change(letter, not_before=tx.now() + stage.wait_seconds, files=files)


async def _previous_report(run: Run, stage: Stage) -> LastReport | None:
    """Return a scheduled run's previous result, for a stage whose model reads the request."""
    firing = run.state.recipient
    if not isinstance(firing, Firing) or stage.calls or REQUEST not in stage.inputs:
        return None
    schedule = await run.tx.schedules.find(firing.schedule)
    return schedule.state.report if schedule else None


async def judge(run: Run, stage: Stage, failures: list[Phrase]) -> None:
    """Pass a stage whose output is recorded, send the work back, or ask the owner."""
    try:
        failures = failures or await verdicts.objections(run, stage)
        back = _first_return(run, stage, failed=bool(failures))
    except Undecided as error:
        await run.record(stage, replace(run.state_of(stage.name), caught=True))
        await asking.escalate(run, stage, [*failures, error.why])
        return
    if back and back.when:
        found = run.readable(stage.name)
        failures = [*failures, Phrase("pipeline.found", condition=back.when, output=found)]
    if not failures:
        await close(run, stage, "passed")
        return
    route = stage.back.index(back) if back else None
    returns, key = run.state.returns, f"{stage.name}/{route}"
    await run.record(
        stage,
        replace(run.state_of(stage.name), reasons=run.worded(failures), route=route, caught=True),
    )
    if back and returns.get(key, 0) < (back.times or 0):
        await run.save(replace(run.state, returns=returns | {key: returns.get(key, 0) + 1}))
        await go_back(run, stage, back)
    else:
        await asking.escalate(run, stage, failures)


def _first_return(run: Run, stage: Stage, failed: bool) -> Back | None:
    for back in stage.back:
        applies = run.plan.condition(back.when).holds(run.values) if back.when else failed
        if applies:
            return back
    return None


async def close(run: Run, stage: Stage, outcome: StageOutcome) -> None:
    step = run.steps[stage.name]
    await lifecycle.end_conversation(run.tx, run.home, step, outcome)
    run.steps[stage.name] = step = replace(step, outcome=outcome)
    notes = dict(run.state.notes)
    if run.state_of(stage.name).output is not None or outcome == "skipped":
        notes.pop(stage.name, None)  # otherwise it has yet to act on them
    await run.save(replace(run.state, notes=notes))
    await report.keep_step(run, step)


async def go_back(run: Run, stage: Stage, back: Back, owner_says: str = "") -> None:
    """Restart the named stages with their last output and the reasons, and all later stages."""
    reasons = "\n".join(run.state_of(stage.name).reasons)
    await close(run, stage, "returned")
    notes = {name: _note(run, name, reasons, owner_says) for name in back.to}
    for name in run.plan.onward(*back.to):
        if (step := run.steps.get(name)) and step.outcome is None:
            await close(run, run.plan.named[name], "dropped")
        run.steps.pop(name, None)
    live = {step.id for step in run.steps.values()}
    for card in await run.tx.cards.waiting_in(run.row.id):
        if card.payload_as(StagePayload).step not in live:
            await cards.close(run.tx, card, "superseded", run.home.say("pipeline.overtaken"))
    await run.save(replace(run.state, notes=run.state.notes | notes))


def _note(run: Run, name: str, reasons: str, owner_says: str) -> str:
    parts = [
        (earlier := run.text(name)) and as_data("your last version", earlier),
        reasons and as_data("the reasons", reasons),
        owner_says and f"[The owner's notes:]\n{owner_says}",
    ]
    opening = "[This came back to you. Put right what is named here, and keep the rest.]"
    unheeded = run.state.notes.get(name, "")
    return "\n".join([unheeded or opening, *filter(None, parts)]) if any(parts) else unheeded


async def finish(run: Run, outcome: Literal["done", "failed"], text: str) -> None:
    """End a run or, if it has a branch, hand that in first. The board hands in its own."""
    is_ready = outcome == "done" and run.state.recipient != "board"
    if is_ready and await isolation.hand_in(run.tx, run.home, run.row, text):
        await report.show(run)
    else:
        await conclude(run, outcome, text)


async def conclude(
    run: Run, outcome: Literal["done", "failed"], text: str, *, quietly: bool = False
) -> None:
    """End a run, and give its recipient the result, or why there is none.

    `quietly` is for a run whose branch the owner has just been offered.
    """
    await run.save(replace(run.state, result=text))
    tx, home, recipient = run.tx, run.home, run.state.recipient
    if quietly:
        await lifecycle.end_conversation(tx, home, run.row, outcome)
        if isinstance(recipient, Firing):
            await jobs.concluded(tx, home, run.chain, recipient, None)
            await jobs.keep_report(tx, recipient, text, await run.sources(run.steps))
    elif recipient == "board":  # it reads the row, and reports once the result has been reviewed
        if outcome == "done":
            await run.save(replace(run.state, markdown=run.result_markdown))
        await lifecycle.end_conversation(tx, home, run.row, outcome)
    elif isinstance(recipient, Firing) and outcome == "failed":
        await lifecycle.end_conversation(tx, home, run.row, outcome)
        await jobs.concluded(tx, home, run.chain, recipient, text)
    elif isinstance(recipient, Firing):
        await _deliver(run, outcome, text)
        await jobs.concluded(tx, home, run.chain, recipient, None)
        if text:
            sources = await run.sources(run.steps)
            await jobs.keep_report(tx, recipient, text, sources)
            await reports.note(
                tx, run.chain.persona, run.chain.place, recipient.name, text, sources
            )
    else:
        await _deliver(run, outcome, text)
    run.row = replace(run.row, outcome=outcome, ended=tx.now())
    await report.conclude(run)


async def _deliver(run: Run, outcome: Literal["done", "failed"], text: str) -> None:
    """End a run whose result goes to a persona, or to the owner if no persona is waiting for it."""
    tx, home, row = run.tx, run.home, run.row
    awaited = run.state.recipient == "requester" and await questions.requester_of(tx, row)
    if outcome == "done" and text and not awaited:
        await lifecycle.end_conversation(tx, home, row, outcome)
        await tx.outbox.add(Post(place=run.chain.place, persona=row.persona, body=run.result_spans))
    else:
        text = text or home.say("pipeline.no_result", name=run.name)
        await handoffs.finish(tx, home, row, outcome, text, sources=await run.sources(run.steps))
