"""What a branch changed, in a form that may be stored and shown."""

import re
from pathlib import Path

from bot.agent.branches import copies
from bot.agent.runtime import Runtime
from bot.gate.secret_diff import HIDDEN
from bot.home import credentials
from bot.home.secret_files import looks_secret
from bot.store.branches import Branch
from bot.store.results import Evidence, FileChange
from bot.tools.process import capped

MAX_DIFF_CHARS = 1_000_000
FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
HEADER = re.compile(r'diff --git "?a/(.*?)"? "?b/(.*?)"?')
KEY_LINE = re.compile(r"^([-+ ])[ \t]*[A-Za-z0-9+/=]{16,}\r?$", re.MULTILINE)


async def commit(rt: Runtime, branch: Branch) -> Evidence:
    """Commit what is in a branch's copy and describe it, or raise `CopyError`."""
    changes = await copies.commit(rt, branch)
    return Evidence(
        commit=changes.commit,
        files=[FileChange(path=x.path, added=x.added, removed=x.removed) for x in changes.files],
        diff=capped(without_secrets(changes.diff), MAX_DIFF_CHARS, rt.journal.redact),
        conflicted=changes.conflicted,
        left_out=changes.left_out,
    )


def without_secrets(diff: str) -> str:
    """Return a diff without the lines of secret files, and with credentials masked in the rest."""
    return "".join(map(_masked_file, FILE_START.split(diff)))


def _masked_file(diff: str) -> str:
    header = diff.partition("\n")[0]
    names = HEADER.fullmatch(header)
    if names and any(looks_secret(Path(name)) for name in names.groups()):
        return f"{header}\n{HIDDEN}\n"
    if "PRIVATE KEY" in diff:  # the signs that begin each line would hide its shape
        diff = KEY_LINE.sub(rf"\1{HIDDEN}", diff)
    return credentials.mask(diff)
