"""Search by meaning, as the service sees it: when to start the worker, and how long to wait."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bot.home.encoding import clean
from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.home.recall import Recall
from bot.home.text import clip
from bot.memory.document import IMPORT_TITLE, SECTIONS
from bot.memory.terms import MAX_QUERY
from bot.memory.worker_process import OnProgress, WorkerProcess
from bot.models.embedding import files
from bot.models.embedding.protocol import Range, Report, Stage, Start

log = logging.getLogger(__name__)
RETRY_SECONDS = 60.0
"""The pause after a failure. It doubles with each further one."""
LONGEST_RETRY_SECONDS = 6 * 3600
LOG_SECONDS = 10
UNTOPICAL = rf"(?i)\W*({'|'.join(SECTIONS.values())})\W*|{IMPORT_TITLE.pattern}"


class Question(NamedTuple):
    answer: asyncio.Future[Report | None]
    deadline: float


class Embedder:
    """Runs the model that the settings name. While that cannot be done, it finds nothing."""

    def __init__(self, root: Path, settings: Callable[[], Recall]) -> None:
        self._root = root
        self._settings = settings
        self._worker: WorkerProcess | None = None
        self._indexed: dict[int, Range] = {}  # what the worker has been told to index
        self._failures = 0
        self._retry_at = 0.0
        self._logged_at: dict[Stage, float] = {}
        self.on_progress: OnProgress = self._log_progress

    @property
    def is_usable(self) -> bool:
        """Whether the service may start the model. It downloads only one that the owner named."""
        return not self._obstacle(may_download=self._settings().is_chosen)

    def _obstacle(self, *, may_download: bool) -> Phrase | None:
        """Say why the model cannot be started, as far as can be told without starting it."""
        model = self._settings().model
        if not model:
            return Phrase("recall.off")
        if not files.is_installed():
            return Phrase("recall.no_extra")
        if files.find(model, self._root):
            return None
        if folder := files.folder_of(model, self._root):
            return Phrase("recall.no_files", folder=folder)
        return None if may_download else Phrase("recall.not_downloaded", model=model)

    async def ask(self, ranges: list[Range], query: str, patience: float) -> Question | None:
        """Send a query to the worker, unless there is none or it is too far behind.

        `patience` counts from the oldest unanswered query, so a slow start delays one search only.
        """
        if not ranges or not query.strip() or not (worker := await self._running()):
            return None
        if (left := patience - worker.behind_by) <= 0:
            return None
        return Question(worker.ask(ranges, clean(query[:MAX_QUERY])), time.monotonic() + left)

    async def closeness(self, question: Question | None) -> dict[int, float]:
        """Return how close in meaning the nearest passages are, by id, or nothing if it is late."""
        if not question:
            return {}
        await asyncio.wait([question.answer], timeout=max(question.deadline - time.monotonic(), 0))
        if not question.answer.done() or not (report := question.answer.result()):
            return {}
        self._failures = 0
        return dict(report["closeness"])

    async def index_soon(self, ranges: list[Range]) -> None:
        """Have the worker embed what has changed, without waiting for it."""
        await self._follow_settings()
        changed = [each for each in ranges if self._indexed.get(each.partition) != each]
        if changed and (worker := await self._running()):
            worker.ask(changed, None)
            self._indexed |= {each.partition: each for each in changed}

    async def index(self, ranges: list[Range], *, may_download: bool) -> Phrase | None:
        """Load the model and embed every passage now. Return what went wrong, if anything."""
        await self.close()
        if obstacle := self._obstacle(may_download=may_download):
            return obstacle
        worker = self._start()
        if await worker.ask(ranges, None) is None:
            return Phrase("recall.failed", model=worker.model, error=clip(worker.error, 300))
        return None

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        self._indexed, self._failures, self._retry_at = {}, 0, 0
        if worker:
            await worker.close()

    async def _follow_settings(self) -> None:
        if self._worker and self._worker.model != self._settings().model:
            await self.close()

    async def _running(self) -> WorkerProcess | None:
        """Return the worker, starting it if need be and possible."""
        await self._follow_settings()
        if self._worker and self._worker.is_open:
            return self._worker
        if time.monotonic() < self._retry_at:
            return None
        return self._start() if self.is_usable else None

    def _start(self) -> WorkerProcess:
        model, cache = self._settings().model or "", self._root / STATE / "recall"
        start = Start(model, str(self._root), str(cache), UNTOPICAL)
        self._worker = worker = WorkerProcess(start, self.on_progress)
        worker.task.add_done_callback(lambda _: self._note_ending(worker))
        return worker

    def _note_ending(self, worker: WorkerProcess) -> None:
        if worker.error and worker is self._worker:
            pause = min(RETRY_SECONDS * 2**self._failures, LONGEST_RETRY_SECONDS)
            self._indexed, self._retry_at = {}, time.monotonic() + pause
            self._failures = min(self._failures + 1, 20)
            log.warning("Recall uses keywords alone. %s failed: %s", worker.model, worker.error)

    def _log_progress(self, stage: Stage, done: int, total: int) -> None:
        """Log a download, and any indexing that takes a while."""
        now = time.monotonic()
        since = self._logged_at.setdefault(stage, now if stage == "index" else now - LOG_SECONDS)
        if now - since >= LOG_SECONDS:
            log.info("Recall: %s", progress_line(stage, done, total))
            self._logged_at[stage] = now
        if total and done == total:
            del self._logged_at[stage]


def is_wanted(settings: Recall) -> bool:
    """Whether the owner expects search by meaning, having named a model or installed the extra."""
    return bool(settings.model) and (settings.is_chosen or files.is_installed())


def progress_line(stage: Stage, done: int, total: int) -> str:
    if stage == "index":
        return f"indexing by meaning, {done:,} of {total:,} passages"
    return "downloading the model" + (
        f", {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total else ""
    )
