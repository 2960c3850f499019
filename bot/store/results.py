"""Queries on isolated work: what was asked of each branch, and how its checks went."""

from dataclasses import dataclass, field

from bot.store.branches import BranchStatus
from bot.store.rows import Json, Row
from bot.store.table import Table, typed


@dataclass(frozen=True, kw_only=True)
class SuiteRun:
    """One run of a project's tests."""

    command: str
    status: int | None  # None: it reached the time limit
    output: str

    @property
    def passed(self) -> bool:
        return self.status == 0


@dataclass(frozen=True, kw_only=True)
class FileChange:
    path: str
    added: int | None  # lines; None for a binary file
    removed: int | None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What code found in a branch at one commit."""

    commit: str
    files: list[FileChange]
    diff: str  # with secrets masked
    conflicted: list[str]  # files that still have conflict markers
    left_out: list[str]  # nested repositories, which the commit lacks
    tests: SuiteRun | None = None  # None: they were not run, or there are none


@dataclass(frozen=True, kw_only=True)
class CheckVerdict:
    """How a branch's checks went. The texts are in the owner's language."""

    failed: bool = False
    uncommitted: bool = False  # its latest changes are only in its copy
    tests: str = ""
    review: str = ""
    reasons: str = ""  # why it failed
    unchecked: int = 0  # criteria that the evaluator could not check


@dataclass(frozen=True, kw_only=True)
class WorkResult(Row):
    branch: int
    directory: str  # its copy, as each conversation that works there names it
    task: int | None = None  # on the board
    place: str  # where the owner hears of it
    asked: str
    criteria: list[str] = field(default_factory=list)
    workers: list[int] = field(default_factory=list)  # the conversations that have had it, in turn
    admitted: bool = False  # whether the present worker has been given a slot
    checking: int | None = None  # the conversation of its latest check
    rejections: int = 0  # of the present worker's tries
    report: str = ""  # the worker's latest
    verdict: CheckVerdict = field(default_factory=CheckVerdict)  # as it was last offered

    @property
    def worker(self) -> int:
        return self.workers[-1]


class Results(Table[WorkResult]):
    name, row = "results", WorkResult

    def _read(self, columns: Json) -> WorkResult:
        columns["verdict"] = typed(CheckVerdict, columns["verdict"])
        return WorkResult(**columns)

    async def of_branch(self, branch: int) -> WorkResult | None:
        return await self._one("branch = ?", branch)

    async def in_directory(self, directory: str) -> WorkResult | None:
        return await self._one("directory = ?", directory) if directory else None

    async def of_task(self, task: int) -> WorkResult | None:
        """Return a board task's latest."""
        return await self._one("task = ? ORDER BY id DESC", task)

    async def having(self, status: BranchStatus) -> list[WorkResult]:
        where = "branch IN (SELECT id FROM branches WHERE status = ?) ORDER BY id"
        return await self._all(where, status)
