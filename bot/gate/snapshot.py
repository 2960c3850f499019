"""The state that a card's commands were approved in, and what has changed in it since.

A busy project must not ask for ever. A file that has been shown as changed is not asked about
again, and after `MAX_ASKED_AGAIN` cards only scripts count. Scripts always count.
"""

import hashlib
import os
import stat
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bot.gate.dependencies import MAX_SCRIPT_BYTES, Dependencies
from bot.gate.paths import Bounds, within
from bot.gate.verdict import Decision
from bot.gate.whitelist.git_secrets import GIT, SECONDS
from bot.home import diffs
from bot.home.encoding import clean
from bot.home.home import Home
from bot.home.text import Span, clip, visible
from bot.store.payloads import DependencyState
from bot.tools.base import one_line

MAX_ASKED_AGAIN = 2
MAX_FILES = 50_000
MAX_LISTED = 500
"""Past this many files, a folder is recorded by subfolder, from sizes and times."""
MAX_HASHED_BYTES = 256_000
MAX_SHOWN = 10
NOISE_FOLDERS = {
    ".git", ".venv", "venv", "node_modules", "__pycache__", ".cache", ".pytest_cache",
    ".mypy_cache", ".ruff_cache", ".idea", "logs",
}  # fmt: skip
NOISE_ENDINGS = (".log", ".tmp", ".swp", ".pid", ".pyc", "~", ".DS_Store")


@dataclass(frozen=True)
class DependencyChanges:
    """How the state differs from the one that an approved card was raised in."""

    before: DependencyState
    after: DependencyState
    scripts: list[str]
    files: list[str]
    revisions: list[str]

    def __bool__(self) -> bool:
        return bool(self.scripts or self.files or self.revisions)

    def carried_into(self, state: DependencyState) -> DependencyState:
        """Return the state of the card that asks again, with a record of what has been shown."""
        return replace(
            state,
            excused=[*self.before.excused, *self.files],
            asked_again=self.before.asked_again + 1,
        )

    def spans(self, home: Home) -> list[Span]:
        """Show the changes, for the card that asks again."""
        old, new = self.before.scripts | self.before.files, self.after.scripts | self.after.files
        lines = [
            home.say("card.now_at", name=name, commit=self.after.revisions.get(name) or "–")
            for name in self.revisions
        ]
        for name in [*self.scripts, *self.files]:
            how = "added" if name not in old else "removed" if name not in new else "changed"
            lines.append(home.say(f"card.file_{how}", path=name))
        if len(lines) > MAX_SHOWN:
            lines[MAX_SHOWN:] = [home.say("card.more_changes", count=len(lines) - MAX_SHOWN)]
        if self.before.asked_again + 1 >= MAX_ASKED_AGAIN:
            lines.append(home.say("card.only_scripts_count"))
        elif self.files:
            lines.append(home.say("card.files_excused"))
        spans = [
            Span("plain", "\n\n"),
            Span("bold", home.say("card.changed")),
            Span("plain", "\n" + visible("\n".join(map(one_line, lines)))),
        ]
        if diff := "".join(map(self._diff, self.scripts)).rstrip("\n"):
            spans += [Span("plain", "\n"), Span("diff", visible(diff))]
        return spans

    def _diff(self, name: str) -> str:
        was_unreadable = name in self.before.scripts and name not in self.before.texts
        if name not in self.after.texts or was_unreadable:
            return ""
        old, new = (
            [f"{line}\n" for line in side.texts.get(name, "").splitlines()]
            for side in (self.before, self.after)
        )
        return "".join(diffs.unified(old, new, one_line(name), one_line(name)))


def compare(before: DependencyState, after: DependencyState) -> DependencyChanges:
    """Return the changes that the owner must see before an approval holds."""
    scripts = _differing(before.scripts, after.scripts)
    if before.asked_again >= MAX_ASKED_AGAIN:
        return DependencyChanges(before, after, scripts, [], [])
    passed_over = {*before.excused, *scripts}
    files = [name for name in _differing(before.files, after.files) if name not in passed_over]
    return DependencyChanges(
        before, after, scripts, files, _differing(before.revisions, after.revisions)
    )


def _differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before.keys() | after if before.get(name) != after.get(name))


def take(lines: list[str], bounds: Bounds, redact: Callable[[str], str]) -> DependencyState:
    """Record what some shell lines depend on. It blocks, since it reads files and runs git."""
    lines = [redact(line) for line in lines]
    found = Dependencies(bounds.root)
    for line in lines:
        found.add_line(line, bounds.root)
    scripts = {path: _digest(path, bounds) for path in sorted(found.scripts)[:MAX_LISTED]}
    named = sorted(path for path in found.files if not path.name.endswith(NOISE_ENDINGS))
    files = {path: _digest(path, bounds) for path in named[:MAX_LISTED]}
    for folder in sorted(found.folders):
        files |= _folder_digests(folder, bounds)

    def by_name(values: dict[Path, str | None]) -> dict[str, str]:
        return {_name(path, bounds): value for path, value in values.items() if value is not None}

    texts = by_name({path: _text(path, bounds) for path in islice(scripts, MAX_SHOWN)})
    return DependencyState(
        lines=lines,
        scripts=by_name(scripts),
        texts={name: redact(text) for name, text in texts.items()},
        files=by_name(files),
        revisions={name: redact(commit) for name, commit in _revisions(found, bounds)},
    )


def _name(path: Path, bounds: Bounds) -> str:
    return clean(str(path.relative_to(bounds.root) if within(path, bounds.root) else path))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def _digest(path: Path, bounds: Bounds) -> str | None:
    """Return a value that changes with a file, or None if it is missing or the service's own."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or bounds.read(path).decision is Decision.DENY:
            return None
        # A short secret could be guessed from its hash.
        if status.st_size > MAX_HASHED_BYTES or bounds.is_secret(path):
            return _stamp(path)
        return _hash(path.read_bytes())
    except (OSError, ValueError):
        return None


def _text(script: Path, bounds: Bounds) -> str | None:
    """Return a script's text, if it is short and the persona could read it without a card."""
    try:
        is_short = script.is_file() and script.stat().st_size <= MAX_SCRIPT_BYTES
        if is_short and bounds.read(script).decision is Decision.ALLOW:
            return script.read_text("utf-8")
    except (OSError, ValueError):
        pass
    return None


def _folder_digests(folder: Path, bounds: Bounds) -> dict[Path, str | None]:
    listed = _tracked(folder) if os.path.lexists(folder / ".git") else None
    paths = islice(_walk(folder, bounds) if listed is None else listed, MAX_FILES)
    kept = [path for path in paths if not path.name.endswith(NOISE_ENDINGS)]
    if len(kept) <= MAX_LISTED:
        return {path: _digest(path, bounds) for path in kept}
    groups: dict[Path, list[str]] = defaultdict(list)
    for path in kept:
        subfolder = folder.joinpath(*path.relative_to(folder).parts[:-1][:2])
        groups[subfolder / "…"].append(f"{path} {_stamp(path)}")
    return {group: _hash(os.fsencode("\n".join(lines))) for group, lines in groups.items()}


def _tracked(repository: Path) -> list[Path] | None:
    """List the files that git does not ignore, or return None if it cannot say."""
    listing = _git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing is None:
        return None
    names = sorted({name for name in listing.split("\0") if name})
    return [repository / name for name in names if "__pycache__/" not in name]


def _walk(folder: Path, bounds: Bounds) -> Iterator[Path]:
    """Yield a folder's files in a fixed order, without caches or the service's own home."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name not in NOISE_FOLDERS and Path(parent, name) != bounds.real_home
        )
        yield from (Path(parent, name) for name in sorted(names))


def _revisions(found: Dependencies, bounds: Bounds) -> Iterator[tuple[str, str]]:
    """Yield a name and a description for each commit or index that the lines depend on."""
    for repository, words in found.refs.items():
        where = "" if repository == bounds.root else f" ({_name(repository, bounds)})"
        takes_all = bool(words & {"--all", "--tags", "--mirror"})
        shape = "--format=%(HEAD)%00%(refname:short)%00%(objectname:short=12) %(subject)"
        listing = _git(repository, "for-each-ref", shape, "refs/heads", "refs/tags") or ""
        head = _git(repository, "rev-parse", "--verify", "-q", "HEAD") or ""
        for line in listing.split("\n")[:-1]:
            mark, name, commit = clean(line).split("\0", 2)
            if mark == "*":
                head = f"{name} {commit}"
            elif takes_all or name in words:
                yield f"{name}{where}", clip(commit, 100)
        yield f"HEAD{where}", clip(head, 140)
        if repository in found.indexes:
            staged = _git(repository, "ls-files", "-z", "--stage") or ""
            yield f"git index{where}", _hash(os.fsencode(staged))[:12]


def _git(folder: Path, *arguments: str) -> str | None:
    """Run a git command that only lists, and so starts none of the repository's own programs."""
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    try:
        done = subprocess.run(
            [*GIT, *arguments],
            cwd=folder,
            env=env | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
            check=True,
        )
    except (subprocess.SubprocessError, OSError, ValueError):
        return None
    return os.fsdecode(done.stdout)
