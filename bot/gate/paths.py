"""Which files a persona may read and write. Links are followed before anything is judged."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.gate import secret_links
from bot.gate.verdict import Decision, Ruling
from bot.home.files import linked
from bot.home.home import STATE
from bot.home.i18n import Phrase
from bot.home.secret_files import holds_git_credential, looks_secret
from bot.tools.sealed.git import metadata_of

PRIVATE = (".env", "state.db", "state.db-wal", "state.db-shm", STATE, "backups")
# What these name depends on the process that opens them, so a check here proves nothing.
PER_PROCESS = ("/proc/", "/dev/fd/")


def resolve(path: Path) -> Path:
    """Return a path with every link followed.

    It resolves twice, because `realpath` gives up at a loop and leaves later links unfollowed.
    """
    try:
        once = os.path.realpath(path)
        return path if once == str(path) else Path(os.path.realpath(once))
    except (ValueError, RecursionError):
        return Path("/proc/unresolvable")


def _resolve_entry(path: Path) -> Path:
    """Resolve a path whose folder is already resolved, which takes one look at the disk."""
    return resolve(path) if os.path.islink(path) else path  # noqa: PTH114 - this never raises


def within(path: Path, folder: Path) -> bool:
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")


def _folded(path: Path) -> str:
    """Return a path as a case-folded prefix. Protection ignores case, as some file systems do."""
    return f"{path}/".casefold()


@dataclass(frozen=True)
class Bounds:
    """Judges a persona's reads and writes. A relative path is taken from the workspace."""

    workspace: Path
    home: Path
    persona: str

    @cached_property
    def root(self) -> Path:
        return resolve(self.workspace)

    @cached_property
    def real_home(self) -> Path:
        return resolve(self.home)

    def read(self, path: Path) -> Ruling:
        given = self.root / path
        real = resolve(given)
        if self._private(real):
            return _ruling(Decision.DENY, "private", real)
        if self._looks_secret(given) or self._looks_secret(real):
            return _ruling(Decision.ASK, "secret", given)
        if self._inside(given, real) or real in self._memories or self._in_skill(real):
            return _ruling(Decision.ALLOW, "readable", real)
        return _ruling(Decision.ASK, "outside", real)

    def write(self, path: Path) -> Ruling:
        given = self.root / path
        real = resolve(given)
        if not self._private(real) and _folded(real) in map(_folded, self._memories):
            return _ruling(Decision.DENY, "memory", real)
        if ruling := self.protected(given):
            return ruling
        if self._looks_secret(given) or self._looks_secret(real):
            return _ruling(Decision.ASK, "secret", given)
        if not self._inside(given, real):
            return _ruling(Decision.ASK, "outside", real)
        reason = Phrase("whitelist.write", path=real.relative_to(self.root))
        return Ruling(Decision.ASK, reason, grantable=True)

    def protected(self, path: Path) -> Ruling | None:
        """Return the objection to changing a path in the home or in `.git/`. No rule lifts it."""
        given = self.root / path
        real = resolve(given)
        if self._private(real):
            return _ruling(Decision.DENY, "private", real)
        if any(self.in_home(one) for one in (real, resolve(given.parent) / given.name)):
            return _ruling(Decision.ASK, "home", real)
        if "/.git/" in _folded(real) or "/.git/" in _folded(given):
            return _ruling(Decision.ASK, "git", real)
        if _folded(real).startswith(self._git_prefixes):
            return _ruling(Decision.ASK, "git", real)
        return None

    def hidden(self) -> tuple[Path, ...]:
        """Return the existing paths that a sandbox must hide."""
        named = [self.real_home / name for name in PRIVATE]
        found = [*named, *self.real_home.glob("state.db*"), *self.real_home.glob("memory/*")]
        real = dict.fromkeys(map(resolve, found))
        return tuple(path for path in real if path.exists() and self._private(path))

    def _private(self, real: Path) -> bool:
        if real in self._memories or real == self._memory_folder:
            return False
        return _folded(real).startswith(self._private_prefixes)

    def in_home(self, path: Path) -> bool:
        """Return whether a path is one of the home's own files, and not in a workspace."""
        if within(path.parent, self.real_home / "workspaces"):
            return False
        return _folded(path).startswith(self._home_prefixes)

    def _inside(self, given: Path, real: Path) -> bool:
        typed = "/" + os.path.normpath(given).lstrip("/")
        return within(real, self.root) and not typed.startswith(PER_PROCESS)

    def _in_skill(self, real: Path) -> bool:
        return within(real, self._skills) or any(within(real, s) for s in self._linked_skills)

    def is_secret(self, path: Path) -> bool:
        given = self.root / path
        return self._looks_secret(given) or self._looks_secret(resolve(given))

    def _looks_secret(self, path: Path) -> bool:
        """Return whether a path looks secret, ignoring the folders above the workspace."""
        parts = path.parts[len(self.root.parts) if within(path, self.root) else 0 :]
        if looks_secret(Path(*parts)) or holds_git_credential(path):
            return True
        return any(within(path, target) for target in self._secret_targets)

    @cached_property
    def _git_prefixes(self) -> tuple[str, ...]:
        """Where the workspace's git metadata is, since `.git` may point to a folder of any name."""
        return tuple(_folded(resolve(folder)) for folder in metadata_of(self.root / ".git"))

    @cached_property
    def _secret_targets(self) -> list[Path]:
        return secret_links.targets(self.root)

    @cached_property
    def _memory_folder(self) -> Path:
        return _resolve_entry(self.real_home / "memory")

    @cached_property
    def _memories(self) -> tuple[Path, ...]:
        return tuple(
            _resolve_entry(self._memory_folder / f"{n}.md") for n in (self.persona, "team")
        )

    @cached_property
    def _skills(self) -> Path:
        return resolve(self.real_home / "skills")

    @cached_property
    def _linked_skills(self) -> tuple[Path, ...]:
        """Where the skills are that the owner installed as links, such as into a clone."""
        folders = (file.parent for file in self._skills.glob("[!.]*/SKILL.md"))
        return tuple(resolve(folder) for folder in folders if folder.is_symlink())

    @cached_property
    def _private_prefixes(self) -> tuple[str, ...]:
        named = [self.real_home / name for name in (*PRIVATE, "memory")]
        real = map(_resolve_entry, [*named, *self._memory_folder.glob("*.md")])
        return (*map(_folded, real), _folded(self.real_home / "state.db").rstrip("/"))

    @cached_property
    def _home_prefixes(self) -> tuple[str, ...]:
        return tuple(map(_folded, (self.real_home, *linked(self.real_home))))


def _ruling(decision: Decision, name: str, path: Path) -> Ruling:
    return Ruling(decision, Phrase(f"whitelist.{name}", path=path))
