"""When to talk to Linear: at each poll, and as soon as the board has news for an issue."""

import asyncio
import logging
from collections.abc import Awaitable
from datetime import UTC, datetime

import httpx

from bot.agent import engine
from bot.agent.runtime import Runtime
from bot.home.i18n import Phrase
from bot.home.linear import Linear
from bot.store.board import Task
from bot.work.linear import queries
from bot.work.linear.client import Client, LinearError, Misconfigured, Unavailable
from bot.work.linear.failures import EVERYTHING, Failures
from bot.work.linear.mirror import ORIGIN, Mirror, is_ours, issue_of

log = logging.getLogger(__name__)
FOLLOW_SECONDS = 30 * 86400
"""How long after a task last moved a comment can still reopen it."""
SKEW_SECONDS = 3600
"""How far Linear's clock may be behind ours."""


async def run_until_reconfigured(rt: Runtime) -> None:
    settings, key = setup = _setup(rt)
    async with httpx.AsyncClient(timeout=None) as http:
        if settings:
            poller = Poller(rt, settings, Client(http, settings, key, rt.journal.now))
            while _setup(rt) == setup:
                await poller.tick()
                await asyncio.sleep(engine.TICK_SECONDS)


def _setup(rt: Runtime) -> tuple[Linear | None, str]:
    settings = rt.home.settings.linear
    return settings, rt.home.secrets.get(settings.key_env, "") if settings else ""


class Poller:
    """Polls Linear and syncs the issues that need it.

    What it keeps in memory only saves requests: after a restart it looks at everything.
    """

    def __init__(self, rt: Runtime, settings: Linear, client: Client) -> None:
        self._journal, self._settings, self._client = rt.journal, settings, client
        self._mirror, self._failures = Mirror(rt, settings, client), Failures(rt)
        self._due = 0.0  # the next poll
        self._polled = 0.0  # the start of the last complete poll
        self._queued: set[int] = set()  # tasks whose issue has yet to be visited
        self._scanned = 0.0  # when the board was last read for news

    async def tick(self) -> None:
        if self._failures.is_backing_off(EVERYTHING):
            return
        try:
            # A longer wait than one interval means that the clock was set back.
            if not 0 < self._due - self._journal.now() <= self._settings.poll_seconds + 1:
                await self._poll()
            else:
                await self._visit_queued()
        except Misconfigured as error:
            self._due = 0
            await self._failures.failed(EVERYTHING, error.args[0], lasting=True)
        except Exception as error:
            self._due = 0
            await self._failures.failed(EVERYTHING, Phrase("linear.down", error=_why(error)))

    async def _poll(self) -> None:
        began, team, label = self._journal.now(), self._settings.team, self._settings.label
        self._due = began + self._settings.poll_seconds
        await self._mirror.learn_states()
        offered = await self._client.all(queries.OFFERED, team=team, label=label)
        await self._queue_visits()
        await self._visit_queued()
        for issue in sorted(offered, key=lambda issue: issue["createdAt"]):
            if await self._mirror.is_new(issue):
                await self._attempt(issue["id"], issue["identifier"], self._mirror.claim(issue))
        owed = [issue_of(await self._journal.read.tasks.get(number)) for number in self._queued]
        await self._failures.keep_only({*owed, *(issue["id"] for issue in offered)})
        self._polled = began

    async def _queue_visits(self) -> None:
        """Queue a sync of each issue whose task could be cancelled, or that has a new comment."""
        followed = await self._journal.read.tasks.from_origin(
            ORIGIN, self._journal.now() - FOLLOW_SECONDS
        )
        settled = {issue_of(task): task.id for task in followed if _is_settled(task)}
        self._queued |= {task.id for task in followed if not _is_settled(task)}
        if settled:
            since = datetime.fromtimestamp(max(self._polled - SKEW_SECONDS, 0), UTC).isoformat()
            news = await self._client.all(queries.COMMENTED, ids=list(settled), since=since)
            self._queued |= {settled[said["issueId"]] for said in news if not is_ours(said)}

    async def _visit_queued(self) -> None:
        read, now = self._journal.read, self._journal.now()
        for task in await read.tasks.from_origin(ORIGIN, self._scanned - SKEW_SECONDS):
            if await self._mirror.has_news(task):
                self._queued.add(task.id)
        self._scanned = now
        for number in sorted(self._queued):
            task = await read.tasks.get(number)
            if not self._failures.is_backing_off(issue_of(task)):
                title = (await self._mirror.link(task))["identifier"]
                if await self._attempt(issue_of(task), title, self._mirror.visit(task)):
                    self._queued.remove(number)

    async def _attempt(self, issue: str, title: str, work: Awaitable[None]) -> bool:
        """Do one issue's work, record any failure, and return whether it succeeded."""
        try:
            await work
        except Unavailable:
            raise
        except Exception as error:
            if issue not in self._failures.began:
                self._due = 0  # a poll tells whether it is this issue or all of Linear
            why = Phrase("linear.stuck", issue=title, error=_why(error))
            await self._failures.failed(issue, why)
            return False
        await self._failures.clear(issue)
        return True


def _is_settled(task: Task) -> bool:
    return task.state == "done" or task.cancelled


def _why(error: Exception) -> str:
    if isinstance(error, LinearError):
        return str(error)
    log.error("Mirroring Linear failed", exc_info=error)
    return type(error).__name__
