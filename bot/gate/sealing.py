"""What the gate must know about the sandbox: where it works, and what cannot run in it."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bot.gate.whitelist.screen import program_of
from bot.gate.whitelist.syntax import Miss, parse
from bot.tools.sealed import git, policy, selftest
from bot.tools.workspaces import Workspace

# These only keep a command out of the sandbox, where it would fail. They allow nothing.
OUTSIDE_PROGRAMS = re.compile(
    r"ssh|scp|sftp|sudo|doas|docker|docker-compose|podman|kubectl|gh|glab|systemctl|journalctl"
    r"|launchctl|crontab"
)
OUTSIDE_GIT = ("commit", "push", "pull", "fetch", "switch", "merge", "cherry-pick", "revert")
GIT_FLAGS_WITH_VALUE = ("-C", "-c")


def works() -> bool:
    """Whether this machine's sandbox passes its self-test. The first call blocks for it."""
    if selftest.proven():
        return True
    with ThreadPoolExecutor(1) as pool:  # the self-test runs an event loop of its own
        return pool.submit(selftest.report).result().passed


def possible(workspace: Workspace, home: Path) -> bool:
    """Whether work in a workspace can be sealed."""
    if workspace.confinement == "read-only" or policy.obstacle(workspace, home):
        return False
    return works()


def needs_outside(line: str) -> bool:
    """Whether a line plainly runs something that the sandbox has no access for, such as ssh."""
    try:
        commands = parse(line)
    except Miss:
        return False
    return any(_is_outside(command.words) for command in commands)


def reads_outer_repository(line: str, workspace: Workspace, home: Path) -> bool:
    """Whether a line runs git in a subfolder of a repository, whose metadata is not inside."""
    try:
        if not any(program_of(command.words) == "git" for command in parse(line)):
            return False
    except Miss:
        return False
    return git.outer_repository(workspace.directory.resolve(), home.resolve()) is not None


def _is_outside(words: list[str]) -> bool:
    if program_of(words) != "git":
        return bool(OUTSIDE_PROGRAMS.fullmatch(program_of(words)))
    rest = words[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2:] if rest[0] in GIT_FLAGS_WITH_VALUE else rest[1:]
    return bool(rest) and rest[0] in OUTSIDE_GIT
