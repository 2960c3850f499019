"""The last test that a piece of work ran, from the journal, and what has changed since."""

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from bot.agent.changed_files import ChangedFiles
from bot.agent.checks.commands import runs
from bot.agent.checks.reading import Finder, TooSlow
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import Call

NAMED = 8
OUTPUT_LINES = 3


def some(names: Sequence[str]) -> str:
    """Join the first few names, and count the rest."""
    shown = ", ".join(clip(name, 80) for name in names[:NAMED])
    return f"{shown} (+{len(names) - NAMED})" if len(names) > NAMED else shown


async def notes(
    tx: Tx,
    home: Home,
    calls: list[Call],
    changed: ChangedFiles,
    files: dict[Path, str],
) -> list[Phrase]:
    """Return the card's lines about the last test. `files` are those that git tracks."""
    ran = [call for call in calls if "command" in call.effect]
    test = await asyncio.to_thread(_last_test, home, ran)
    if test is None:
        return [Phrase("commit.untested")]
    command, status = clip(test.summary, 120), test.effect.get("exit")
    if status is None:
        return [Phrase("commit.test_unfinished", command=command)]
    lines = [line.strip() for line in test.result.splitlines() if line.strip()]
    while lines and lines[-1].startswith("[") and lines[-1].endswith("]"):
        lines.pop()  # notes for the model
    output = " | ".join(clip(line, 100) for line in lines[-OUTPUT_LINES:])
    result = Phrase("commit.tested", command=command, status=status, output=output)

    later = {Path(call.effect["path"]) for call in changed.writes if call.id > test.id}
    for step in changed.steps:
        if step.call > test.id:
            later.update(Path(step.directory, change.path) for change in step.changes)
    later |= await asyncio.to_thread(_modified_after, files, await _ended_by(tx, test))
    if names := sorted(files[path] for path in later if path in files):
        return [result, Phrase("commit.changed_since", files=some(names))]
    return [result, Phrase("commit.unchanged_since")]


def _last_test(home: Home, calls: list[Call]) -> Call | None:
    claim = home.wording.claims.get("tests")
    patterns, finder = claim.commands if claim else (), Finder()
    with contextlib.suppress(TooSlow):
        for call in reversed(calls):
            for run in runs(call):
                if any(start == 0 for start, _ in finder.spans(patterns, run.words)):
                    return call
    return None


async def _ended_by(tx: Tx, test: Call) -> float:
    """Return a moment just after a call ended: when its result was given to the model."""
    reply = await tx.messages.get(test.message)
    for message in await tx.messages.of(reply.window):
        if message.id > reply.id:
            return message.at
    return (await tx.turns.get(test.turn)).ended or tx.now()


def _modified_after(paths: Iterable[Path], moment: float) -> set[Path]:
    modified = set()
    for path in paths:
        with contextlib.suppress(OSError):
            if path.lstat().st_mtime > moment:
                modified.add(path)
    return modified
