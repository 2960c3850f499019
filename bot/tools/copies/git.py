"""Running git outside the sandbox, without running anything that a project's files name."""

import asyncio
import os
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.tools import environment

SECONDS = 900
SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.fsync=committed",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
)


class CopyError(Exception):
    """A copy or its branch could not be made or changed. `why` is for the owner."""

    def __init__(self, why: Phrase) -> None:
        super().__init__(why)
        self.why = why


@dataclass(frozen=True)
class Git:
    folder: Path
    variables: Mapping[str, str]

    @classmethod
    def plain(cls, folder: Path) -> "Git":
        """Return git without the owner's settings, so that no filter or driver is defined."""
        unset = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return cls(folder, environment.minimal() | unset)

    @classmethod
    def as_owner(cls, home: Home, folder: Path) -> "Git":
        """Return git with the owner's settings, for the owner's own repository."""
        return cls(folder, environment.for_approved(home))

    def using(self, **variables: str) -> "Git":
        return replace(self, variables={**self.variables, **variables})

    def argv(self, *words: str) -> list[str]:
        return ["git", *(part for setting in SETTINGS for part in ("-c", setting)), *words]

    async def run(
        self, *words: str, stdin: bytes = b"", accept: Collection[int] = (0,)
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command, or raise `CopyError` if its status is not in `accept`.

        It has its own session and outlives a cancellation or a crash, since git that is killed
        halfway leaves lock files and half-written checkouts.
        """
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                self.argv(*words),
                cwd=self.folder,
                env=self.variables,
                input=stdin,
                capture_output=True,
                timeout=SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CopyError(Phrase("branch.git_failed", error=str(error))) from error
        if done.returncode not in accept:
            said = clip(done.stderr.decode(errors="replace").strip(), 1000)
            raise CopyError(Phrase("branch.git_failed", error=said))
        return done

    async def text(self, *words: str, stdin: bytes = b"") -> str:
        return os.fsdecode((await self.run(*words, stdin=stdin)).stdout).removesuffix("\n")

    async def lookup(self, *words: str) -> str:
        """Return what a query prints, which is empty if there is no such thing."""
        return os.fsdecode((await self.run(*words, accept=(0, 1))).stdout).removesuffix("\n")

    async def records(self, *words: str) -> list[str]:
        """Return the records that a command with `-z` prints."""
        return split((await self.run(*words)).stdout)

    async def is_ancestor(self, older: str, newer: str) -> bool:
        done = await self.run("merge-base", "--is-ancestor", older, newer, accept=(0, 1, 128))
        return done.returncode == 0

    async def fetch(self, source: Path, *refspecs: str) -> None:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        await self.run(
            *("-c", "protocol.file.allow=always", "-c", "protocol.version=2"),
            *("fetch", *options, "--update-shallow", "--", str(source), *refspecs),
        )


def split(output: bytes) -> list[str]:
    return [os.fsdecode(record) for record in output.split(b"\0") if record]
