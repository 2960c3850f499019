"""Queries on branches: the work that isolated tasks do in their own copies of a project."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from bot.store.rows import Json, Row
from bot.store.table import Table


class BranchStatus(StrEnum):
    WORKING = "working"
    READY = "ready"  # offered to the owner
    MERGED = "merged"
    DISCARDED = "discarded"  # it can still be recovered
    EXPIRED = "expired"  # discarded, and since deleted


@dataclass(frozen=True, kw_only=True)
class Branch(Row):
    project: str
    title: str  # what was asked, in a line
    persona: str
    parent: int | None = None  # the branch whose result it starts from
    status: BranchStatus = BranchStatus.WORKING
    # These four are empty until its copy is first made.
    name: str = ""  # in git
    target: str = ""  # the project's branch that Merge goes into
    base: str = ""  # the commit that its diff is taken against
    head: str = ""  # the commit that was last offered
    round: int = 0  # how often it has been offered. A button acts only in its own round.
    summary: str = ""  # the body of its pull request
    tested: str = ""  # the project's commit with which this round passed Merge's tests
    problem: str = ""  # what those tests printed, if they failed
    attempt: int | None = None  # the last call that began to merge or push it
    pushed: str = ""  # the commit that was last pushed
    closed: float | None = None  # when it was merged or discarded
    stored: bool = True  # False once its copy and commits are deleted

    @property
    def folder(self) -> Path:
        return Path(self.project)

    @property
    def is_open(self) -> bool:
        return self.status in (BranchStatus.WORKING, BranchStatus.READY)


class Branches(Table[Branch]):
    name, row = "branches", Branch

    def _read(self, columns: Json) -> Branch:
        columns["status"] = BranchStatus(columns["status"])
        return Branch(**columns)

    async def having(self, *statuses: BranchStatus) -> list[Branch]:
        """List the branches with any of these statuses, oldest first."""
        where = "status IN (SELECT value FROM json_each(?)) ORDER BY id"
        return await self._all(where, list(statuses))

    async def stored(self) -> list[Branch]:
        """List the branches that may still have something on disk."""
        return await self._all("stored ORDER BY id")
