"""What each kind of operand may be."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import regex

from bot.gate.paths import Bounds, resolve, within
from bot.gate.verdict import Decision, Ruling
from bot.gate.whitelist import scripts
from bot.gate.whitelist.expansion import Expander, Matched
from bot.gate.whitelist.syntax import Miss
from bot.home.i18n import Phrase


@dataclass
class OperandChecker:
    """Checks operands in the folder where one command runs.

    A path that may not be read raises Miss, with the ruling on that path.
    """

    bounds: Bounds
    folder: Path
    expander: Expander

    def admits(self, kind: str, word: str, patterns: Mapping[str, str]) -> bool:
        if kind in KINDS:
            return KINDS[kind](self, word)
        return kind in patterns and self._matches(kind, patterns[kind], word)

    def _matches(self, kind: str, pattern: str, word: str) -> bool:
        compiled, began = regex.compile(pattern), time.thread_time()
        try:
            return bool(compiled.fullmatch(word, timeout=max(self.expander.seconds, 1e-6)))
        except (TimeoutError, MemoryError):
            raise Miss(Ruling(Decision.ASK, Phrase("whitelist.slow", kind=kind))) from None
        finally:
            self.expander.seconds -= time.thread_time() - began

    def read(self, path: str | Path) -> bool:
        ruling = self.bounds.read(self.folder / path)
        if ruling.decision is not Decision.ALLOW and str(path) != os.devnull:
            raise Miss(ruling)
        return True

    def file(self, word: str) -> bool:
        """Check a file to be read. Refuse `@FILE`: to binutils it means the arguments in FILE."""
        return self.read(word) and not word.startswith("@")

    def name(self, word: str) -> bool:
        """Check a path whose name is shown, but not its content.

        `ls -l *` may show that a secret or a link exists, but not look inside a folder.
        """
        path = self.folder / word
        return self.read(path.parent if isinstance(word, Matched) and not is_dir(path) else word)

    def enter(self, word: str) -> bool:
        """Check a folder, and make it the one that later operands are relative to."""
        self.read(word)
        self.folder = resolve(self.folder / word)
        return True

    def whole(self, word: str) -> bool:
        """Check a path and everything under it."""
        self.read(word)
        return all(self.read(entry.path) for entry in self.walk(self.folder / word))

    def revision(self, word: str) -> bool:
        """Check a git operand: a revision, a path, or `REVISION:PATH` from the repository's top."""
        top = self.repository()
        if word.startswith((":!", ":^", ":(exclude)")):
            return True
        for path in (word[colon.end() :] for colon in re.finditer(":", word)):
            self.read(path if path.startswith(("./", "../")) else top / path)
        return self.read(word) and not word.startswith(":(")

    def repository(self) -> Path:
        """Return the top of the repository, or the folder if it is in none.

        Raise Miss if the repository holds the home, since its history may hold every private file.
        """
        folders = (self.folder, *self.folder.parents)
        top = next((one for one in folders if os.path.lexists(one / ".git")), None)
        if top:
            self.without_home(top)
        return top or self.folder

    def without_home(self, folder: Path) -> None:
        """Raise Miss if the folder holds the home."""
        if within(self.bounds.real_home, folder):
            reason = Phrase("whitelist.holds_home", path=folder)
            raise Miss(Ruling(Decision.ASK, reason))

    def walk(self, top: Path) -> Iterator[os.DirEntry[str]]:
        """Everything that a program would reach by following links."""
        pending, seen = [resolve(top)], set()
        while pending:
            if (folder := pending.pop()) in seen:
                continue
            seen.add(folder)
            for entry in self.expander.entries(folder):
                yield entry
                if is_dir(entry):
                    pending.append(resolve(Path(entry)) if entry.is_symlink() else Path(entry))


def is_dir(path: os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)


KINDS: dict[str, Callable[[OperandChecker, str], bool]] = {
    "TEXT": lambda checker, word: True,
    "NUMBER": lambda checker, word: bool(re.fullmatch(r"[+-]?[0-9][0-9.]*[A-Za-z]{0,3}", word)),
    "FILE": OperandChecker.file,
    "NAME": OperandChecker.name,
    "FOLDER": OperandChecker.enter,
    "TREE": OperandChecker.read,
    "WHOLE": OperandChecker.whole,
    "REVISION": OperandChecker.revision,
    "SED": lambda checker, word: scripts.sed(word),
    "AWK": lambda checker, word: scripts.awk(word),
    "JQ": lambda checker, word: scripts.jq(word),
}
