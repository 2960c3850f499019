"""The diff of a result, a file at a time, in pieces that a phone can show.

It is read from git and not from the result's message, whose copy has its middle cut when it is
long. One huge file therefore never hides another.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.agent.runtime import Runtime
from bot.snapshots.runs_later import runs_later
from bot.store.branches import Branch
from bot.tools.copies.repository import BranchRepository, ChangedFile
from bot.tools.process import capped
from bot.work.results.evidence import MAX_DIFF_CHARS, without_secrets

ROW_CHARS = 200
"""A longer line goes on in further rows, so that counting rows limits the size of a page."""
CACHED = 30
Look = Literal["add", "del", "hunk", "file", ""]
LOOKS: dict[str, Look] = {"+": "add", "-": "del", "@": "hunk", " ": ""}
IMPLIED = ("diff --git ", "index ", "--- ", "+++ ", "Binary files ", "new file mode 100644")
"""The lines of a header that say nothing more than the page does."""


class Row(NamedTuple):
    look: Look
    text: str


@dataclass(frozen=True)
class ListedFile:
    number: int  # from 1
    change: ChangedFile
    runs_later: bool  # other programs run it, as they do a git hook


# An open page is fetched again whenever the journal changes. A commit's diff never does.
_diffs: dict[tuple[str, str, str], str] = {}


async def files(rt: Runtime, branch: Branch) -> list[ListedFile]:
    """List the changed files, with those that other programs run first, or raise `CopyError`."""
    changes = await BranchRepository(rt.home, branch.folder).changed_files(branch.base, branch.head)
    changes.sort(key=lambda change: not runs_later(change.path))
    return [ListedFile(n, change, runs_later(change.path)) for n, change in enumerate(changes, 1)]


async def rows(rt: Runtime, branch: Branch, path: str) -> list[Row]:
    """Return one file's diff without its secrets, or raise `CopyError`."""
    key = branch.base, branch.head, path
    if (diff := _diffs.get(key)) is None:
        git = BranchRepository(rt.home, branch.folder).git.using(GIT_LITERAL_PATHSPECS="1")
        done = await git.run("diff", "--no-renames", branch.base, branch.head, "--", path)
        masked = without_secrets(done.stdout.decode(errors="replace"))
        diff = _diffs[key] = capped(masked, MAX_DIFF_CHARS, rt.journal.redact)
        if len(_diffs) > CACHED:
            del _diffs[next(iter(_diffs))]
    return split(rt.journal.redact(diff))


def split(diff: str) -> list[Row]:
    """Turn a diff into rows. Only a line feed ends a line, so a file cannot forge a sign."""
    found, in_header = [], False
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith(("diff --git ", "@@")):
            in_header = not line.startswith("@@")
        if in_header and line.startswith(IMPLIED):
            continue
        look, text = LOOKS.get(line[:1], "file"), line.removesuffix("\r")
        found.append(Row(look, text[:ROW_CHARS]))
        for start in range(ROW_CHARS, len(text), ROW_CHARS):
            found.append(Row(look, "↪" + text[start : start + ROW_CHARS]))
    return found
