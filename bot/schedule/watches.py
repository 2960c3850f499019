"""Watches: schedules that check a command, and run their task only when its result changes.

A check is a scripted call in a chain of its own. The transaction that ends it stores the new
reading and starts the task, so a change is neither lost nor reported twice.
"""

from dataclasses import replace

from bot.agent import lifecycle, workspace_lock
from bot.agent.outcomes import Aborted, Ended
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.timetable import ScheduleSpec
from bot.schedule import changes
from bot.store.journal import Tx
from bot.store.kinds import Firing, ScheduledState
from bot.store.rows import Chain, ChainState, Conversation, Scripted, Setup
from bot.store.schedules import Reading, Schedule
from bot.team.notices import notify

ORIGIN = "watch"
"""The origin of a check's chain. The task that a change starts is an ordinary scheduled run."""
REPORTED_FAILURES = 3
COULD_NOT_RUN = (126, 127)
"""The shell's exit statuses for a program that is not executable, or not there."""


def needs_baseline(timed: ScheduleSpec, row: Schedule | None) -> bool:
    """Return whether a watch has yet to read its command, and so is due at once."""
    reading = row.state.reading if row else None
    return bool(timed.watch) and (reading is None or reading.command != timed.watch)


async def begin_check(tx: Tx, schedule: Schedule, late: str) -> None:
    """Run a watch's command, in place of the journal's rows of its last uneventful check."""
    timed, name = schedule.timed, schedule.persona
    if (previous := schedule.state.check) and await tx.schedules.discard_check(previous):
        await _forget_discarded_turns(tx)
    chain = await tx.chains.add(
        Chain(
            place=schedule.place,
            persona=name,
            task=f"{timed.name}: {timed.watch}",
            origin=ORIGIN,
            state=ChainState(watches=True),  # which keeps it out of the digest and the council
        )
    )
    state = replace(schedule.state, check=chain.id)
    await tx.schedules.change(schedule, chain=chain.id, state=state)
    arguments = {"command": timed.watch, "why": timed.name}
    call = Scripted(tool="shell", input=arguments, approved=schedule.approved or [])
    firing = Firing(schedule=schedule.id, name=timed.name, repeats=True, late=late)
    check = Conversation(
        persona=name,
        chain=chain.id,
        brief=timed.name,
        setup=Setup(script=[call], forget=True, receipt=False),
        state=ScheduledState(firing=firing),
    )
    await lifecycle.begin(tx, check, "")  # no words, so `recall` has nothing to index


async def _forget_discarded_turns(tx: Tx) -> None:
    """Take turns that were discarded out of the workspace locks, which name them by number."""
    for directory, turns in (await tx.key_values.under(workspace_lock.WRITERS_KEY)).items():
        kept = [number for number in turns if await tx.turns.find(number)]
        if kept != turns:
            await tx.key_values.set(workspace_lock.WRITERS_KEY + directory, kept)


async def end_check(tx: Tx, home: Home, ended: Ended | Aborted) -> str | None:
    """Store what a check found. Return a description of the change, if there is one."""
    check = ended.conversation
    command = check.setup.script[0]["input"]["command"]
    schedule = await tx.schedules.find(check.state_as(ScheduledState).firing.schedule)
    if schedule is None or schedule.paused or schedule.timed.watch != command:
        return None  # the owner changed it while the check ran
    after = await _reading(tx, ended, command)
    if isinstance(after, Phrase):
        await _failed(tx, home, schedule, after)
        return None

    before = schedule.state.reading
    if before is None or before.command != command:
        before = after
    if (before.status, before.text) != (after.status, after.text):
        # The check that saw a change stays in the journal.
        state = replace(schedule.state, reading=replace(after, is_first=False), check=None)
        await tx.schedules.change(schedule, state=state, failures=0)
        return changes.describe(before, after)

    if before is after:
        schedule = await tx.schedules.change(schedule, state=replace(schedule.state, reading=after))
    if before.is_first and before.status != 0 and isinstance(ended, Aborted):
        # It has never worked, and nobody has been woken to notice that.
        await _failed(tx, home, schedule, ended.why)
    else:
        await tx.schedules.change(schedule, failures=0)
    return None


async def _reading(tx: Tx, ended: Ended | Aborted, command: str) -> Reading | Phrase:
    """Return the command's whole output and exit status, or why there are none to compare."""
    call = next(iter(await tx.calls.of_turn(ended.turn.id)), None)
    output = call.output if call else None
    if output and output.get("flaw") == "cut":
        return Phrase("schedule.watch_too_long")
    if output and output.get("flaw") == "not_text":
        return Phrase("schedule.watch_not_text")
    if isinstance(ended, Ended):
        return Reading(command=command, status=0, text=output["text"] if output else "")
    if output and (status := output.get("status")) and status not in COULD_NOT_RUN:
        return Reading(command=command, status=status, text=output["text"])
    return ended.why


async def _failed(tx: Tx, home: Home, schedule: Schedule, why: Phrase) -> None:
    """Count a failed check. The owner is told once for each run of failures."""
    failures = schedule.failures + 1
    await tx.schedules.change(schedule, failures=failures)
    if failures == REPORTED_FAILURES:
        about = {"persona": schedule.persona, "name": schedule.timed.name}
        text = home.say("schedule.watch_failing", **about, count=failures, why=why)
        await notify(tx, home, ScheduledState.kind, schedule.persona, text, urgent=True)
