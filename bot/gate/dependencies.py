"""What a shell line's effect depends on: its scripts, other files, and commits.

This only decides when to ask again, so it errs one way: an unknown program may read the project.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from bot.gate.paths import resolve, within
from bot.gate.whitelist.expansion import Expander
from bot.gate.whitelist.screen import nested, program_of
from bot.gate.whitelist.syntax import UNMASK, Miss, SimpleCommand, guess, parse

READ_NO_FILE = {
    "echo", "printf", "sleep", "true", "false", "date", "mkdir", "touch", "kill", "pkill",
    "pwd", "ls", "exit", "set", "export",
}  # fmt: skip
COPY = {"cp", "mv", "ln", "scp", "rsync"}
READ_ONLY_OPERANDS = COPY | {
    "cat", "head", "tail", "wc", "grep", "sort", "tee", "rm", "rmdir", "chmod", "chown", "tar",
    "zip", "gzip", "curl", "wget", "ssh", "systemctl", "launchctl", "apt", "apt-get", "brew",
}  # fmt: skip
SHELLS = {"sh", "bash", "dash", "zsh", "source", "."}
INTERPRETER = re.compile(r"python[\d.]*|node|deno|ruby|perl|php|lua|Rscript|pwsh")
SCRIPT_SUFFIXES = {
    ".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".sql",
}  # fmt: skip
IMPLIED_SCRIPTS = {
    "make": ("GNUmakefile", "Makefile", "makefile"),
    "just": ("justfile", "Justfile"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
GIT_READS_NO_FILE = {
    "fetch", "clone", "init", "remote", "config", "status", "log", "ls-remote",
}  # fmt: skip
GIT_READS_ONLY_COMMITS = {"push", "tag", "branch"}
MAX_PATH = 4096
MAX_SCRIPT_BYTES = 20_000
"""A longer script is not read for its commands, or kept for a diff."""


@dataclass
class Dependencies:
    """Collects what several lines depend on. All paths are absolute."""

    root: Path
    scripts: set[Path] = field(default_factory=set)
    followed: set[Path] = field(default_factory=set)  # scripts whose own commands were added
    files: set[Path] = field(default_factory=set)
    folders: set[Path] = field(default_factory=set)
    refs: dict[Path, set[str]] = field(default_factory=dict)  # by repository: words that may be one
    indexes: set[Path] = field(default_factory=set)  # repositories whose staged changes count

    def add_line(self, line: str, folder: Path) -> None:
        """Add what a line depends on, if it starts in `folder`."""
        try:
            commands = parse(line)
        except Miss:
            commands = guess(line)
        for command in commands:
            words = _expanded(command.words, folder)
            if words[:1] == ["cd"]:
                folder = _entered(folder, words[-1] if words[1:] else str(Path.home()))
                continue
            self._add_command(words, folder)
            self._add_redirects(command, folder)
            for inner in nested(command):
                self._add_named(_expanded(inner.words, folder), folder)

    def _add_command(self, words: list[str], folder: Path) -> None:
        words = words[1:] if words[:1] == ["sudo"] else words
        if not words:
            return
        program = words[0] if "/" in words[0] else program_of(words)
        if program in READ_NO_FILE:
            return
        if program == "git":
            self._add_git(words[1:], folder)
        elif program in READ_ONLY_OPERANDS:
            into_folder = program in COPY and os.path.isdir(folder / words[-1])  # noqa: PTH112
            self._add_named(words[1:-1] if into_folder else words[1:], folder)
        else:
            self._add_program(words, folder)

    def _add_program(self, words: list[str], folder: Path) -> None:
        program, script = program_of(words), _script_of(words, folder)
        self._add_named(words[1:], folder)
        implied = (folder / name for name in IMPLIED_SCRIPTS.get(program, ()))
        self.scripts.update(filter(os.path.isfile, implied))
        if script:
            self.scripts.add(script)
        if script and (text := _shell_text(script, program)) is not None:
            if script not in self.followed:  # it may run itself
                self.followed.add(script)
                self.add_line(text, folder)
        else:
            self._add_project(folder)

    def _add_git(self, arguments: list[str], folder: Path) -> None:
        while arguments and arguments[0].startswith("-"):
            if arguments[0] == "-C" and arguments[1:]:
                folder = _entered(folder, arguments[1])
            arguments = arguments[2:] if arguments[0] in ("-C", "-c") else arguments[1:]
        if not arguments or arguments[0] in GIT_READS_NO_FILE:
            return
        names = {name for word in arguments[1:] for name in word.lstrip("+").split(":")}
        self.refs.setdefault(folder, set()).update(names)
        if arguments[0] not in GIT_READS_ONLY_COMMITS:
            self.indexes.add(folder)
            self._add_project(folder)

    def _add_project(self, folder: Path) -> None:
        is_elsewhere = not within(folder, self.root) and os.path.lexists(folder / ".git")
        project = folder if is_elsewhere else self.root
        self.folders.add(project)
        if os.path.lexists(project / ".git"):
            self.refs.setdefault(project, set())

    def _add_redirects(self, command: SimpleCommand, folder: Path) -> None:
        """Appending loses nothing, whatever the file holds by then."""
        targets = [target for operator, target in command.redirects if ">>" not in operator]
        self._add_named(_expanded(targets, folder), folder)

    def _add_named(self, words: list[str], folder: Path) -> None:
        for word in set(words):
            name = word.rpartition("=")[2].removeprefix("@")  # as in --file=x, or curl's @x
            if not name:
                continue
            path = Path(os.path.normpath(folder / name))
            if os.path.isfile(path):  # noqa: PTH113 - a word may be too long for a name
                (self.scripts if path.suffix in SCRIPT_SUFFIXES else self.files).add(path)
            elif os.path.isdir(path) and within(resolve(path), self.root):  # noqa: PTH112
                self.folders.add(path)


def _entered(folder: Path, name: str) -> Path:
    """Return the folder that `cd` leads to. It fails on a path that is too long to exist."""
    return folder if len(str(folder)) + len(name) > MAX_PATH else resolve(folder / name)


def _expanded(words: list[str], folder: Path) -> list[str]:
    try:
        return Expander().words(words, folder)
    except Miss:
        return [word.translate(UNMASK) for word in words]


def _script_of(words: list[str], folder: Path) -> Path | None:
    """Return the file that a command runs, whether or not it exists yet."""
    program = program_of(words)
    if program in SHELLS or INTERPRETER.fullmatch(program):
        if {"-c", "-m"} & {*words[1:2]}:
            return None
        name = next((word for word in words[1:] if not word.startswith("-")), None)
    else:
        name = words[0] if "/" in words[0] else None
    return Path(os.path.normpath(folder / name)) if name else None


def _shell_text(script: Path, program: str) -> str | None:
    """Return the commands of a short shell script that has only plain ones, or else None."""
    try:
        if not script.is_file() or script.stat().st_size > MAX_SCRIPT_BYTES:
            return None
        lines = script.read_text("utf-8").splitlines()
        text = "\n".join(line for line in lines if line.strip()[:1] not in ("", "#"))
        parse(text)
    except (OSError, ValueError, Miss):
        return None
    is_shell = program in SHELLS or re.fullmatch(r"#!.*\b(ba|da|z)?sh", lines[0].strip())
    return text if is_shell else None
