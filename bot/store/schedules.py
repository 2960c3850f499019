"""Queries on schedules."""

from dataclasses import dataclass, field

from bot.home.timetable import ScheduleSpec
from bot.store.rows import Json, Reason, Row
from bot.store.table import Table, typed


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The result of a watch's command."""

    command: str
    status: int
    text: str  # all of its output, with secrets masked
    is_first: bool = True  # False: it replaced a different one


@dataclass(frozen=True, kw_only=True)
class LastReport:
    """What a schedule last told the owner."""

    at: float
    text: str
    sources: list[str]  # outside origins of its text


@dataclass(frozen=True, kw_only=True)
class ScheduleState:
    """What a schedule keeps between its runs."""

    report: LastReport | None = None
    reading: Reading | None = None  # what a watch's next check is compared with
    check: int | None = None  # the chain of a watch's last check, unless that saw a change


@dataclass(frozen=True, kw_only=True)
class Schedule(Row):
    persona: str
    place: str
    in_file: bool = False  # it mirrors an entry in the persona's file
    spec: Json
    zone: str  # the one in which `due` was worked out
    due: float | None  # None: it has no run left
    paused: bool = False
    approved: list[Reason] | None = None  # the asks about its command that the owner answered
    chain: int | None = None  # its latest run, or the card that asks for its command
    last: float | None = None
    failures: int = 0  # in a row
    state: ScheduleState = field(default_factory=ScheduleState)

    @property
    def timed(self) -> ScheduleSpec:
        return ScheduleSpec.model_validate(self.spec)


class Schedules(Table[Schedule]):
    name, row = "schedules", Schedule

    def _read(self, columns: Json) -> Schedule:
        columns["state"] = typed(ScheduleState, columns["state"])
        return Schedule(**columns)

    async def all(self) -> list[Schedule]:
        return await self._all("true ORDER BY id")

    async def before(self, moment: float) -> list[Schedule]:
        return await self._all("NOT paused AND due <= ? ORDER BY due", moment)

    async def ready(self) -> list[Schedule]:
        """Return the schedules that are due and whose previous run is over."""
        where = "NOT paused AND due <= ? AND coalesce(chain, 0) NOT IN live_chains ORDER BY due"
        return await self._all(where, self.session.now())

    async def discard_check(self, chain: int) -> bool:
        """Delete the rows of a watch's finished check, and return whether they went.

        A check that raised a card is kept, with the owner's decision.
        """
        in_use = "SELECT 1 WHERE ?1 IN live_chains OR EXISTS (SELECT 1 FROM cards WHERE chain = ?1)"
        if await self.session.run(in_use, chain):
            return False
        conversations = "SELECT id FROM conversations WHERE chain = ?1"
        windows = f"SELECT id FROM windows WHERE conversation IN ({conversations})"
        for rows in (
            f"messages WHERE window IN ({windows})",
            f"windows WHERE conversation IN ({conversations})",
            "letters WHERE turn IN (SELECT 0 UNION SELECT id FROM turns WHERE chain = ?1) "
            "AND chain = ?1",
            "calls WHERE chain = ?1",
            "turns WHERE chain = ?1",
            "conversations WHERE chain = ?1",
            "chains WHERE id = ?1",
        ):
            await self.session.run(f"DELETE FROM {rows}", chain)
        return True

    async def remove(self, row: Schedule) -> None:
        await self.session.run("DELETE FROM schedules WHERE id = ?", row.id)
