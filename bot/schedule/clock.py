"""Following a clock that jumps.

Nothing here can tell which side of a jump was the true time, so each change is remembered, and
undone if the clock returns.
"""

import contextlib
import os
from dataclasses import asdict, replace
from pathlib import Path

from bot.agent import routing
from bot.agent.runtime import Runtime
from bot.home.home import STATE, Home
from bot.schedule import digest
from bot.schedule.jobs import next_run
from bot.store.clock import shift_waits
from bot.store.journal import Tx
from bot.store.rows import OWNER
from bot.store.schedules import Schedule
from bot.team.notices import isolate_errors

DAY = 86400
STEP_SECONDS = 60
"""A smaller step back delays nothing by enough to matter."""
JUMP_SECONDS = 3600
SAME_RUN_SECONDS = DAY / 2
"""A run that came early by less than this is not made again at its right time."""

GAPS = "clock:gaps"
"""Stretches of over a day that the service did not see pass, each as [its end, its length]."""
OVERTAKEN = "clock:overtaken"
"""Single schedules that came due in a jump forward."""
REWOUND = "clock:rewound"
"""The time before the last step back, with the schedules' and the digest's dates as they were."""


class ClockWatch:
    """Notices a jump of the clock. Its tick must come just before the schedules'."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._last: float | None = None
        self._steady: float | None = None

    @property
    def _file(self) -> Path:
        """Return the file whose modification time is the last time that was seen."""
        return self._rt.loader.root / STATE / "clock"

    async def tick(self) -> None:
        journal, home = self._rt.journal, self._rt.home
        last = self._last or await self._last_before_start()
        now, steady = journal.now(), journal.steady()
        passed = steady - (self._steady or steady)
        latest = max(last, journal.latest_write)  # the clock may have been ahead between two ticks
        if latest - now > STEP_SECONDS:
            async with isolate_errors(self._rt, "clock"), journal.write() as tx:
                await _set_back(tx, home, latest)
            journal.latest_write = now
        elif now - last > JUMP_SECONDS:
            async with isolate_errors(self._rt, "clock"), journal.write() as tx:
                await _record_forward_jump(tx, home, unseen=now - last - passed)
        self._last, self._steady = now, steady
        with contextlib.suppress(OSError):
            self._file.touch(mode=0o600)
            os.utime(self._file, (now, now))

    async def _last_before_start(self) -> float:
        try:
            return self._file.stat().st_mtime
        except OSError:
            return float(
                await self._rt.journal.read.key_values.get("pruned", self._rt.journal.now())
            )


async def prune_before(tx: Tx, home: Home) -> float:
    """Return the time before which detail is old enough to prune.

    A gap in the service's time may be a wrong clock, so it adds no age.
    """
    since = tx.now() - home.settings.keep_days * DAY
    unseen: float = sum(length for end, length in await tx.key_values.get(GAPS, []) if end > since)
    return since - unseen


async def _record_forward_jump(tx: Tx, home: Home, unseen: float) -> None:
    """Record a jump forward: the machine slept or was off, or the clock was set forward."""
    now = tx.now()
    if unseen > DAY:
        since = now - home.settings.keep_days * DAY
        gaps = [gap for gap in await tx.key_values.get(GAPS, []) if gap[0] > since]
        await tx.key_values.set(GAPS, [*gaps, [now, unseen]])
    await _undo_rewind(tx)
    singles = [asdict(row) for row in await tx.schedules.before(now) if not row.timed.repeats]
    if singles:
        await tx.key_values.set(OVERTAKEN, singles)


async def _undo_rewind(tx: Tx) -> None:
    """Restore the due times if the clock is back where it was, so that no run repeats."""
    before = await tx.key_values.get(REWOUND)
    if not before or tx.now() < before["at"] - STEP_SECONDS:
        return
    await tx.key_values.remove(REWOUND)
    for number, when, due in before["schedules"]:
        row = await tx.schedules.find(number)
        if row and row.due and row.timed.when == when:
            await tx.schedules.change(row, due=max(row.due, due))
    if (last := await tx.key_values.get(digest.KIND)) and before["digest"]:
        dates = {key: max(last[key], before["digest"][key]) for key in ("day", "at")}
        await tx.key_values.set(digest.KIND, last | dates)


async def _set_back(tx: Tx, home: Home, was: float) -> None:
    now = tx.now()
    await shift_waits(tx.session, was - now)
    for model, until in (await tx.key_values.under(routing.DOWN)).items():
        await tx.key_values.set(routing.DOWN + model, until - (was - now))
    dues = []
    for row in await tx.schedules.all():
        if row.due and row.timed.repeats and (due := _due_after_rewind(home, row, now)) < row.due:
            dues.append([row.id, row.timed.when, row.due])
            await tx.schedules.change(row, due=due, last=row.last and min(row.last, now))
    last = await tx.key_values.get(digest.KIND)
    if last and last["day"] > home.local(now).date().isoformat():
        await tx.key_values.set(digest.KIND, last | {"day": digest.day_due(home, now), "at": now})
    await tx.key_values.set(REWOUND, {"at": was, "schedules": dues, "digest": last})
    lines = await _rebook_singles(tx, home)
    if lines or was - now > JUMP_SECONDS:
        times = {"was": f"{home.local(was):%Y-%m-%d %H:%M}", "now": f"{home.local(now):%F %H:%M}"}
        text = "\n".join([home.say("accident.clock_back", **times), *lines])
        await tx.outbox.say(OWNER, home.secretary.name, text)


def _due_after_rewind(home: Home, row: Schedule, now: float) -> float:
    """Return a repeating schedule's next run after the clock was set back."""
    old = row.due or now
    due = next_run(home, row.timed.when, now) or old
    just_ran = row.last is not None and due <= row.last < now + SAME_RUN_SECONDS
    if just_ran and next_run(home, row.timed.when, due) == old:
        return old
    return due


async def _rebook_singles(tx: Tx, home: Home) -> list[str]:
    """Book again what ran before its time. A command or task has acted, so it is paused."""
    lines = []
    for values in await tx.key_values.get(OVERTAKEN, []):
        early = Schedule(**values)
        row = await tx.schedules.find(early.id)
        if (early.due or 0) <= tx.now() or (row and row.due):
            continue
        paused = not early.timed.remind
        if row:
            row = await tx.schedules.change(row, due=early.due, paused=paused)
        elif not early.in_file:
            row = await tx.schedules.add(replace(early, paused=paused))
        if row:
            key = "accident.early_job" if paused else "accident.early_reminder"
            lines.append(home.say(key, name=row.timed.name, id=row.id))
    await tx.key_values.remove(OVERTAKEN)
    return lines
