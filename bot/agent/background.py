"""Commands that go on after their call was answered. Their results come back as letters."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from bot.agent import receipts
from bot.agent.runtime import Runtime
from bot.home.text import as_data
from bot.snapshots.store import store_of
from bot.store.journal import Tx
from bot.store.rows import Call, Effect, Letter
from bot.tools import process
from bot.tools.base import Result

LOST = "It was interrupted by a restart, and its outcome is unknown. Check before running it again."


class Background:
    """Follows the background commands that are running, and reports each one's result."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._tasks: set[asyncio.Task[None]] = set()

    def follow(self, call: Call, work: Callable[[], Awaitable[Result]]) -> None:
        """Await a background command in a task of its own, and report its result.

        `work` reports its own failure as a result, and does not raise.
        """
        task = asyncio.create_task(self._await(call, work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def reap(self) -> None:
        """Kill the commands that an earlier process left running, and report them as lost."""
        await asyncio.to_thread(store_of(self._rt.home.root).recover)
        for call in await self._rt.journal.read.calls.running():
            if call.state == "done" and call.marker:
                await asyncio.to_thread(process.kill_marked, call.marker, self._rt.home.root)
                lost = Result(LOST, True, Effect(command=call.summary, exit=None))
                await self._rt.journal.write_with_retry(partial(self._report, call, lost))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _await(self, call: Call, work: Callable[[], Awaitable[Result]]) -> None:
        await self._rt.journal.write_with_retry(partial(self._report, call, await work()))

    async def _report(self, call: Call, result: Result, tx: Tx) -> None:
        call = await tx.calls.get(call.id)
        if call.marker is None:  # it was stopped
            await receipts.post_background(tx, self._rt.home, call, was_stopped=True)
            return
        call = await tx.calls.change(call, marker=None, effect=result.effect, failed=result.failed)
        turn, chain = await tx.turns.get(call.turn), await tx.chains.get(call.chain)
        status = "failed" if result.failed else "finished with exit status 0"
        text = f"[Your background command {status}:]\n{as_data(call.summary, result.text)}"
        caller = await tx.conversations.caller_of(turn.conversation)
        await tx.letters.add(
            Letter(conversation=caller.id, chain=chain.id, kind="result", text=text)
        )
        if call.effect:
            await receipts.post_background(tx, self._rt.home, call)
