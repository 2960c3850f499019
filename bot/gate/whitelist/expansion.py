"""Braces, `~` and globs are expanded here, so that the names that run are the names checked."""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from bot.gate.whitelist.syntax import UNMASK, miss

MAX_WORDS = 2_000
CHARS_PER_WORD = 200
"""Text that braces copy counts towards `MAX_WORDS` at this rate, which bounds time and memory."""
MAX_ENTRIES = 50_000
PATTERN_SECONDS = 0.25
BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}")
GLOB = re.compile(r"[*?]|\[[^\[]+\]")
SEQUENCE = re.compile(r"\{-?\w+\.\.-?\w+(\.\.-?\d+)?\}|\[\[:")


class Matched(str):
    """A name that a glob produced, as opposed to one that was typed."""


class Expander:
    """Expands the words of one line. The limits on its work hold for the line as a whole."""

    def __init__(self) -> None:
        self.listed: list[Path] = []  # the folders that globs have looked into
        self.seconds = PATTERN_SECONDS  # of processor time, left for the owner's patterns
        self._words = 0
        self._entries = 0

    def words(self, words: list[str], folder: Path) -> list[str]:
        plain = [_tilde(one) for word in words for one in self._braces(word)]
        return [name for word in plain for name in self._glob(word, folder)]

    def entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as found:
                for entry in found:
                    self._entries += 1
                    if self._entries > MAX_ENTRIES:
                        raise miss("too_much", word=str(folder))
                    yield entry
        except (OSError, ValueError):
            return

    def _braces(self, word: str) -> Iterator[str]:
        pending = [word]
        while pending:
            self._count(word, 1 + word.count("/") // 4)
            one = pending.pop()
            if SEQUENCE.search(one):
                raise miss("syntax", word=word.translate(UNMASK))
            if group := BRACES.search(one):
                before, after = one[: group.start()], one[group.end() :]
                parts = group[1].split(",")
                self._count(word, len(parts) * (len(before + after) // CHARS_PER_WORD))
                pending += [before + part + after for part in reversed(parts)]
            else:
                yield one

    def _glob(self, word: str, folder: Path) -> list[str]:
        literal = [word.translate(UNMASK)]
        if not GLOB.search(word):
            return literal
        paths = [""]
        for part in word.split("/"):
            paths = [f"{path}{name}/" for path in paths for name in self._names(part, folder, path)]
        base = "" if word.startswith("/") else f"{folder}/"
        found = sorted(path[:-1] for path in paths if os.path.lexists(base + path[:-1]))
        self._count(word, len(found))
        return [Matched(path) for path in found] or literal

    def _names(self, part: str, folder: Path, path: str) -> list[str]:
        if not GLOB.search(part):
            return [part.translate(UNMASK)]
        self._count(part, 1 + path.count("/") // 4)
        self.listed.append(folder / path)
        pattern = re.sub("[\x01-\x03]", r"[\g<0>]", part.replace("[^", "[!")).translate(UNMASK)
        names = fnmatch.filter([entry.name for entry in self.entries(folder / path)], pattern)
        return [name for name in names if part.startswith(".") or not name.startswith(".")]

    def _count(self, word: str, words: int = 1) -> None:
        self._words += words
        if self._words > MAX_WORDS:
            raise miss("too_much", word=word.translate(UNMASK))


def _tilde(word: str) -> str:
    """Expand a leading `~`, and raise Miss for the other forms that bash expands.

    Bash also expands one in a word shaped like an assignment, after its `=` or any `:`.
    """
    if re.match(r"~[+\-0-9]+(/|$)|[A-Za-z_]\w*+(\[[^=]*+|\+)?=(.*:)?~", word, re.DOTALL):
        raise miss("syntax", word=word.translate(UNMASK))
    return os.path.expanduser(word)  # noqa: PTH111 (Path would drop a trailing slash)
