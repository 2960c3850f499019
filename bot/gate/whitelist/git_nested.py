"""Asking before git enters a nested repository that could make it do more than read.

Sealed work cannot change the workspace's own git metadata, but it can make a new repository in a
subfolder. Even `git status` would run that repository's filters, outside the sandbox.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from bot.gate.paths import resolve, within
from bot.gate.verdict import Decision, Ruling
from bot.gate.whitelist.arguments import Arguments
from bot.gate.whitelist.git_secrets import output_of
from bot.gate.whitelist.operands import OperandChecker
from bot.gate.whitelist.syntax import Miss
from bot.home.i18n import Phrase
from bot.tools.sealed.git import metadata_of

HARMLESS = re.compile(
    r"""core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks
        |precomposeunicode|autocrlf|eol|hookspath|sparsecheckout|sparsecheckoutcone)
    | (user|branch|pull|push|lfs|gc|color|init)\..+ | commit\.gpgsign | extensions\.objectformat
    | remote\..+\.(url|pushurl|fetch|tagopt|gh-resolved) | submodule\.(.+\.)?(url|active)""",
    re.VERBOSE,
)
"""Settings that make a reading command start no program and open no other file."""

ENTERS_SUBMODULES = ("status", "diff", "describe")
SUBMODULE_MODE = "160000 "
MAX_REPOSITORIES = 200


def check(given: Arguments, checker: OperandChecker) -> None:
    """Raise Miss if the command would obey a nested repository that is not a plain one."""
    root, folder = checker.bounds.root, resolve(checker.folder)
    pending = [one for one in (folder, *folder.parents) if root in one.parents]
    enters_submodules = any(word in ENTERS_SUBMODULES for word in given.label.split()[1:2])
    if enters_submodules:
        pending += _submodules(checker)
    seen: set[Path] = set()
    while pending:
        top = pending.pop()
        if top in seen or not os.path.lexists(top / ".git"):
            continue
        seen.add(top)
        if len(seen) > MAX_REPOSITORIES or not _is_plain(top, checker):
            raise Miss(Ruling(Decision.ASK, Phrase("whitelist.git_nested", path=top)))
        if enters_submodules:
            pending += _submodules(replace(checker, folder=top))


def _submodules(checker: OperandChecker) -> list[Path]:
    entries = output_of(checker, "ls-files", "--stage", "-z", ":/").split("\0")
    names = [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE_MODE)]
    return [resolve(checker.folder / name) for name in names]


def _is_plain(top: Path, checker: OperandChecker) -> bool:
    root = checker.bounds.root
    if not within(top, root):
        return True  # sealed work cannot have written it
    folders = [resolve(folder) for folder in metadata_of(top / ".git")]
    if not folders:
        return False
    protected = [
        resolve(own) for above in (root, *root.parents) for own in metadata_of(above / ".git")
    ]
    if any(within(folders[-1], own) for own in protected):
        return True  # a submodule or worktree that the owner made
    common = folders[0]
    if not all(within(resolve(path), root) for path in (*folders, common / "objects")):
        return False
    if any(os.path.lexists(common / name) for name in ("commondir", "objects/info/alternates")):
        return False
    if not (common / "config").is_file():
        return False
    words = "config", "--file", str(common / "config"), "--list", "--name-only", "-z"
    keys = output_of(replace(checker, folder=root), *words).split("\0")[:-1]
    return bool(keys) and all(map(HARMLESS.fullmatch, keys))
