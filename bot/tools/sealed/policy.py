"""What a sandbox holds, as one value that each platform renders in its own way."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from bot.home.files import linked
from bot.home.home import STATE
from bot.snapshots import coverage
from bot.snapshots.entries import Unheld
from bot.tools.sealed import git, toolchains
from bot.tools.sealed.survey import SandboxError, Survey, listing, stand_in, survey
from bot.tools.workspaces import Workspace

CACHES = (
    *(".cache", ".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2", ".gradle", ".nuget"),
)
"""Folders in the owner's home folder of which each project gets its own."""

HOME_SECRETS = (".env", "state.db*", STATE, "backups", "memory", "memory/*", "config.yaml")
MAX_GUARDED = 1000
"""Each is a mount, and bubblewrap takes 9,000 arguments at most."""


class Access(Enum):
    WRITE = "write"
    READ = "read"
    HIDDEN = "hidden"


@dataclass(frozen=True)
class PathRule:
    """What a sandbox may do at `path` and below, unless a later rule says otherwise."""

    access: Access
    path: Path  # as seen inside
    source: Path  # what it is on the machine
    stand_in: str = ""  # the text of a hidden file


@dataclass(frozen=True)
class Policy:
    """All that a sandbox can reach. A path under no rule does not exist there."""

    project: Path
    directory: Path
    user_home: Path
    caches: Path
    temporary: Path  # seen as /tmp, or named by TMPDIR where nothing can be mounted
    rules: tuple[PathRule, ...]  # a folder's comes before those for what it holds
    aliases: tuple[Path, ...] = ()  # links through which the owner names the project

    @property
    def in_project(self) -> list[PathRule]:
        """The rules that hide or protect a part of the project."""
        return [rule for rule in self.rules if self.project in rule.path.parents]

    @property
    def hidden(self) -> list[Path]:
        """The project's hidden files and folders, as seen inside."""
        return [rule.path for rule in self.in_project if rule.access is Access.HIDDEN]


def storage(root: Path) -> Path:
    """Return the folder in a home that holds the sandboxes' caches and records."""
    return root / STATE / "sealed"


def temporary(root: Path, chain: int, directory: Path) -> Path:
    """Return the folder that is a task's /tmp. It lasts until the task ends, across restarts."""
    return storage(root) / "tmp" / f"{chain}-{digest(directory)}"


def digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def obstacle(workspace: Workspace, root: Path) -> str | None:
    """Say why work in this workspace cannot be sealed, if it cannot."""
    directory, root = workspace.directory.resolve(), root.resolve()
    is_copy = workspace.directory != workspace.project
    is_for_work = is_copy or directory.is_relative_to((root / "workspaces").resolve())
    if not is_for_work and any(map(directory.is_relative_to, [root, *linked(root)])):
        return f"{directory} is part of Retinue's home, which sealed work may not change."
    if directory == Path(directory.anchor):
        return "The workspace is the whole machine."
    if (directory / ".git").is_symlink():
        return f"{directory}/.git is a link, which a sandbox cannot protect."
    return None


def build(
    workspace: Workspace,
    root: Path,
    variables: Mapping[str, str],
    chain: int = 0,
    protect_unheld: bool = False,
) -> Policy:
    """Survey a workspace and return its policy. `root` is the home, and `variables` the owner's.

    With `protect_unheld`, what is too large for Undo to restore is read-only.
    """
    if reason := obstacle(workspace, root):
        raise SandboxError(reason)
    root = root.resolve()
    project, directory = workspace.project.resolve(), workspace.directory.resolve()
    user_home = Path(variables.get("HOME") or Path.home())
    caches = storage(root).resolve() / "caches" / digest(project)
    tmp = temporary(root, chain, workspace.directory).resolve()
    found = survey(directory, skip=root)
    skills = _skills(root, directory)
    lent = _lent(project, directory, root)

    metadata = git.metadata_of(directory / ".git")
    needed = toolchains.behind([*found.dependencies, *(rule.source for rule in lent)])
    readable = [*toolchains.system(), *toolchains.owners(variables, user_home), *needed, *metadata]
    access = Access.READ if workspace.confinement == "read-only" else Access.WRITE
    shown = [
        *_read_only(readable, project, directory, root),
        *skills,
        PathRule(Access.WRITE, Path("/tmp"), tmp),
        *_caches(caches, user_home, project),
        PathRule(access, project, directory),
        *lent,
    ]

    protected = [directory / ".git", *found.repositories, *metadata, *linked(root)]
    if protect_unheld:
        protected += _unheld(directory, root, found.dependencies)
    kept = [path for path in protected if directory in path.parents and not path.is_symlink()]
    kept = [path for path in kept if path.exists() or path == directory / ".git"]
    hidden = _hidden(found, metadata, root, variables)
    for skill in skills:
        hidden |= survey(skill.source, skip=root).secrets
    covers = [rule for rule in _covers(shown, hidden) if rule.path != project]
    if len(covers) + len(kept) > MAX_GUARDED:
        raise SandboxError(f"{directory} has over {MAX_GUARDED:,} files to hide or protect.")

    def inside(access: Access, path: Path) -> PathRule:
        return PathRule(access, project / path.relative_to(directory), path)

    # A mount cannot be renamed. So nothing guarded can be moved aside and replaced, or moved to
    # where the next survey would not look.
    parents = {up for path in [*kept, *hidden] for up in _up_to(directory, path)}
    pins = [inside(access, up) for up in parents if not any(map(up.is_relative_to, kept))]
    guards = [*pins, *(inside(Access.READ, path) for path in kept)]
    # Inside a hidden folder, a guard would bring its path back into view.
    guards = [rule for rule in guards if hidden.keys().isdisjoint(_up_to(directory, rule.source))]
    rules = _ordered([*shown, *guards, *covers])
    named = Path(os.path.normpath(workspace.project))
    aliases = () if named == project else (named,)
    return Policy(project, directory, user_home, caches, tmp, rules, aliases)


def _unheld(directory: Path, root: Path, dependencies: list[Path]) -> list[Path]:
    gaps = coverage.gaps(directory, root)
    paths = [directory / gap.path for gap in gaps if gap.why in (Unheld.LARGE, Unheld.CROWDED)]
    return [path for path in paths if path not in dependencies]


def _up_to(directory: Path, path: Path) -> list[Path]:
    """Return the folders between a path and the directory that holds it."""
    return [parent for parent in path.parents if directory in parent.parents]


def _read_only(paths: Iterable[Path], project: Path, directory: Path, root: Path) -> list[PathRule]:
    """Show each path under its own name and its real one, unless another rule shows it."""
    names = {name: path.resolve() for path in paths for name in (path, path.resolve())}
    rules: dict[Path, PathRule] = {}
    for name, real in sorted(names.items()):
        if name.is_relative_to(project) or real.is_relative_to(directory):
            continue
        if real.is_relative_to(root) and not real.is_relative_to(root / "workspaces"):
            continue
        if not any(parent in rules for parent in name.parents):
            rules[name] = PathRule(Access.READ, name, real)
    return list(rules.values())


def _skills(root: Path, directory: Path) -> list[PathRule]:
    """Show the home's skills, and those installed as links, since their scripts run sealed too."""
    folder = root / "skills"
    if not folder.is_dir():
        return []
    links = [file.parent for file in folder.glob("[!.]*/SKILL.md") if file.parent.is_symlink()]
    targets = [path.resolve() for path in [folder, *links] if path.is_symlink()]
    outside = [path for path in targets if not path.is_relative_to(directory)]
    return [PathRule(Access.READ, path, path.resolve()) for path in [folder, *outside]]


def _caches(caches: Path, user_home: Path, project: Path) -> list[PathRule]:
    rules = [PathRule(Access.WRITE, user_home / name, caches / name) for name in CACHES]
    return [rule for rule in rules if not rule.path.is_relative_to(project)]


def _lent(project: Path, directory: Path, root: Path) -> list[PathRule]:
    """Lend a copy the project's installed dependencies, where it has none of its own."""
    if project == directory:
        return []
    rules = []
    for folder in survey(project, skip=root).dependencies:
        place = directory / folder.relative_to(project)
        if place.parent.is_dir() and place.resolve() == place and not listing(place):
            real = folder.resolve()
            if real.name == "node_modules" or (real / "pyvenv.cfg").is_file():
                rules.append(PathRule(Access.READ, folder, real))
    return rules


def _home_paths(root: Path) -> list[Path]:
    """Return the home, and wherever its private files are linked to."""
    real = [path.resolve() for pattern in HOME_SECRETS for path in root.glob(pattern)]
    return [root, *(path for path in real if not path.is_relative_to(root))]


def _hidden(
    found: Survey, metadata: list[Path], root: Path, variables: Mapping[str, str]
) -> dict[Path, str]:
    hidden = dict(found.secrets)
    for folder in {*metadata, *found.repositories}:
        if not folder.is_symlink():
            hidden |= git.private_files(folder)
    for folder in toolchains.program_folders(variables):
        if not folder.resolve().is_relative_to("/usr"):
            for entry in listing(folder.resolve()):
                is_program = entry.is_file() and os.access(entry.path, os.X_OK)
                if not is_program and not entry.is_symlink() and stand_in(entry) is not None:
                    hidden[Path(entry.path)] = ""
    data = [Path(name).resolve() for name in toolchains.SYSTEM_DATA]
    return hidden | {path: "" for path in [*data, *_home_paths(root)] if path.exists()}


def _covers(shown: list[PathRule], hidden: Mapping[Path, str]) -> list[PathRule]:
    """Hide each path wherever a rule would show it."""
    by_source: dict[Path, list[PathRule]] = {}
    for rule in shown:
        by_source.setdefault(rule.source, []).append(rule)
    return [
        PathRule(Access.HIDDEN, rule.path / path.relative_to(parent), path, text)
        for path, text in hidden.items()
        for parent in path.parents
        for rule in by_source.get(parent, ())
    ]


def _ordered(rules: list[PathRule]) -> tuple[PathRule, ...]:
    """Sort parents first. The last rule for a path wins, and a hidden folder needs none inside."""
    last = {rule.path: rule for rule in rules}
    kept: dict[Path, PathRule] = {}
    for path, rule in sorted(last.items()):
        above = next((kept[up] for up in path.parents if up in kept), None)
        if not (above and above.access is Access.HIDDEN and rule.access is Access.HIDDEN):
            kept[path] = rule
    return tuple(kept.values())
