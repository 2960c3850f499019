"""Finding the file that a file tool's path means. In a sealed task, /tmp is the sandbox's own."""

import os
from dataclasses import dataclass
from pathlib import Path

from bot.tools.base import Context, ToolError, one_line
from bot.tools.sealed import policy

TMP = Path("/tmp")


@dataclass(frozen=True)
class Target:
    named: Path  # as the call names it
    real: Path  # on the machine, with its links followed
    is_scratch: bool = False  # it is in the task's own /tmp, which needs no card and no Undo

    @property
    def judged(self) -> tuple[Path, ...]:
        """The paths that the gate must allow a read of."""
        return () if self.is_scratch else tuple(dict.fromkeys((self.named, self.real)))

    def shown(self, context: Context) -> str:
        return one_line(str(self.named)) if self.is_scratch else context.shown(self.real)


def is_temporary(typed: str, context: Context) -> bool:
    """Whether a path names a file in /tmp. A project or a home that lives there does not count."""
    path = Path(os.path.normpath(typed))
    others = (context.directory, context.workspace.project, context.home.root, Path.home())
    if any(path.is_relative_to(name) for one in others for name in (one, one.resolve())):
        return False
    return TMP in path.parents


def locate(typed: str, context: Context, *, creating: bool = False) -> Target:
    """Return the file that a path means.

    A file that is only in the machine's /tmp can still be named there, subject to the gate.
    """
    named = context.path(typed)
    if context.sealed and is_temporary(typed, context):
        folder = policy.temporary(
            context.home.root, context.call.chain, context.directory
        ).resolve()
        real = (folder / Path(os.path.normpath(typed)).relative_to(TMP)).resolve()
        if not real.is_relative_to(folder):
            raise ToolError(f"{typed} is a link out of the task's /tmp. Name the file itself.")
        if creating or real.exists() or not os.path.lexists(named):
            return Target(named, real, is_scratch=True)
    return Target(named, named.resolve())
