"""Confining a command with bubblewrap, where the machine has it, as a defence behind the gate."""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from bot.home.files import linked
from bot.tools.sealed import git

PROBE_SECONDS = 5


@cache
def available() -> bool:
    """Whether bubblewrap works on this machine.

    Installed is not enough: containers and AppArmor often forbid the namespaces.
    """
    probe = [*_base(writable=True, network=False), "--", "true"]
    try:
        done = subprocess.run(
            probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def wrap(
    argv: Sequence[str],
    *,
    workspace: Path,
    writable: bool,
    network: bool,
    hidden: Iterable[Path],
    home: Path,
    sockets: Iterable[Path] = (),
) -> list[str]:
    """`argv` on a read-only view of the machine with a private /tmp, started in the workspace.

    It stays in the caller's process group and keeps the caller's environment.
    """
    workspace, home = workspace.resolve(), home.resolve()
    command = _base(writable, network)
    if not writable and (repository := git.outer_repository(workspace, home)):
        # The workspace is a mount of its own, where git's search for its repository would stop.
        command += _bind(repository, writable=False)
        command += ["--setenv", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"]
    command += _mounts(workspace, home, writable)
    for path in sockets:
        if path.is_relative_to("/tmp") or path.is_relative_to("/run"):
            command += _bind(path, writable=False)
    for path in hidden:
        if path.is_dir():
            command += ["--tmpfs", str(path), "--remount-ro", str(path)]
        elif path.exists():
            command += ["--ro-bind", "/dev/null", str(path)]
    return [*command, "--chdir", str(workspace), "--", *argv]


def _base(writable: bool, network: bool) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/tmp", "--unshare-ipc"]
    if not network:
        command.append("--unshare-net")
    if writable:
        # Arbitrary code could leave through another process, or through a socket in /run such as
        # Docker's. Read-only commands keep both in view, or `ps` and `systemctl` would see nothing.
        command += ["--unshare-pid", "--proc", "/proc", "--tmpfs", "/run"]
        for needed in (Path("/etc/resolv.conf").resolve(), Path("/run/current-system")):
            if needed.is_relative_to("/run"):
                command += _bind(needed, writable=False)
    return command


def _mounts(workspace: Path, home: Path, writable: bool) -> list[str]:
    """Return the arguments that mount the home and the workspace.

    Later mounts cover earlier ones, so a home inside the workspace stays read-only.
    """
    mounts = [*_bind(home, writable=False), *_bind(workspace, writable)]
    if writable and home.is_relative_to(workspace):
        mounts += [*_bind(home, writable=False), *_bind(home / "workspaces", writable=True)]
    if writable:
        # What is planted in these would run or count later, outside the sandbox.
        hooks = workspace / ".git" / "hooks"
        if hooks.is_dir():
            mounts += _bind(hooks.resolve(), writable=False)
        for path in linked(home):
            if workspace in path.parents:
                mounts += _bind(path, writable=False)
    return mounts


def _bind(path: Path, writable: bool) -> list[str]:
    return ["--bind-try" if writable else "--ro-bind-try", str(path), str(path)]
