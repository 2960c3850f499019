"""Firing schedules. Each run is a chain of its own, and ends by telling the owner, or not."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.agent import isolation, lifecycle, reports, script, stalls, window
from bot.agent.answer import NOTHING, NOTHING_MARKER
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.gate.grants import give
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, as_data, clip
from bot.home.timetable import ScheduleSpec, runs
from bot.schedule import record, watches
from bot.store.journal import Tx
from bot.store.kinds import Firing, RunState, ScheduledState
from bot.store.rows import (
    Chain,
    ChainState,
    Conversation,
    ConversationOutcome,
    Post,
    Scripted,
    Setup,
)
from bot.store.schedules import LastReport, Schedule
from bot.team import handoffs, pipelines, questions
from bot.team.notices import isolate_errors, notify
from bot.tools import workspaces
from bot.tools.process import capped

KIND = "schedule"
LATE_SECONDS = 120
URGENT_FAILURES = 3
REPORT_CHARS = 8000
WEEK = 7 * 86400

BRIEF = """\
[Your schedule "{name}" is due now{late}. Do the job; do not schedule it again. Your final reply \
goes to the owner. If there is nothing that they need to know, reply only {nothing}.]
{task}"""


def reported(text: str) -> str:
    """Return a model's words without its marker for having nothing to say."""
    return NOTHING_MARKER.sub("", text).strip()


def next_run(home: Home, when: str, after: float) -> float | None:
    return next(runs(when, home.zone, after), None)


async def tick(rt: Runtime) -> None:
    for seen in await rt.journal.read.schedules.ready():
        async with isolate_errors(rt, f"/schedules #{seen.id}"), rt.journal.write() as tx:
            if await tx.schedules.find(seen.id) == seen:  # or the owner has just changed it
                await _fire(tx, rt, seen)


async def _fire(tx: Tx, rt: Runtime, schedule: Schedule) -> None:
    """Run a schedule that is due, once, however many runs were missed."""
    home = rt.home
    if schedule.persona not in home.personas:
        return  # `booking.follow` deletes it, and says so
    timed, due = schedule.timed, schedule.due or 0
    late = f"{home.local(due):%Y-%m-%d %H:%M}" if tx.now() - due > LATE_SECONDS else ""
    upcoming = next_run(home, timed.when, tx.now())
    await tx.schedules.change(schedule, due=upcoming, last=tx.now())
    if timed.remind:
        await _remind(tx, home, schedule, late)
    elif timed.watch:
        await watches.begin_check(tx, schedule, late)
    else:
        await _begin(tx, rt, schedule, late)
    if upcoming is None and not schedule.in_file:
        await tx.schedules.remove(schedule)


async def _remind(tx: Tx, home: Home, schedule: Schedule, late: str) -> None:
    text = home.say("schedule.reminder", text=schedule.timed.remind)
    await tx.outbox.say(schedule.place, schedule.persona, text + _lateness(home, late))
    chat = await tx.conversations.chat(schedule.persona, schedule.place)
    note = f"A reminder came due and has been delivered: {clip(schedule.timed.remind, 200)}"
    await window.aside(tx, chat.id, note)


def _lateness(home: Home, late: str) -> str:
    return "\n" + home.say("schedule.late", due=late) if late else ""


async def _begin(tx: Tx, rt: Runtime, schedule: Schedule, late: str, change: str = "") -> None:
    """Start a schedule's task or command. `change` describes what its watch has seen."""
    home, timed, name = rt.home, schedule.timed, schedule.persona
    lateness = f", late: its time was {late}" if late else ""
    brief = BRIEF.format(name=timed.name, late=lateness, nothing=NOTHING, task=timed.job)
    text = timed.task if timed.pipeline else brief
    if change:
        text += f"\n\n{change}"
    if timed.journal:
        events = await record.of_team(tx, home, _last_run(schedule) or tx.now() - WEEK)
        if not events and not change:
            return
        text += "\n\n" + as_data("the journal", events)
    task = f"{timed.name}: {timed.job}"
    about = ChainState(watches=timed.journal)
    chain = await tx.chains.add(
        Chain(place=schedule.place, persona=name, task=task, origin=KIND, state=about)
    )
    await tx.schedules.change(schedule, chain=chain.id)
    firing = Firing(schedule=schedule.id, name=timed.name, repeats=timed.repeats, late=late)
    if timed.pipeline:
        run = await rt.start(tx, _pipeline_run(home, timed, chain, text, firing))
        await _give_grants(tx, home, timed, run, "")
        return
    setup, state = _setup(schedule), ScheduledState(firing=firing)
    run = Conversation(persona=name, chain=chain.id, brief=timed.name, setup=setup, state=state)
    sources: list[str] = []
    if timed.task and (report := schedule.state.report):
        text += f"\n\n{previous_report(home, report)}"
        sources = report.sources
    run = await lifecycle.begin(tx, run, text, sources)
    if not timed.command:  # the owner approved that very command, for the project itself
        run = await isolation.isolate(tx, home, run, asked=timed.task)
    await _give_grants(tx, home, timed, run, name)


async def _give_grants(
    tx: Tx, home: Home, timed: ScheduleSpec, run: Conversation, persona: str
) -> None:
    if not run.setup.asks_first:
        project = workspaces.of_persona(home.personas[run.persona]).project
        await give(tx, await tx.chains.get(run.own_chain), timed.grants, persona, project)


def _last_run(schedule: Schedule) -> float | None:
    """Return when a schedule's task last ran. A watch's `last` is only its latest check."""
    if not schedule.timed.watch:
        return schedule.last
    return schedule.state.report.at if schedule.state.report else None


def previous_report(home: Home, report: LastReport) -> str:
    """Word a schedule's last report for its next run, which can then say what is new."""
    heading = f"[This schedule's previous report, of {home.local(report.at):%A %Y-%m-%d %H:%M}:]"
    return f"{heading}\n{as_data(', '.join(report.sources) or 'your report', report.text)}"


async def keep_report(tx: Tx, firing: Firing, text: str, sources: Sequence[str]) -> None:
    """Keep what a run told the owner, for the schedule's next run."""
    if schedule := await tx.schedules.find(firing.schedule):
        text = capped(tx.session.redact(text), REPORT_CHARS, tx.session.redact)
        report = LastReport(at=tx.now(), text=text, sources=list(sources))
        await tx.schedules.change(schedule, state=replace(schedule.state, report=report))


def _pipeline_run(
    home: Home, timed: ScheduleSpec, chain: Chain, text: str, firing: Firing
) -> Conversation:
    """Describe a schedule's run, which reports for itself and asks the owner if a stage fails."""
    name = pipelines.named(home, timed.pipeline) or timed.pipeline
    state = RunState(
        pipeline=name,
        text=text,
        request=timed.task,
        trusted=not timed.journal and not timed.watch,  # either adds others' words to the text
        recipient=firing,
    )
    return Conversation(
        persona=pipelines.host(home, name, chain.persona),
        chain=chain.id,
        brief=timed.task,
        setup=Setup(read_only=home.personas[chain.persona].profile.sandbox == "read-only"),
        state=state,
    )


def _setup(schedule: Schedule) -> Setup:
    if not (command := schedule.timed.command):
        return Setup()
    arguments = {"command": command, "why": schedule.timed.name}
    call = Scripted(tool="shell", input=arguments, approved=schedule.approved or [])
    return Setup(script=[call], forget=True, receipt=False)


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.LABEL,
        on_stall=stalls.end_the_work(rt),
    )


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    run, home = ended.conversation, rt.home
    if ended.chain.origin == watches.ORIGIN:
        await lifecycle.end_conversation(tx, home, run, "done")
        await _after_check(rt, tx, ended)
        return
    if await handoffs.has_pending_work(tx, home, run, ended.text):
        return
    text = await _news(tx, home, ended)
    if not await isolation.hand_in(tx, home, run, text):
        await finish(tx, home, run, text)


async def finish(
    tx: Tx, home: Home, run: Conversation, text: str, *, quietly: bool = False
) -> None:
    """End a scheduled run and send its report, unless it is empty or `quietly` is set."""
    chain, firing = await tx.chains.get(run.own_chain), run.state_as(ScheduledState).firing
    await lifecycle.end_conversation(tx, home, run, "done")
    await questions.release(tx, run)
    await concluded(tx, home, chain, firing, None)
    if text and not quietly:
        await _deliver(tx, home, run, chain, text)
    if text and not run.setup.script:
        await keep_report(tx, firing, text, await questions.sources_of(tx, run))


async def fail(
    tx: Tx, home: Home, run: Conversation, outcome: ConversationOutcome, why: Phrase
) -> None:
    chain = await tx.chains.get(run.own_chain)
    await lifecycle.end_conversation(tx, home, run, outcome)
    await questions.release(tx, run)
    await concluded(tx, home, chain, run.state_as(ScheduledState).firing, why)


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    run, home = aborted.conversation, rt.home
    if aborted.chain.origin == watches.ORIGIN:
        await lifecycle.end_conversation(tx, home, run, aborted.outcome.stored_as)
        await _after_check(rt, tx, aborted)  # an exit status other than 0 is a reading too
        return
    await fail(tx, home, run, aborted.outcome.stored_as, aborted.why)
    if text := reported(aborted.partial_text):
        await _deliver(tx, home, run, aborted.chain, home.say("turn.before_failure", text=text))


async def _after_check(rt: Runtime, tx: Tx, ended: Ended | Aborted) -> None:
    """Start a watch's task, if its check has seen a change."""
    change = await watches.end_check(tx, rt.home, ended)
    if change and ended.chain.persona in rt.home.personas:
        firing = ended.conversation.state_as(ScheduledState).firing
        await _begin(tx, rt, await tx.schedules.get(firing.schedule), firing.late, change)


async def _news(tx: Tx, home: Home, ended: Ended) -> str:
    """Return what to send the owner: a command's output or a model's report, if any."""
    if not ended.conversation.setup.script:
        return reported(ended.text)
    output = await script.output(tx, ended.turn)
    limit = home.settings.limits.output_chars
    return capped(output["text"], limit, tx.session.redact).rstrip()


async def _deliver(tx: Tx, home: Home, run: Conversation, chain: Chain, text: str) -> None:
    late = run.state_as(ScheduledState).firing.late
    title = home.say("schedule.reminder", text=run.brief) + _lateness(home, late)
    body = [Span("plain", f"{title}\n"), Span("pre" if run.setup.script else "markdown", text)]
    await tx.outbox.add(Post(place=chain.place, persona=run.persona, body=body))
    sources = await questions.sources_of(tx, run)
    await reports.note(tx, run.persona, chain.place, run.brief, text, sources)


async def concluded(
    tx: Tx, home: Home, chain: Chain, firing: Firing, failure: Phrase | str | None
) -> None:
    """Record how a scheduled run ended, and report a failure.

    A repeating job's failure waits for the digest, until it has happened a few times. A watch's
    is reported at once, since its task will not run again for that change.
    """
    failures = 1 if failure else 0
    schedule = await tx.schedules.find(firing.schedule)
    is_watch = schedule is not None and bool(schedule.timed.watch)
    if schedule and not is_watch:  # a watch counts the failures of its checks
        failures = schedule.failures + 1 if failure else 0
        await tx.schedules.change(schedule, failures=failures)
    if not failure:
        return
    about = {"persona": chain.persona, "name": firing.name, "why": failure}
    key = "schedule.failing" if failures > 1 else "schedule.failed"
    text = home.say("schedule.watch_unanswered" if is_watch else key, **about, count=failures)
    if is_watch or not firing.repeats:
        await tx.outbox.say(chain.place, chain.persona, text)
        await reports.note(tx, chain.persona, chain.place, firing.name, text)
    elif failures in (1, URGENT_FAILURES):
        await notify(tx, home, KIND, chain.persona, text, urgent=failures > 1)
