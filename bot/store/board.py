"""Queries on the board's tasks and their comments."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from bot.store.rows import OWNER, Json, Row
from bot.store.table import Table, typed

State = Literal["todo", "doing", "review", "done", "blocked"]
STATES: tuple[State, ...] = get_args(State)
UNFINISHED = "state IN ('todo', 'doing', 'review')"


@dataclass(frozen=True, kw_only=True)
class Flow:
    """What the board records about a task's progress."""

    parts: list[int] = field(default_factory=list)  # the tasks of its latest plan
    reasons: str = ""  # why the review rejected the last report
    tried: list[str] = field(default_factory=list)  # assignees whose work was given up on
    workspace: str = ""  # the first assignee's, once a substitute has taken over
    stalled: float = 0  # when a stall was last reported
    unchecked: int = 0  # criteria that the evaluator could not check
    paused: bool = False
    earlier_chains: list[int] = field(default_factory=list)  # those before it was last reopened
    blocked_by: int | None = None  # the task that it needs, and that is blocked or cancelled


@dataclass(frozen=True, kw_only=True)
class Task(Row):
    title: str
    body: str = ""
    labels: list[str] = field(default_factory=list)
    state: State = "todo"
    assignee: str = ""  # a persona; empty until it is routed, and for a task that has parts
    pipeline: str = ""  # what does the work, in the assignee's workspace
    criteria: list[str] = field(default_factory=list)
    parent: int | None = None
    needs: list[int] = field(default_factory=list)  # the tasks that must be done first
    origin: str = "chat"  # or cli, mailbox, linear
    key: str | None = None  # its name outside, so that it is posted once
    trusted: bool = True  # its text is the owner's own word
    place: str = OWNER  # where its cards go
    voice: str = ""  # the persona that speaks there
    chain: int | None = None  # shared with its parts
    worker: int | None = None  # the conversation that plans it, or does it
    reviewer: int | None = None  # the evaluator's conversation
    rejections: int = 0  # of the present assignee's work
    result: str = ""  # the latest report, which counts only once the task is done
    reason: str = ""  # why it is blocked
    cancelled: bool = False  # it is blocked because nobody wants it any more
    progress: float = 0  # when it last moved
    flow: Flow = field(default_factory=Flow)

    @property
    def own_chain(self) -> int:
        """The chain of a task that the board has taken up."""
        if self.chain is None:
            raise TypeError(f"task {self.id} has no chain yet")
        return self.chain

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [self.title, self.body]))

    @property
    def unchecked(self) -> int:
        """How many criteria of a done task, or of its parts, the evaluator could not check."""
        return self.flow.unchecked if self.state == "done" else 0

    @property
    def over(self) -> bool:
        return self.state in ("done", "blocked")


@dataclass(frozen=True, kw_only=True)
class Comment(Row):
    task: int
    author: str
    kind: Literal["owner", "note", "result"]
    text: str
    key: str | None = None  # its name outside, so that it is taken in or sent out once


class Tasks(Table[Task]):
    name, row = "tasks", Task

    def _read(self, columns: Json) -> Task:
        columns["flow"] = typed(Flow, columns["flow"])
        return Task(**columns)

    async def keyed(self, key: str) -> Task | None:
        return await self._one("key = ?", key)

    async def unfinished(self) -> list[Task]:
        return await self._all(f"{UNFINISHED} ORDER BY id")

    async def unfinished_in(self, chain: int) -> list[Task]:
        return await self._all(f"{UNFINISHED} AND chain = ? ORDER BY id", chain)

    async def blocked_by(self, number: int) -> list[Task]:
        """Return the tasks that are blocked only because they wait for this one."""
        return await self._all(
            "state = 'blocked' AND NOT cancelled AND json_extract(flow, '$.blocked_by') = ?", number
        )

    async def announced_by(self, persona: str) -> list[Task]:
        """Return the tasks that a persona announces.

        Finished ones are included, since a comment reopens them.
        """
        return await self._all("voice = ?", persona)

    async def parts(self, parent: int) -> list[Task]:
        return await self._all("parent = ? ORDER BY id", parent)

    async def from_origin(self, origin: str, since: float = 0) -> list[Task]:
        """Return an origin's top-level tasks that are unfinished or have changed since a time."""
        where = f"origin = ? AND parent IS NULL AND ({UNFINISHED} OR progress >= ?) ORDER BY id"
        return await self._all(where, origin, since)

    async def board(self, since: float) -> list[Task]:
        """Return the tasks that are unfinished or blocked, and those done since a time."""
        return await self._all(
            f"({UNFINISHED} OR state = 'blocked' OR (state = 'done' AND progress > ?)) "
            "AND NOT cancelled ORDER BY id",
            since,
        )

    async def last_sign_of_life(self, chain: int) -> float:
        """Return when a model last answered in a chain, or one of its cards was decided."""
        [moment] = await self._column(
            "SELECT max((SELECT coalesce(max(at), 0) FROM usage WHERE chain = ?1), "
            "(SELECT coalesce(max(decided), 0) FROM cards WHERE chain = ?1))",
            chain,
        )
        return float(moment)


class Comments(Table[Comment]):
    name, row = "comments", Comment

    async def keyed(self, key: str) -> Comment | None:
        return await self._one("key = ?", key)

    async def of(self, task: int, after: int = 0) -> list[Comment]:
        return await self._all("task = ? AND id > ? ORDER BY id", task, after)
