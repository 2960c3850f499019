"""Git outside the sandbox, in a repository whose files sealed work may have written.

Only plumbing is used, with the metadata named explicitly. Hooks, filters and the file monitor are
off, and settings that would lead git to the project's files are refused.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from bot.home import credentials
from bot.tools import process
from bot.tools.base import ToolError
from bot.tools.sealed.git import metadata_of

SECONDS = 120
MAX_BYTES = 20_000_000
USE_SHELL = "Use git through shell, outside the sandbox, if the owner wants that."
SAFE_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
    "submodule.recurse": "false",
    "log.showSignature": "false",
    "gc.auto": "0",
}
NAMES_A_PROGRAM = re.compile(
    r"credential\..*helper|core\.(sshcommand|gitproxy|askpass|alternaterefscommand)"
    r"|gpg\..*(program|command)|remote\..*\.receivepack"
)
RELATIVE_PATH = re.compile(r"""(^|[\s!"'=])[\w.-]+/|show-toplevel""")
UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def locate(directory: Path) -> tuple[Path, Path] | None:
    """Return the top folder and the metadata of the repository that holds a directory.

    Git's own search would also accept a bare repository made of the directory's files.
    """
    for folder in (directory, *directory.parents):
        found = metadata_of(folder / ".git")
        if found and (found[-1] / "HEAD").is_file():
            return folder, found[-1]
    return None


@dataclass(frozen=True)
class Repository:
    top: Path
    metadata: Path
    writable: Path  # the workspace, where sealed work may have written anything
    variables: Mapping[str, str]
    settings: Mapping[str, str] = field(default_factory=dict)  # the owner's, by lower-case key

    @classmethod
    async def open(cls, directory: Path, owners: Mapping[str, str]) -> Self:
        directory = directory.resolve()
        if not (found := locate(directory)):
            raise ToolError("Not done: the workspace is not in a git repository.")
        top, metadata = found
        folders = map(Path, owners.get("PATH", os.defpath).split(os.pathsep))
        path = [str(one) for one in folders if one.is_absolute() and not _under(one, directory)]
        variables = {**owners, "PATH": os.pathsep.join(path), "GIT_OPTIONAL_LOCKS": "0"}
        variables |= {"GIT_DIR": str(metadata), "GIT_WORK_TREE": str(top)}
        bare = cls(top, metadata, directory, variables)
        settings = await bare._read_settings()
        overrides = dict(SAFE_SETTINGS)
        for key in settings:
            if key.startswith("filter."):
                overrides[key] = "false" if key.endswith(".required") else ""
        return replace(bare, settings=settings).with_variables(_numbered(overrides, variables))

    def with_variables(self, variables: Mapping[str, str]) -> Self:
        return replace(self, variables={**self.variables, **variables})

    async def _read_settings(self) -> dict[str, str]:
        fields = await self.fields("config", "--list", "--show-origin", "-z")
        settings = {}
        for origin, entry in zip(fields[::2], fields[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            file = self.metadata / origin.removeprefix("file:")
            if origin.startswith("file:") and self.is_project_file(file):
                raise ToolError(f"Not done: git reads settings from {file}. {USE_SHELL}")
            if NAMES_A_PROGRAM.fullmatch(key) and self._names_project_file(value):
                raise ToolError(f"Not done: git's {key} may run a project file. {USE_SHELL}")
            settings[key] = value if has_value else "true"
        return settings

    def _names_project_file(self, command: str) -> bool:
        paths = [Path(word).expanduser() for word in re.findall(r"~?/[^\s\"']*", command)]
        inside = any(map(self.is_project_file, paths))
        return inside or str(self.writable) in command or bool(RELATIVE_PATH.search(command))

    def is_project_file(self, path: Path) -> bool:
        """Whether sealed work could have written a path."""
        return _under(path, self.writable) and not _under(path, self.top / ".git")

    @property
    def is_mid_operation(self) -> bool:
        return any((self.metadata / name).exists() for name in UNFINISHED)

    @property
    def has_hooks(self) -> bool:
        hooks = metadata_of(self.top / ".git")[0] / "hooks"
        installed = any(hook.suffix != ".sample" for hook in hooks.glob("*"))
        return installed or "core.hookspath" in self.settings

    async def run(
        self, *words: str, stdin: bytes | None = None, accept: Sequence[int] = (0,)
    ) -> process.Finished:
        done = await process.run(
            ["git", *words],
            cwd=self.top,
            env=self.variables,
            seconds=SECONDS,
            stdin=stdin,
            separate_errors=True,
            kept_bytes=MAX_BYTES,
        )
        if done.status not in accept:
            said = done.errors.strip() or done.output.strip()
            said = "it took too long" if done.status is None else said[-2000:]
            raise ToolError(f"git {words[0]} failed: {without_logins(said)}")
        if not done.whole:
            raise ToolError(f"Not done: git {words[0]} printed too much. {USE_SHELL}")
        return done

    async def line(
        self, *words: str, stdin: bytes | None = None, accept: Sequence[int] = (0,)
    ) -> str:
        return (await self.run(*words, stdin=stdin, accept=accept)).output.strip()

    async def fields(
        self, *words: str, stdin: bytes | None = None, accept: Sequence[int] = (0,)
    ) -> list[str]:
        """Run a command whose output is a list of NUL-terminated fields."""
        return (await self.run(*words, stdin=stdin, accept=accept)).output.split("\0")[:-1]

    async def exact_fields(self, *words: str) -> list[str]:
        """Do as `fields`, but keep apart names that differ only in bytes that are not UTF-8."""
        done = await self.run(*words)
        return (os.fsdecode(done.not_utf8) or done.output).split("\0")[:-1]

    async def commit_at(self, name: str) -> str | None:
        words = "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"
        return await self.line(*words, accept=(0, 1)) or None


def without_logins(text: str) -> str:
    text = re.sub(r"(?<=https://)[^/\s]+@|(?<=http://)[^/\s]+@", "", text)
    return credentials.mask(text, credentials.LIKELY, "hidden")


def _under(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder) or Path(os.path.normpath(path)).is_relative_to(
        folder
    )


def _numbered(settings: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    """Return settings as git's variables, after any that the owner has."""
    first = int(variables.get("GIT_CONFIG_COUNT") or 0)
    numbered = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        numbered |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return numbered
