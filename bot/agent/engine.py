"""One task for each conversation that has something to do, and none for those that have not."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from bot.agent import live_output, sealed_tasks, window
from bot.agent.background import Background
from bot.agent.calls import CallRunner
from bot.agent.outcomes import Cause, Failed
from bot.agent.policies import REPORT_DAILY
from bot.agent.runtime import Runtime
from bot.agent.turn import TurnRunner
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.journal import RETRY_SECONDS, is_damage
from bot.store.migrate import StoreError
from bot.store.rows import OWNER, Conversation
from bot.tools import process

log = logging.getLogger(__name__)
TICK_SECONDS = 5.0


class Engine:
    """Runs conversations and periodic jobs. Only the holder of the home's lock may `run` it."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._background = Background(rt)
        self._turns = TurnRunner(rt, CallRunner(rt, self._background))
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._woken: set[int] = set()
        self._running = False
        rt.journal.listen("wake", self.wake)
        rt.journal.listen("interrupt", self._interrupt)
        rt.journal.listen("kill", lambda marker: _kill(marker, rt.home.root))

    async def reap(self) -> None:
        """Settle the background commands of the last run. Call it before `run`."""
        await self._background.reap()

    async def run(self) -> None:
        await self._rt.servers.recall()
        self._running = True
        try:
            await self.wake_all()
            while True:
                next_round = time.monotonic() + TICK_SECONDS
                await self._guarded(self._wake_due)
                close_idle: Callable[[], Awaitable[None]] = partial(window.close_idle, self._rt)
                own = [close_idle, self._end_sandboxes, self._publish_output]
                for tick in [*own, *self._rt.ticks]:
                    if await self._rt.journal.in_place():
                        await self._guarded(tick)
                await asyncio.sleep(max(next_round - time.monotonic(), TICK_SECONDS / 5))
        finally:
            self._running = False
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
            await asyncio.gather(self._background.close(), self._rt.servers.close())
            await self._rt.sandboxes.close()

    async def _end_sandboxes(self) -> None:
        await sealed_tasks.end_finished(self._rt)

    async def _publish_output(self) -> None:
        await live_output.publish(self._rt)

    async def _guarded(self, tick: Callable[[], Awaitable[None]]) -> None:
        """Run a periodic job, and log its error instead of raising it."""
        try:
            await tick()
        except StoreError:
            pass  # the journal has raised the alarm, and the next tick tries again
        except Exception as error:
            log.exception("A periodic job failed")
            if is_damage(error):
                self._rt.journal.report_damage(str(error))

    async def wake_all(self) -> None:
        for number in await self._rt.journal.read.conversations.with_work():
            self.wake(number)

    def wake(self, number: int) -> None:
        if number in self._tasks:
            self._woken.add(number)
        elif self._running:
            self._tasks[number] = task = asyncio.create_task(self._serve(number))
            task.add_done_callback(lambda _: self._finished(number))

    def _finished(self, number: int) -> None:
        del self._tasks[number]
        if number in self._woken:
            self._woken.remove(number)
            self.wake(number)

    def _interrupt(self, number: int) -> None:
        """Cancel a conversation's task.

        The signal comes while the journal's lock is still held, so the task writes nothing more.
        """
        if task := self._tasks.get(number):
            task.cancel()
            self._woken.add(number)

    async def _wake_due(self) -> None:
        for number in await self._rt.journal.read.conversations.due():
            if number not in self._tasks:
                self.wake(number)

    async def _serve(self, number: int) -> None:
        journal = self._rt.journal
        if not (conversation := await journal.read.conversations.find(number)):
            return  # a card may belong to none
        try:
            while await self._step(number):
                pass
        except Exception as error:
            log.exception("Conversation %d cannot go on", number)
            if is_damage(error):
                journal.report_damage(str(error))
            else:
                with contextlib.suppress(StoreError):  # the journal reports its own faults
                    await self._report_fault(conversation, error)
        finally:
            self._turns.end_progress(number)
        await self._guarded(self._end_sandboxes)

    async def _report_fault(self, work: Conversation, error: Exception) -> None:
        """Tell the owner of work that cannot even be failed, once a day."""
        home, what = self._rt.home, f"/trace {work.chain}" if work.chain else work.persona
        async with self._rt.journal.write() as tx:
            if await REPORT_DAILY.record(tx, home, what):
                text = home.say("team.fault", what=what, error=clip(repr(error), 300))
                await tx.outbox.say(OWNER, home.secretary.name, visible(text))

    async def _step(self, number: int) -> bool:
        try:
            return await self._turns.step(number)
        except StoreError:
            await asyncio.sleep(RETRY_SECONDS)
            return True
        except Exception as error:
            if not (turn := await self._rt.journal.read.turns.open_in(number)):
                raise
            log.exception("A turn failed")
            why = Phrase("turn.internal", error=f"{type(error).__name__}: {error}"[:300])
            return await self._turns.end(turn, Failed(why, Cause.INTERNAL))


def _kill(marker: str, root: Path) -> None:
    asyncio.get_running_loop().run_in_executor(None, process.kill_marked, marker, root)
