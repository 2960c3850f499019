"""Builds the parts and starts them."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from bot import memory
from bot.agent import (
    allow_always,
    budget,
    chat,
    deferral,
    operations,
    tidy,
    undo,
    withdrawal,
    writeback_endings,
)
from bot.agent.branches import cleanup, merging, pushing
from bot.agent.branches.pressing import BranchOperation
from bot.agent.commit.tool import Commit
from bot.agent.engine import Engine
from bot.agent.runtime import Runtime, TurnContext
from bot.channels import registry
from bot.channels.delivery import Delivery
from bot.channels.dispatcher import Dispatcher
from bot.channels.live_check import card as test_card
from bot.channels.web import hosting
from bot.gate import host_cards
from bot.gate.cards import CardKind
from bot.gate.whitelist import check_examples
from bot.home import tool_lint
from bot.home.home import STATE
from bot.home.loader import Loader, Validators
from bot.home.logs import redacting
from bot.home.watch import edits
from bot.memory import toolset
from bot.models.base import Model, ModelError
from bot.models.providers import Providers
from bot.schedule import booking, clock, digest, integrity, jobs, retention, upkeep
from bot.schedule.heartbeat import Heartbeat
from bot.schedule.tool import ScheduleTool
from bot.search.indexing import BackgroundIndexer
from bot.search.tool import WhoKnows
from bot.store import locks
from bot.store.faults import FaultPolicy
from bot.store.journal import Tx, open_journal
from bot.store.kinds import (
    ChatState,
    CouncilState,
    DeferredState,
    DelegationState,
    DigestState,
    LessonState,
    OneShotState,
    OperationState,
    ScheduledState,
    TidyState,
    WriteBackState,
)
from bot.store.migrate import StoreError
from bot.store.payloads import HostsPayload, WhichWorkPayload
from bot.store.rows import OWNER
from bot.team import (
    delegation,
    handoffs,
    hiring,
    notices,
    questions,
    roster,
    stall_watcher,
    standing_isolation,
    standing_seal,
)
from bot.team.unread import UnreadFiles
from bot.tools import agents, files, sandbox, sending, shell, skills
from bot.tools.base import Tool
from bot.tools.sealed import selftest
from bot.tools.web.fetch import WebFetch
from bot.tools.web.search import WebSearch
from bot.work import board, linear, mailbox, pipeline, restore, results, retiring, steering
from bot.work.lessons import deciding, drafting
from bot.work.pipeline import starting
from bot.work.pipeline.tool import RunPipeline

log = logging.getLogger(__name__)
HOME_FAULTS = FaultPolicy("home-fault:")
LOCK_SECONDS = 0.2

TOOLS: tuple[type[Tool[Any]], ...] = (
    shell.Shell,
    files.ReadFile,
    files.WriteFile,
    files.EditFile,
    Commit,
    agents.RunAgent,
    WebFetch,
    WebSearch,
    sending.SendFile,
    toolset.Remember,
    toolset.Recall,
    toolset.AmendCreed,
    toolset.Tidy,
    skills.UseSkill,
    skills.SaveSkill,
    delegation.Delegate,
    delegation.Consult,
    questions.Ask,
    notices.Notify,
    roster.FindTeammate,
    WhoKnows,
    hiring.Hire,
    ScheduleTool,
    RunPipeline,
    withdrawal.Withdraw,
)
"""Every built-in tool, in the order that a model sees them."""

OPERATIONS: tuple[type[operations.OperationTool[Any]], ...] = (
    undo.Undo,
    merging.TryMerge,
    merging.ApplyMerge,
    merging.Resolve,
    pushing.Push,
    allow_always.WriteRule,
    standing_seal.SetStandingSeal,
    standing_isolation.SetIsolation,
    deciding.DecideLesson,
)
"""The tools behind the owner's buttons. No model has them, and no file of the home names them."""


def equip(rt: Runtime) -> None:
    """Hand each feature's tools, kinds, cards, prompt sections and periodic jobs to the turn."""
    rt.add_tools(*(_build_tool(tool, rt) for tool in (*TOOLS, *OPERATIONS)))
    rt.cards["action"] = CardKind(partial(allow_always.decide, rt))
    rt.cards[HostsPayload.kind] = CardKind(host_cards.decide)
    rt.kinds[DeferredState] = deferral.kind(rt)
    rt.kinds[ChatState] = chat.kind(rt)
    rt.cards["retry"] = CardKind(chat.retry)

    rt.cards[budget.KIND] = CardKind(partial(budget.decide, rt))
    rt.ticks.append(rt.servers.tend)

    rt.kinds[WriteBackState] = writeback_endings.kind(rt)
    rt.kinds[TidyState] = tidy.kind(rt)
    rt.kinds[OperationState] = operations.kind(rt)
    rt.ticks.append(partial(operations.tick, rt))
    rt.ticks.append(partial(cleanup.tick, rt))
    rt.parts["Skills"] = _skills

    rt.kinds[DelegationState] = rt.kinds[OneShotState] = handoffs.kind(rt)
    rt.cards["question"] = CardKind(questions.decide, takes_replies=True)
    rt.cards[WhichWorkPayload.kind] = CardKind(partial(steering.decide_which, rt))
    rt.parts["Teammates"] = roster.roster
    rt.ticks.append(partial(handoffs.pass_up_questions, rt))
    rt.ticks.append(partial(stall_watcher.tick, rt))

    rt.kinds[DigestState] = digest.kind(rt)
    rt.kinds[CouncilState] = digest.seat_kind(rt)
    rt.kinds[ScheduledState] = jobs.kind(rt)
    rt.cards[jobs.KIND] = CardKind(booking.decide)
    rt.ticks.append(retiring.Departures(rt).tick)  # first, since it reports a leaver's schedules
    rt.ticks.append(booking.FileSchedules(rt).tick)
    rt.ticks.append(clock.ClockWatch(rt).tick)
    rt.ticks.append(partial(jobs.tick, rt))
    rt.kinds[LessonState] = drafting.kind(rt)
    rt.ticks.append(partial(digest.tick, rt, partial(drafting.holds_up_digest, rt)))
    rt.ticks.extend(partial(part.tick, rt) for part in (upkeep, retention))
    rt.ticks.append(UnreadFiles(rt).tick)
    rt.ticks.append(BackgroundIndexer(rt.journal).tick)

    pipeline.equip(rt)
    rt.ticks.append(partial(mailbox.tick, rt))
    board.equip(rt)
    results.equip(rt)
    rt.cards[restore.KIND] = CardKind(partial(restore.decide, rt))
    rt.ticks.append(partial(integrity.tick, rt))

    rt.cards[test_card.KIND] = CardKind(test_card.decide)
    rt.ticks.append(partial(test_card.expire, rt))


def _build_tool(tool: type[Tool[Any]], rt: Runtime) -> Tool[Any]:
    """Make a tool, with the part of the runtime that it needs, if any."""
    if issubclass(tool, toolset.RevisionTool | toolset.Recall):
        return tool(rt.memory)
    if issubclass(tool, shell.Shell):
        return tool(lambda: rt.sandboxes, lambda: rt.network)
    if issubclass(tool, WebSearch):
        return tool(rt.providers)
    if issubclass(tool, hiring.Hire | allow_always.WriteRule | standing_seal.SetStandingSeal):
        return tool(rt)
    if issubclass(tool, BranchOperation | WhoKnows):
        return tool(rt)
    if issubclass(tool, standing_isolation.SetIsolation | deciding.DecideLesson):
        return tool(rt)
    return tool()


async def _skills(ctx: TurnContext) -> str:
    return skills.listing(ctx.home)


def load(root: Path, environ: Mapping[str, str] = os.environ, *, lenient: bool = False) -> Loader:
    """Load a home, with the checks that need to know the tools and channels."""
    tools = {tool.name: tool.traits for tool in TOOLS}
    validators = Validators(
        whitelist=check_examples,
        persona=partial(tool_lint.persona_problems, tools),
        pipeline=partial(tool_lint.pipeline_problems, tools),
    )
    limits = registry.message_limits()
    return Loader(root, validators, environ, lenient=lenient, tools=tools, message_limits=limits)


class App:
    """A loaded home, which can be served or can stand in for its service."""

    def __init__(self, rt: Runtime) -> None:
        self.rt = rt
        self.root = rt.loader.root
        self._engine = Engine(rt)
        self._dispatcher = Dispatcher(rt)

    async def serve(self, on_loaded: Callable[[], None] = lambda: None) -> None:
        """Run the service until it is cancelled."""
        with locks.serving(self.root):
            await self._serve(on_loaded)

    async def _serve(self, on_loaded: Callable[[], None]) -> None:
        channels = [channel(self.rt) for channel in registry.SERVICE_CHANNELS]
        delivery = Delivery(self.rt, channels)

        def last_polls() -> dict[str, float]:
            return {name: at for each in channels for name, at in each.last_polls().items()}

        self.rt.ticks.append(Heartbeat(self.rt, last_polls, delivery.handles).tick)
        async with asyncio.TaskGroup() as group:
            for channel in channels:
                group.create_task(channel.run())
            group.create_task(self._work())
            for channel in channels:
                await channel.started.wait()
            group.create_task(delivery.run())
            bots = len(last_polls())
            log.info("Serving %s on %d %s", self.root, bots, "bot" if bots == 1 else "bots")
            group.create_task(self._follow_edits())
            group.create_task(hosting.follow_settings(self.rt))
            group.create_task(integrity.follow(self.rt))
            await self._warm_up()
            on_loaded()

    async def _warm_up(self) -> None:
        """Probe the sandbox and load the model's provider, so the first message need not wait."""
        home = self.rt.home
        if not await asyncio.to_thread(sandbox.available):
            log.warning("There is no sandbox; `retinue doctor` says what that means")
        with contextlib.suppress(ModelError):
            await self.rt.providers.of(home, home.model_of(home.secretary))
        await selftest.holds()

    async def stand_in(self) -> None:
        """Advance turns whenever no service does. It runs until it is cancelled."""
        while True:
            if not locks.is_served(self.root):
                async with asyncio.TaskGroup() as group:
                    running = [
                        group.create_task(self._work()),
                        group.create_task(self._follow_edits()),
                    ]
                    while not locks.is_served(self.root):
                        await asyncio.sleep(LOCK_SECONDS)
                    for task in running:
                        task.cancel()
            await asyncio.sleep(LOCK_SECONDS)

    async def _work(self) -> None:
        nudged = asyncio.Event()
        async with locks.turns(self.root):
            await self._engine.reap()
            await starting.launch_waiting(self.rt)
            await restore.hold(self.rt)
            with locks.listening(self.root, nudged.set):
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._engine.run())
                    group.create_task(self._dispatcher.run())
                    group.create_task(linear.follow(self.rt))
                    group.create_task(self.rt.memory.keep_indexed(self._memory_names))
                    group.create_task(self._wake_when_nudged(nudged))

    async def _wake_when_nudged(self, nudged: asyncio.Event) -> None:
        """Look at the journal again whenever another process says that it has added rows."""
        while await nudged.wait():
            nudged.clear()
            self.rt.journal.signal("inbox")
            self.rt.journal.signal("outbox")
            await self._engine.wake_all()

    async def _follow_edits(self) -> None:
        async for paths in edits(self.root):
            memories = {path for path in paths if path.parent == self.root / "memory"}
            if not paths or paths - memories:
                await asyncio.to_thread(self.rt.loader.reload)
                self.rt.journal.signal("home")
                await self.rt.journal.write_with_retry(self._report_faults)
            for name in {path.stem for path in memories} & self._memory_names():
                with contextlib.suppress(OSError, StoreError):  # its next use will try again
                    await self.rt.memory.refresh(name)

    def _memory_names(self) -> set[str]:
        return {*self.rt.home.personas, memory.TEAM}

    async def _report_faults(self, tx: Tx) -> None:
        home = self.rt.home
        if fresh := await HOME_FAULTS.record_all(tx, home, map(str, home.faults)):
            log.warning("%s", "\n".join(fresh))
            text = home.say("chat.broken_edit", faults="\n".join(fresh[:10]))
            await tx.outbox.say(OWNER, home.secretary.name, text)


@contextlib.asynccontextmanager
async def open_app(
    root: Path,
    environ: Mapping[str, str] = os.environ,
    now: Callable[[], float] = time.time,
    models: Mapping[str, Model] | None = None,
) -> AsyncIterator[App]:
    """Load a home and open its journal. `models` replaces providers by name."""
    with contextlib.suppress(OSError):  # or the loader would make it, open to other users
        (root / STATE).mkdir(mode=0o700, exist_ok=True)
    loader = load(root, environ, lenient=True)

    def first_owner() -> int | None:
        return next(iter(loader.now.settings.owners), None)

    with redacting(loader.redact):
        async with open_journal(root, loader.redact, now, first_owner) as journal:
            memories = memory.Memory(root, journal, lambda: loader.now.settings.recall)
            rt = Runtime(loader, journal, Providers(models), memories)
            equip(rt)
            try:
                yield App(rt)
            finally:
                await memories.embedder.close()
                await rt.providers.close()
