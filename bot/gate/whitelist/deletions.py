"""What a delete would hit, for its card."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.gate.paths import Bounds, resolve
from bot.gate.whitelist.expansion import Expander
from bot.gate.whitelist.judgement import too_long
from bot.gate.whitelist.operands import is_dir
from bot.gate.whitelist.screen import nested, program_of
from bot.gate.whitelist.syntax import UNMASK, Miss, SimpleCommand, guess, parse
from bot.home.i18n import Phrase
from bot.home.text import clip

DELETERS = {"rm", "rmdir", "unlink", "shred", "trash"}
SECONDS = 0.3
MAX_LINES = 8


def deletion_hash(line: str, bounds: Bounds) -> str:
    """Return a hash of the names that a line deletes.

    An approval is tied to it, since a glob may match other files by the time of the tap.
    """
    names = b"\0".join(
        os.fsencode(one) for one in _unique_targets(line, bounds) if isinstance(one, Path)
    )
    return hashlib.sha256(names).hexdigest() if names else ""


def deletions(line: str, bounds: Bounds) -> list[Phrase]:
    """Describe what a line would delete, one phrase for each target."""
    found = _unique_targets(line, bounds)
    deadline = time.monotonic() + SECONDS
    lines = [
        Phrase("whitelist.deletes_unknown", command=one)
        if isinstance(one, str)
        else _describe(one, bounds, deadline)
        for one in found[:MAX_LINES]
    ]
    if len(found) > MAX_LINES:
        lines.append(Phrase("whitelist.deletes_more", count=len(found) - MAX_LINES))
    return lines


def _unique_targets(line: str, bounds: Bounds) -> Sequence[Path | str]:
    if too_long(line):
        return []
    try:
        return list(dict.fromkeys(_targets(parse(line), bounds.root)))
    except Miss:
        return [_text(command) for command in guess(line) if _may_delete(command)][:1]


def _targets(commands: list[SimpleCommand], folder: Path) -> Iterator[Path | str]:
    """Yield each path to be deleted, or the command's text if its words do not name the paths."""
    expander = Expander()
    for command in commands:
        words = command.words[1:] if command.words[0] == "sudo" else command.words
        if words[:2] == ["git", "rm"] and "--cached" not in words:
            words = words[1:]
        if words[:1] == ["cd"]:
            folder = resolve(folder / expander.words(words[1:] or ["~"], folder)[-1])
        elif words and program_of(words) in DELETERS:
            for name in _operands(expander.words(words[1:], folder)):
                # `rm -r link/` empties the folder that the link points to.
                yield resolve(folder / name) if name.endswith("/") else folder / name
        elif command.words[:2] == ["git", "clean"] or any(map(_may_delete, nested(command))):
            yield _text(command)


def _operands(words: list[str]) -> list[str]:
    end = words.index("--") if "--" in words else len(words)
    return [word for word in words[:end] if word and word[0] != "-"] + words[end + 1 :]


def _may_delete(command: SimpleCommand) -> bool:
    return any(program_of([word]) in {*DELETERS, "-delete"} for word in command.words)


def _text(command: SimpleCommand) -> str:
    return clip(" ".join(command.words).translate(UNMASK), 80)


def _describe(path: Path, bounds: Bounds, deadline: float) -> Phrase:
    full = resolve(path) if path.name == ".." else resolve(path.parent) / path.name
    shown = full.relative_to(bounds.root) if bounds.root in full.parents else full
    if not os.path.lexists(path):
        return Phrase("whitelist.deletes_nothing", path=shown)
    if path.is_symlink():
        return Phrase("whitelist.deletes_link", path=shown)
    if not is_dir(path):
        return Phrase("whitelist.deletes_file", path=shown, size=_size(path.lstat().st_size))
    count = size = 0
    for entry in _file_sizes(path):
        if time.monotonic() > deadline:
            return Phrase("whitelist.deletes_large", path=shown, count=count, size=_size(size))
        if entry is not None:
            count, size = count + 1, size + entry
    return Phrase("whitelist.deletes_folder", path=shown, count=count, size=_size(size))


def _file_sizes(top: Path) -> Iterator[int | None]:
    """Yield each file's size, and None for a folder, so that the caller can stop at any point."""
    pending = [str(top)]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if folder := entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    yield None if folder else entry.stat(follow_symlinks=False).st_size
        except OSError:
            continue


def _size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} B"
