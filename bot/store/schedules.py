"""Queries on schedules."""

from dataclasses import dataclass

from bot.home.timetable import ScheduleSpec
from bot.store.rows import Json, Reason, Row
from bot.store.table import Table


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

    @property
    def timed(self) -> ScheduleSpec:
        return ScheduleSpec.model_validate(self.spec)


class Schedules(Table[Schedule]):
    name, row = "schedules", Schedule

    async def all(self) -> list[Schedule]:
        return await self._all("true ORDER BY id")

    async def before(self, moment: float) -> list[Schedule]:
        return await self._all("NOT paused AND due <= ? ORDER BY due", moment)

    async def ready(self) -> list[Schedule]:
        """Return the schedules that are due and whose previous run is over."""
        where = "NOT paused AND due <= ? AND coalesce(chain, 0) NOT IN live_chains ORDER BY due"
        return await self._all(where, self.session.now())

    async def remove(self, row: Schedule) -> None:
        await self.session.run("DELETE FROM schedules WHERE id = ?", row.id)
