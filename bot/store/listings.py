"""Read-only queries for the dashboard: long lists a page at a time, and figures over them."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from bot.store.actions import TOTALS, Calls, Spend
from bot.store.board import Comment, Comments, Task, Tasks
from bot.store.branches import Branch, Branches
from bot.store.conversations import Chains, Conversations
from bot.store.memory import Revision, Revisions
from bot.store.messaging import Outbox
from bot.store.rows import Call, Chain, Conversation, Post
from bot.store.schedules import Schedule, Schedules
from bot.store.table import R, Session, Table, as_json

T = TypeVar("T")
SIZE = 25
NEWEST = "id DESC"


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: list[T]
    number: int  # from 1
    total: int  # rows, on all pages
    size: int = SIZE

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))


def page_of(rows: list[T], number: int, size: int = SIZE) -> Page[T]:
    return Page(rows[(number - 1) * size : number * size], number, len(rows), size)


class Asked(NamedTuple):
    """How many cards some finished work took."""

    finished: int
    cards: int


@dataclass(frozen=True)
class Listings:
    session: Session
    number: int = 1  # the page that is wanted

    async def revisions(self, name: str) -> Page[Revision]:
        return await self._page(Revisions, "name = ?", NEWEST, name)

    async def tasks(self, column: str) -> Page[Task]:
        """Return a page of one board column, which is a state or `cancelled`."""
        cancelled = column == "cancelled"
        values = "blocked" if cancelled else column, cancelled
        return await self._page(Tasks, "state = ? AND cancelled = ?", "progress DESC", *values)

    async def comments(self, task: int) -> Page[Comment]:
        return await self._page(Comments, "task = ?", NEWEST, task)

    async def runs(self) -> Page[Conversation]:
        return await self._page(Conversations, "kind = 'run'", "at DESC")

    async def runs_in(self, chain: int) -> Page[Conversation]:
        return await self._page(Conversations, "chain = ? AND +kind = 'run'", "id", chain)

    async def chains(self) -> Page[Chain]:
        """Return a page of chains. A watch's checks are left out, since most are soon deleted."""
        return await self._page(Chains, "origin != 'watch'", NEWEST)

    async def calls(self, chain: int) -> Page[Call]:
        return await self._page(Calls, "chain = ?", "id", chain)

    async def schedules(self) -> Page[Schedule]:
        return await self._page(Schedules, "due IS NOT NULL", "id")

    async def offered_branches(self) -> Page[Branch]:
        """Return a page of the branches that became results, with those that wait first."""
        return await self._page(Branches, "round > 0", "status != 'ready', id DESC")

    async def last_operation_on(self, branch: Branch) -> Conversation | None:
        """Return the latest Merge, Push or the like of a branch's present round."""
        return await Conversations(self.session)._one(
            "kind = 'operation' AND at >= ? "
            "AND json_extract(setup, '$.script[0].input.branch') = ? "
            "AND json_extract(setup, '$.script[0].input.round') = ? ORDER BY at DESC, id DESC",
            *(branch.at, branch.id, branch.round),
        )

    async def last_post_offering(self, command: str) -> Post | None:
        """Return the latest post that has a button with this command."""
        where = "instr(buttons, ?) ORDER BY id DESC"
        return await Outbox(self.session)._one(where, as_json(command))

    async def conversations_with_turns_in(self, chain: int) -> list[Conversation]:
        where = "id IN (SELECT conversation FROM turns WHERE chain = ?)"
        return await Conversations(self.session)._all(where, chain)

    async def spend_by_conversation(self, chain: int) -> dict[int, Spend]:
        rows = await self.session.run(
            f"SELECT conversation, {TOTALS} FROM usage JOIN turns ON turns.id = turn "
            "WHERE usage.chain = ? GROUP BY 1",
            chain,
        )
        return {number: Spend(*figures) for number, *figures in rows}

    async def asked_for_tasks(self, since: float) -> Asked:
        """Count the board tasks done since a time, and their own and their parts' cards."""
        done = "SELECT chain FROM tasks WHERE state = 'done' AND progress >= ? AND parent IS NULL"
        return await self._asked(done, since)

    async def asked_for_requests(self, since: float) -> Asked:
        """Count the chains that an owner began since a time and that finished, and their cards.

        A chain that was stopped does not count.
        """
        return await self._asked(
            "SELECT id AS chain FROM chains WHERE at >= ? AND origin = 'owner' AND NOT stopped "
            "AND id NOT IN live_chains",
            since,
        )

    async def _asked(self, finished: str, since: float) -> Asked:
        [figures] = await self.session.run(
            "SELECT count(*), coalesce(sum((SELECT count(*) FROM cards "
            f"WHERE cards.chain = finished.chain)), 0) FROM ({finished}) AS finished",
            since,
        )
        return Asked(*figures)

    async def _page(self, kind: type[Table[R]], where: str, order: str, *values: object) -> Page[R]:
        table, skipped = kind(self.session), (self.number - 1) * SIZE
        [total] = await table._column(f"SELECT count(*) FROM {table.name} WHERE {where}", *values)
        rows = await table._all(
            f"{where} ORDER BY {order} LIMIT ? OFFSET ?", *values, SIZE, skipped
        )
        return Page(rows, self.number, total)
