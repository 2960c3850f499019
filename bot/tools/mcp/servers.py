"""Keeping MCP servers connected, and remembering what they offer."""

import asyncio
import contextlib
import importlib
import json
import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bot.home.loader import Loader
from bot.home.mcp import McpServer
from bot.store.faults import FaultPolicy
from bot.store.journal import Journal
from bot.store.migrate import StoreError
from bot.store.rows import OWNER, Json
from bot.store.table import as_json
from bot.tools import process
from bot.tools.base import ToolError
from bot.tools.mcp.content import ServerListing
from bot.tools.mcp.errors import ServerDiagnosis
from bot.tools.mcp.sign_ins import AWAITED, SignIns

if TYPE_CHECKING:
    from bot.tools.mcp.client import McpSession

log = logging.getLogger(__name__)
WINDOW_SECONDS, PROBE_SECONDS, START_SECONDS, LONGEST_PAUSE = 10.0, 10.0, 120.0, 600.0
TOOLS, INSTRUCTIONS = "mcp.tools.", "mcp.instructions."
OUTAGES = FaultPolicy("mcp.down.")
STARTING = "it has not finished starting"


@dataclass
class ConnectionAttempt:
    """One attempt at a connection. The SDK must be entered and left in one task."""

    server: McpServer
    failures: int
    diagnosis: ServerDiagnosis
    task: asyncio.Task[None] = field(init=False)
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # it is up, or has failed
    session: "McpSession | None" = None
    error: str = ""
    retry_at: float = 0
    awaited: bool = False  # a window has waited for it, so no other need


class Servers:
    def __init__(self, loader: Loader, journal: Journal) -> None:
        self._loader, self._journal = loader, journal
        self.listings: dict[str, list[Json]] = {}
        self.instructions: dict[str, str] = {}
        self.visiting = False  # true in a process that only looks, beside the service
        self.sign_ins = SignIns(loader, journal, self._reconnect)
        self._attempts: dict[str, ConnectionAttempt] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._call_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def recall(self) -> None:
        """Load the tools and instructions that each server listed last."""
        self.listings = await self._journal.read.key_values.under(TOOLS)
        self.instructions = await self._journal.read.key_values.under(INSTRUCTIONS)

    async def open(self, names: Iterable[str]) -> None:
        """Start those that never were, and give them a moment to list their tools."""
        attempts = [
            attempt
            for name in names
            if (attempt := self._current_attempt(name)) and not attempt.awaited
        ]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WINDOW_SECONDS):
                for attempt in attempts:
                    await attempt.settled.wait()
        for attempt in attempts:
            attempt.awaited = True

    async def tend(self) -> None:
        """Follow edits to the home, and try failed servers again."""
        for name, attempt in list(self._attempts.items()):
            pause = attempt.retry_at - self._journal.now()  # longer, if the clock was set back
            self._current_attempt(name, retry=not 0 < pause <= LONGEST_PAUSE)
        await self.sign_ins.tend()

    async def close(self) -> None:
        for name in list(self._attempts):
            self._stop(name)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.sign_ins.close()

    async def ready(self, name: str) -> "McpSession":
        """Return a session that has just answered, reconnecting if need be.

        A dead one is found out by a listing, which is safe to repeat, and not by the call, which is
        not.
        """
        if (attempt := self._current_attempt(name)) and (session := attempt.session):
            try:
                async with asyncio.timeout(PROBE_SECONDS):
                    await self._store(name, await session.offer())
                return session
            except Exception as error:
                why = attempt.diagnosis.explain(error)
                log.warning("MCP server %s is being reconnected: %s", name, why)
                if self._attempts.get(name) is attempt:
                    self._stop(name)
        if not (attempt := self._current_attempt(name, retry=True)):
            raise ToolError("it is switched off, or a variable that it needs is not set")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(max(attempt.server.timeout, WINDOW_SECONDS)):
                await attempt.settled.wait()
        if not attempt.session:
            raise ToolError(attempt.error or attempt.diagnosis.explain(ToolError(STARTING)))
        return attempt.session

    def call_lock(self, name: str) -> asyncio.Lock:
        """Return the lock to hold for a call, so that a busy server is not restarted as hung."""
        return self._call_locks[name]

    async def ask_for_sign_in(self, diagnosis: ServerDiagnosis) -> None:
        """Send the owner a link, if the connection wants a sign-in.

        If no link can be made, the diagnosis gets the reason in place of that wish.
        """
        if not diagnosis.sign_in or self.visiting:
            return
        try:
            await self.sign_ins.ask_once(diagnosis.server, diagnosis.sign_in)
        except (ToolError, StoreError, OSError) as error:
            diagnosis.sign_in, diagnosis.oauth_fault = None, str(error)

    def _reconnect(self, name: str) -> None:
        """Connect afresh after a sign-in. A live connection finds the new tokens by itself."""
        if (attempt := self._attempts.get(name)) and not attempt.session:
            self._stop(name)
        self._current_attempt(name)

    def _current_attempt(self, name: str, retry: bool = False) -> ConnectionAttempt | None:
        """Return the attempt that fits the settings now, starting or stopping one to match."""
        server, old = self._wanted(name), self._attempts.get(name)
        same = old if old and old.server == server else None
        if same and not (retry and same.task.done()):
            return same
        self._stop(name)
        if not server:
            return None
        diagnosis = ServerDiagnosis(server, self._loader.root, self._journal.redact)
        attempt = ConnectionAttempt(
            server, same.failures if same else 0, diagnosis, awaited=bool(same)
        )
        earlier = [task for task in self._tasks if task.get_name() == name]
        attempt.task = asyncio.create_task(self._stay_connected(name, attempt, earlier), name=name)
        attempt.task.add_done_callback(self._tasks.discard)
        attempt.task.add_done_callback(lambda _: attempt.settled.set())
        self._tasks.add(attempt.task)
        self._attempts[name] = attempt
        return attempt

    def _wanted(self, name: str) -> McpServer | None:
        home = self._loader.now
        server = home.settings.mcp_servers.get(name)
        if not server or server.disabled or server.unset(home.secrets):
            return None
        assigned = any(name in persona.profile.mcp for persona in home.personas.values())
        return server.filled(home.secrets) if assigned else None

    def _stop(self, name: str) -> None:
        if attempt := self._attempts.pop(name, None):
            attempt.task.cancel()

    async def _stay_connected(
        self, name: str, attempt: ConnectionAttempt, earlier: list[asyncio.Task[None]]
    ) -> None:
        holder = (0, 0, os.getpid()) if self.visiting else (0,)
        marker = process.marker(self._loader.root, *holder, zlib.crc32(name.encode()))
        if earlier:
            await asyncio.wait(earlier)
        try:
            await asyncio.to_thread(process.kill_marked, marker)  # what a crash left running
            await self._connect(name, attempt, marker)
        except Exception as error:
            attempt.session = None
            await self.ask_for_sign_in(attempt.diagnosis)
            attempt.error = attempt.diagnosis.explain(error)
            attempt.failures += 1
            attempt.retry_at = self._journal.now() + min(5 * 2**attempt.failures, LONGEST_PAUSE)
            log.warning("MCP server %s is down: %s", name, attempt.error)
            if not self.visiting and not attempt.diagnosis.sign_in:
                with contextlib.suppress(StoreError):
                    await self._report(name, attempt.error)
        finally:
            attempt.session = None
            await asyncio.to_thread(process.kill_marked, marker)

    async def _connect(self, name: str, attempt: ConnectionAttempt, marker: str) -> None:
        client = await asyncio.to_thread(importlib.import_module, "bot.tools.mcp.client")
        async with (
            asyncio.timeout(START_SECONDS) as limit,
            client.connect(name, attempt.diagnosis, marker, self.sign_ins.file) as session,
        ):
            await self._store(name, await session.offer())
            limit.reschedule(None)
            if not self.visiting:
                async with self._journal.write() as tx:
                    await OUTAGES.clear(tx, name)
                    await AWAITED.clear(tx, name)
            attempt.session, attempt.failures = session, 0
            attempt.settled.set()
            await asyncio.Future()

    async def _store(self, name: str, offer: ServerListing) -> None:
        tools = json.loads(self._journal.redact(as_json(offer.tools)))
        instructions = self._journal.redact(offer.instructions)
        if (tools, instructions) != (self.listings.get(name), self.instructions.get(name)):
            async with self._journal.write() as tx:
                await tx.key_values.set(TOOLS + name, tools)
                await tx.key_values.set(INSTRUCTIONS + name, instructions)
            self.listings[name], self.instructions[name] = tools, instructions

    async def _report(self, name: str, error: str) -> None:
        """Tell the owner that a server is down, once for each outage."""
        home = self._loader.now
        async with self._journal.write() as tx:
            if await OUTAGES.record(tx, home, name):
                text = home.say("mcp.down", server=name, error=error)
                await tx.outbox.say(OWNER, home.secretary.name, text, tone="quiet")
