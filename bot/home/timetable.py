"""What a schedule says, whether a persona's file or the `schedule` tool gave it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, model_validator

from bot.home.schema import Many, Strict

SHORTHAND = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}
LATEST = datetime(9999, 12, 30, tzinfo=UTC).timestamp()
"""A later moment has no date in some time zones."""


class StandingGrants(Strict):
    """Grants that are given ahead of the work."""

    sealed: bool = False
    """Allows any command and any edit of the project, inside a sandbox. Without a working sandbox
    it does nothing. See docs/sealed.md."""
    edits: bool = False
    """Allows edits to the workspace's files."""
    commands: Many[str] = ()
    """Allows commands that begin with one of these, such as `pytest` or `npm test`."""


def _once(when: str) -> datetime | None:
    try:
        return datetime.fromisoformat(when) if ":" in when else None
    except ValueError:
        return None


def checked_time(typed: str) -> str:
    when = " ".join(typed.split())
    when = SHORTHAND.get(when.lower().removeprefix("@"), when)
    remedy = (
        "write five cron fields, such as 0 8 * * mon-fri, or one time, such as 2027-01-05 08:00"
    )
    if _once(when):
        return when
    if len(when.split()) != 5:
        raise ValueError(f"{typed} is not a schedule; {remedy}")
    try:
        CronSim(when, datetime(2000, 1, 1))
    except CronSimError as error:
        raise ValueError(f"{typed}: {str(error).lower()}; {remedy}") from None
    return when


def runs(when: str, zone: ZoneInfo, after: float) -> Iterator[float]:
    """Yield a schedule's times after a moment. One that the clocks skip or repeat comes once."""
    if not (once := _once(when)):
        times = CronSim(when, datetime.fromtimestamp(after, zone))
        yield from (time.timestamp() for time in times if time.timestamp() > after)
    elif (moment := min(once.replace(tzinfo=once.tzinfo or zone).timestamp(), LATEST)) > after:
        yield moment


class ScheduleSpec(Strict):
    name: Annotated[str, Field(min_length=1, max_length=60)]
    """A name that is unique within the persona."""
    when: Annotated[str, AfterValidator(checked_time)]
    """Five cron fields; `hourly`, `daily`, `weekly`, `monthly` or `yearly`; or one date and time,
    such as `2027-01-05 08:00`. Quote a value that starts with `*`."""
    task: str = ""
    """What the persona should do, in a new conversation. Give exactly one of `task`, `remind` and
    `command`."""
    pipeline: str = ""
    """A pipeline to run, with `task` as its request."""
    remind: str = ""
    """Text that is sent to you as it is, with no model call."""
    command: str = ""
    """A command that is run with no model call. You approve it once, and are sent any output."""
    watch: str = ""
    """A command to run first. `task` runs only when its output or exit status has changed."""
    grants: StandingGrants = StandingGrants()
    """What each run may do without asking."""
    journal: bool = False
    """Gives the task a record of what the team did since its last run, and skips it if nothing
    happened."""

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        if sum(map(bool, (self.task, self.remind, self.command))) != 1:
            raise ValueError("give exactly one of task, remind and command")
        if self.pipeline and not self.task:
            raise ValueError("a pipeline needs a task, which is its request")
        if self.watch and not self.task:
            raise ValueError("a watch needs a task, which says what to do when its output changes")
        if self.watch and not self.repeats:
            raise ValueError("a watch must repeat; give `when` as five cron fields, or hourly")
        return self

    @property
    def job(self) -> str:
        return self.task or self.remind or self.command

    @property
    def shell_line(self) -> str:
        """The command that code runs each time, if there is one."""
        return self.command or self.watch

    @property
    def repeats(self) -> bool:
        return not _once(self.when)


def distinct(schedules: tuple[ScheduleSpec, ...]) -> tuple[ScheduleSpec, ...]:
    if len({schedule.name for schedule in schedules}) < len(schedules):
        raise ValueError("two schedules have the same name; rename one")
    return schedules
