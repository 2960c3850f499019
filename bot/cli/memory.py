"""`retinue memory`: a memory's text, history and search. Safe while the service runs."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from bot.agent.runtime import Runtime
from bot.app import open_app
from bot.cli.common import Refusal, existing_home
from bot.home.i18n import Phrase
from bot.home.text import visible
from bot.memory import TEAM, HistoryError, describe, embedder, memory_name, report
from bot.models.embedding.protocol import Stage

memory = App(name="memory", help="Show, search, restore or import a memory.")

Name = Annotated[str, Parameter(help="A persona, or `team`.")]
Number = Annotated[int, Parameter(help="A revision, as `log` numbers it.")]
Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lt=1 << 31))]


@memory.command
def show(name: Name, *, revision: Number | None = None) -> None:
    """Print the file, as it is now or as a revision left it."""

    async def work(rt: Runtime, name: str) -> str:
        if revision is not None:
            return rt.journal.redact((await rt.memory.version(name, revision)).text)
        return await rt.memory.text(name) or rt.home.say("memory.empty")

    _print(work, name)


@memory.command
def search(name: Name, *words: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
    """Search the file, its retired entries and past conversations."""
    if not words:
        raise Refusal("Give some words to look for: retinue memory search NAME WORDS...")

    async def work(rt: Runtime, name: str) -> str:
        return report(await rt.memory.search(name, " ".join(words)), rt.home) or "Nothing matches."

    _print(work, name)


@memory.command
def log(name: Name, *, diff: bool = False, limit: Count = 50) -> None:
    """List revisions, newest first, with who made each and why.

    Parameters
    ----------
    diff
        Also print the lines that each one changed.
    limit
        Only this many of the newest.
    """

    async def work(rt: Runtime, name: str) -> str:
        lines = []
        rows = await rt.memory.history(name, limit)
        changes = await rt.memory.differences(name, [row.id for row in rows]) if diff else {}
        for row in rows:
            changed = changes.get(row.id, [])
            lines += [describe(rt.home, row), *(f"    {line}" for line in changed)]
        return "\n".join(lines) or rt.home.say("memory.empty")

    _print(work, name)


@memory.command
def restore(name: Name, revision: Number) -> None:
    """Put the whole file back as a revision left it. Later versions stay in the history."""

    async def work(rt: Runtime, name: str) -> str:
        row = await rt.memory.restore(name, revision)
        return describe(rt.home, row) if row else "The file is like that already."

    _print(work, name)


@memory.command
def undo(name: Name, revision: Number) -> None:
    """Take back one revision and keep the later ones."""

    async def work(rt: Runtime, name: str) -> str:
        return describe(rt.home, await rt.memory.undo(name, revision))

    _print(work, name)


@memory.command(name="import")
def import_file(name: Name, file: Path) -> None:
    """Append a MEMORY.md, CLAUDE.md or AGENTS.md, without secrets or repeats."""

    async def work(rt: Runtime, name: str) -> str:
        day = f"{rt.home.local(rt.journal.now()):%Y-%m-%d}"
        added, repeated, secret_lines = await rt.memory.import_file(name, file, day)
        lines = [f"memory/{name}.md: {added:,} added, {repeated:,} there already."]
        lines += [f"{file}:{line} was left out: it holds a secret." for line in secret_lines]
        return "\n".join(lines)

    _print(work, name)


@memory.command
def reindex(name: Name | None = None) -> None:
    """Rebuild the search index of one memory, or of all.

    With the extra `recall`, it also downloads the embedding model and indexes by meaning.
    """

    async def work(rt: Runtime, found: str) -> str:
        names = [found] if name else [*rt.home.personas, TEAM]
        for each in names:
            await rt.memory.reindex(each)
        lines = [f"Rebuilt the index of {', '.join(names)}."]
        if embedder.is_wanted(rt.home.settings.recall):
            lines.append(await _embed(rt, names))
        return "\n".join(lines)

    _print(work, name or TEAM)


async def _embed(rt: Runtime, names: list[str]) -> str:
    """Index by meaning, with progress on standard error, and say how it went."""
    on_terminal, shown = sys.stderr.isatty(), None

    def show(stage: Stage, done: int, total: int) -> None:
        nonlocal shown
        line, tenth = embedder.progress_line(stage, done, total), 10 * done // (total or 1)
        if on_terminal:
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        elif shown != (stage, tenth):
            print(line, file=sys.stderr, flush=True)
        shown = stage, tenth

    rt.memory.embedder.on_progress = show
    fault = await rt.memory.embed(names)
    if on_terminal and shown:
        print(file=sys.stderr)
    return rt.home.say(fault or Phrase("recall.works", model=rt.home.settings.recall.model))


def _print(work: Callable[[Runtime, str], Awaitable[str]], typed: str) -> None:
    async def run() -> str:
        async with open_app(existing_home()) as app:
            home = app.rt.home
            if not (name := memory_name(home, typed)):
                names = ", ".join([*home.personas, TEAM])
                raise Refusal(f"Nobody is called {typed}. Use one of: {names}.")
            try:
                return await work(app.rt, name)
            except HistoryError as error:
                raise Refusal(home.say(error.phrase)) from None
            except OSError as error:
                raise Refusal(f"{error.filename or name}: {error.strerror}") from None

    print(visible(asyncio.run(run())))
