"""Queries on what personas did: tool calls, the grants behind them, and model usage."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from bot.store.rows import FOREVER, Call, CallEnding, Grant, HostGrant, Json, Judge, Message, Usage
from bot.store.table import Table

CALLER = "(SELECT iif(kind = 'deferred', parent, id) FROM conversations WHERE id = conversation)"
"""The conversation that made a turn's calls. Deferred calls count as their parent's."""
MADE_BY = (
    "chain = ?1 AND turn IN (SELECT id FROM turns WHERE chain = ?1 "
    f"AND {CALLER} IN (SELECT value FROM json_each(?2)))"
)


class Calls(Table[Call]):
    name, row = "calls", Call

    def _read(self, columns: Json) -> Call:
        if columns["ending"] is not None:
            columns["ending"] = CallEnding(columns["ending"])
        return Call(**columns)

    async def of_turn(self, turn: int) -> list[Call]:
        return await self._all("turn = ? ORDER BY id", turn)

    async def unanswered(self, turn: int) -> list[Call]:
        return await self._all("turn = ? AND state != 'done' ORDER BY id", turn)

    async def of_reply(self, reply: Message) -> list[Call]:
        """List a reply's calls, including any that were deferred to a later turn."""
        chain = "(SELECT chain FROM turns WHERE id = ?)"
        return await self._all(f"chain = {chain} AND message = ? ORDER BY id", reply.turn, reply.id)

    async def deferred_by(self, conversation: int) -> list[Call]:
        """List a conversation's deferred calls whose outcome it has not been sent yet."""
        children = (
            "SELECT id FROM conversations INDEXED BY conversations_open "
            "WHERE parent = ? AND ended IS NULL AND kind != 'chat' AND +kind = 'deferred'"
        )
        turns = f"SELECT id FROM turns WHERE ended IS NULL AND conversation IN ({children})"
        return await self._all(f"turn IN ({turns}) ORDER BY id", conversation)

    async def of_chain(self, chain: int) -> list[Call]:
        return await self._all("chain = ? ORDER BY id", chain)

    async def made_by(self, chain: int, conversations: list[int]) -> list[Call]:
        return await self._all(f"{MADE_BY} ORDER BY id", chain, conversations)

    async def in_background(self, conversation: int) -> list[Call]:
        return await self._all(
            "marker IS NOT NULL AND state = 'done' "
            f"AND (SELECT {CALLER} FROM turns WHERE id = turn) = ?",
            conversation,
        )

    async def on_card(self, card: int) -> list[Call]:
        return await self._all("card = ? ORDER BY id", card)

    async def running(self) -> list[Call]:
        return await self._all("marker IS NOT NULL")

    async def denied_by_owner(self, chain: int) -> list[Call]:
        return await self._all("chain = ? AND verdict = 'denied' AND judge = ?", chain, Judge.OWNER)

    async def succeeded(self, tool: str, chain: int, conversation: int) -> list[Call]:
        """Return a tool's successful calls in either the chain or the conversation."""
        return await self._all(
            "turn IN (SELECT id FROM turns WHERE chain = ? OR conversation = ?) "
            "AND tool = ? AND state = 'done' AND NOT failed",
            *(chain, conversation, tool),
        )

    async def succeeded_in(self, window: int) -> list[Call]:
        """Return the successful calls of every turn that has a message in the window."""
        return await self._all(
            "turn IN (SELECT turn FROM messages WHERE window = ?) "
            "AND state = 'done' AND NOT failed",
            window,
        )

    async def clear_denials(self, chain: int) -> None:
        await self.session.run("UPDATE calls SET sticks = 0 WHERE chain = ? AND sticks", chain)

    async def decided_commands(self, limit: int) -> list[Call]:
        return await self._all(
            "card IS NOT NULL AND tool = 'shell' AND judge = ? "
            "AND verdict IN ('approved', 'denied') ORDER BY card DESC LIMIT ?",
            Judge.OWNER,
            limit,
        )

    async def log(
        self,
        *,
        persona: str | None = None,
        chain: int | None = None,
        since: float = 0,
        until: float = float("inf"),
        limit: int = -1,
    ) -> list[Call]:
        """Return the newest calls that match, oldest first."""
        newest = await self._all(
            "(?1 IS NULL OR persona = ?1) AND (?2 IS NULL OR chain = ?2) "
            "AND at >= ?3 AND at < ?4 ORDER BY id DESC LIMIT ?5",
            *(persona, chain, since, until, limit),
        )
        return newest[::-1]


class Grants(Table[Grant]):
    name, row = "grants", Grant

    async def of_chain(self, chain: int) -> list[Grant]:
        return await self._all("chain = ? AND NOT revoked", chain)

    async def in_force(self) -> list[Grant]:
        return await self._all("chain IN live_chains AND NOT revoked ORDER BY id")


class HostGrants(Table[HostGrant]):
    name, row = "host_grants", HostGrant

    async def usable_by(self, chain: int, project: str) -> list[HostGrant]:
        where = "project = ? AND (chain IS NULL OR chain = ?) AND NOT revoked"
        return await self._all(where, project, chain)

    async def in_force(self) -> list[HostGrant]:
        return await self._all(
            "(chain IS NULL OR chain IN live_chains) AND NOT revoked ORDER BY id"
        )


class Spend(NamedTuple):
    dollars: float = 0
    unpriced: int = 0  # calls whose price is unknown
    calls: int = 0
    tokens: int = 0  # of those unpriced calls
    read: int = 0  # input tokens, the cache's included
    cached: int = 0
    written: int = 0

    @property
    def hits(self) -> float:
        """The share of input tokens that came from the cache."""
        return self.cached / (self.read or 1)


def summed(spends: Iterable[Spend]) -> Spend:
    return Spend(*map(sum, zip(Spend(), *spends, strict=True)))


READ = "input + cache_read + cache_write"
TOTALS = "total(cost), count(*) - count(cost), count(*), " + ", ".join(
    f"coalesce(sum({tokens}), 0)"
    for tokens in (f"iif(cost IS NULL, {READ} + output, 0)", READ, "cache_read", "output")
)


class Usages(Table[Usage]):
    name, row = "usage", Usage

    async def of_turn(self, chain: int, turn: int) -> Spend:
        return await self._total("chain = ? AND turn = ?", chain, turn)

    async def made_by(self, chain: int, conversations: list[int]) -> Spend:
        return await self._total(MADE_BY, chain, conversations)

    async def of_chain(self, chain: int) -> Spend:
        return await self._total("chain = ?", chain)

    async def since(self, moment: float) -> Spend:
        return await self._total("at > ?", moment)

    async def by(
        self, column: Literal["persona", "model"], since: float, until: float = FOREVER
    ) -> dict[str, Spend]:
        """Return the spending in a period, grouped by a column, with the highest cost first."""
        rows = await self.session.run(
            f"SELECT {column}, {TOTALS} FROM usage INDEXED BY usage_by_time "
            "WHERE at >= ? AND at < ? GROUP BY 1 ORDER BY 2 DESC",
            *(since, until),
        )
        return {str(key): Spend(*figures) for key, *figures in rows}

    async def by_persona_and_model(
        self, since: float, until: float
    ) -> dict[tuple[str, str], Spend]:
        """Return the spending in a period in one pass, from which either split can be summed."""
        rows = await self.session.run(
            f"SELECT persona, model, {TOTALS} FROM usage INDEXED BY usage_by_time "
            "WHERE at >= ? AND at < ? GROUP BY 1, 2",
            *(since, until),
        )
        return {(persona, model): Spend(*figures) for persona, model, *figures in rows}

    async def dearest_chains(self, since: float, limit: int) -> dict[int, Spend]:
        """Return the chains that cost most since a time. Only those are summed in full."""
        chains = await self._column(
            "SELECT chain FROM usage INDEXED BY usage_by_time WHERE at >= ? "
            "GROUP BY 1 ORDER BY total(cost) DESC, chain LIMIT ?",
            *(since, limit),
        )
        return {n: await self._total("chain = ? AND +at >= ?", n, since) for n in chains}

    async def _total(self, where: str, *values: object) -> Spend:
        [row] = await self.session.run(f"SELECT {TOTALS} FROM usage WHERE {where}", *values)
        return Spend(*row)
