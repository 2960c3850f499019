"""One run of the embedding worker, from its start until it is idle or fails."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import sys
import time
from collections.abc import Callable

from bot.models.embedding.protocol import Range, Report, Request, Stage, Start

IDLE_SECONDS = 120.0
"""How long the worker is kept after a search, since another often follows."""
INDEXED_SECONDS = 5.0
"""How long it is kept if it was only started for indexing."""
STUCK_SECONDS = 300.0
COMMAND = (sys.executable, "-Pm", "bot.models.embedding.worker")
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
OnProgress = Callable[[Stage, int, int], None]


class WorkerProcess:
    def __init__(self, start: Start, on_progress: OnProgress) -> None:
        self.model = start.model
        self.error = ""  # why it ended, if it failed
        self.is_open = True  # whether it still takes requests
        self._on_progress = on_progress
        self._stdin: asyncio.StreamWriter | None = None
        self._unsent: list[Start | Request] = [start]  # until the process exists
        self._numbers = itertools.count()
        self._pending: dict[int, asyncio.Future[Report | None]] = {}
        self._queried_at: dict[int, float] = {}  # the queries that it has yet to answer
        self._active_at = time.monotonic()
        self._kept_for = INDEXED_SECONDS
        self.task = asyncio.create_task(self._run())

    def ask(self, ranges: list[Range], query: str | None) -> asyncio.Future[Report | None]:
        """Send a request. The result is None if the worker ends first."""
        number = next(self._numbers)
        self._pending[number] = answer = asyncio.get_running_loop().create_future()
        if query is not None:
            self._queried_at[number], self._kept_for = time.monotonic(), IDLE_SECONDS
        self._active_at = time.monotonic()
        self._unsent.append(Request(number, ranges, query))
        self._send()
        return answer

    @property
    def behind_by(self) -> float:
        """For how many seconds its oldest unanswered query has waited."""
        now = time.monotonic()
        return now - min(self._queried_at.values(), default=now)

    async def close(self) -> None:
        self.is_open = False
        self.task.cancel()
        await asyncio.wait([self.task])

    async def _run(self) -> None:
        child, pipe = None, asyncio.subprocess.PIPE
        try:
            child = await asyncio.create_subprocess_exec(
                *COMMAND,
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT,
                limit=1 << 20,
                start_new_session=True,  # Ctrl-C is the service's to handle
            )
            await self._converse(child)
        except (OSError, ValueError) as error:
            self.error = str(error)
        finally:
            self.is_open = False
            for answer in self._pending.values():
                if not answer.done():
                    answer.set_result(None)
            if child and child.returncode is None:
                # `child.kill` would reap one that has just exited, behind asyncio's back.
                with contextlib.suppress(ProcessLookupError):
                    os.kill(child.pid, signal.SIGKILL)
                await child.wait()

    async def _converse(self, child: asyncio.subprocess.Process) -> None:
        assert child.stdout
        self._stdin = child.stdin
        self._send()
        while not self.error and (left := self._seconds_left()) > 0:
            try:
                async with asyncio.timeout(left):
                    line = await child.stdout.readline()
            except TimeoutError:
                continue
            if line:
                self._take(json.loads(line))
            else:
                self.error = f"the worker exited with status {await child.wait()}"
        if self._pending and not self.error:
            self.error = "the worker does not answer"

    def _send(self) -> None:
        while self._stdin and self._unsent:
            self._stdin.write(json.dumps(self._unsent.pop(0)).encode() + b"\n")

    def _seconds_left(self) -> float:
        allowed = STUCK_SECONDS if self._pending else self._kept_for
        return self._active_at + allowed - time.monotonic()

    def _take(self, report: Report) -> None:
        self._active_at = time.monotonic()
        self.error = report.get("error", "")
        if "progress" in report:
            self._on_progress(*report["progress"])
        if "answers" in report:
            self._queried_at.pop(report["answers"], None)
            if not (answer := self._pending.pop(report["answers"])).done():
                answer.set_result(report)
