"""Telling the owner, once, about each file of theirs that is passed over."""

import asyncio
import contextlib
from pathlib import Path

from bot.agent.runtime import Runtime
from bot.home import typo_hints
from bot.home.encoding import clean
from bot.home.text import visible
from bot.store.faults import FaultPolicy
from bot.team.notices import notify

KIND = "unread"
UNREAD = FaultPolicy("unread:")
QUIET_SECONDS = 30
"""How often to look, and how long a file must have been left alone: a rename may be coming."""
MOST_LISTED = 20


class UnreadFiles:
    """Looks for files in the home that are not read, and reports each new one."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._looked = 0.0

    async def tick(self) -> None:
        journal, home = self._rt.journal, self._rt.home
        if abs(journal.now() - self._looked) < QUIET_SECONDS:
            return
        self._looked = journal.now()
        told = sorted(await UNREAD.open(journal.read))
        found = await asyncio.to_thread(_settled, home.root, told, journal.now())
        if sorted(found) == told:
            return
        async with journal.write() as tx:
            fresh = await UNREAD.record_all(tx, home, found)
            lines = [f"{file} {found[file]}." for file in fresh]
            for start in range(0, len(lines), MOST_LISTED):
                text = home.say(
                    "limits.unread", files="\n".join(lines[start : start + MOST_LISTED])
                )
                await notify(tx, home, KIND, home.secretary.name, visible(text), urgent=True)


def _settled(root: Path, told: list[str], now: float) -> dict[str, str]:
    """Return the remedy for each ignored file that is no longer being written.

    Those beside config.yaml are left out, since the loader reports them as faults.
    """
    found = {}
    for file, remedy in typo_hints.ignored_files(root):
        name = clean(file)
        with contextlib.suppress(FileNotFoundError):
            quiet = abs(now - (root / file).lstat().st_mtime) >= QUIET_SECONDS
            if "/" in file and (quiet or name in told):
                found[name] = clean(remedy)
    return found
