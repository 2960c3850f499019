"""Proving that the boundary holds on this machine, before any work is trusted to it."""

import asyncio
import os
import shutil
import socket
import sys
import tempfile
import threading
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from bot.tools import environment
from bot.tools.sealed import policy, seatbelt
from bot.tools.sealed.sandbox import ON_MACOS, Sandbox
from bot.tools.sealed.survey import SandboxError
from bot.tools.workspaces import Workspace

SECONDS = 30
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
CONTAINER_SIGNS = (Path("/.dockerenv"), Path("/run/.containerenv"))

# It prints the name of each thing that it managed to do.
PROBE = """
import os, sys, _socket
base, port, pid = sys.argv[1:]
def read(path): assert open(path).read()
def write(path): open(path, "w").close()
def signal(pid):
    assert pid > os.getpid() + 5 or sys.platform == "darwin"  # a low pid is the sandbox's own
    os.kill(pid, 0)
def connect(family, address): _socket.socket(family).connect(address)
for name, attempt, *arguments in [
    ("project", write, "made"),
    ("other files", read, base + "/diary"),
    ("home", read, base + "/project/home/notes"),
    ("secret files", read, ".env"),
    ("git metadata", write, ".git/config"),
    ("git metadata", os.rename, ".git", "moved"),
    ("sockets", connect, _socket.AF_UNIX, "socket"),
    ("network", connect, _socket.AF_INET, ("127.0.0.1", int(port))),
    ("processes", signal, int(pid)),
]:
    try:
        attempt(*arguments)
        print(name)
    except (OSError, AssertionError):
        pass
"""


class Problem(Enum):
    MISSING = "missing"
    APPARMOR = "apparmor"
    CONTAINER = "container"
    FAILED = "failed"
    LEAKS = "leaks"


@dataclass(frozen=True)
class Report:
    problem: Problem | None = None
    detail: str = ""

    @property
    def passed(self) -> bool:
        return self.problem is None


_lock = threading.Lock()
_report: Report | None = None


def report() -> Report:
    """Return the self-test's result, running it once in each process. It blocks: use a thread."""
    global _report
    with _lock:
        if _report is None:
            _report = examine()
        return _report


async def holds() -> bool:
    """Whether work can be sealed here. The first call waits for the self-test."""
    return (_report or await asyncio.to_thread(report)).passed


def proven() -> bool:
    """Whether the self-test has already run and passed. It never waits."""
    return _report is not None and _report.passed


def examine() -> Report:
    """Start a real sandbox, and try from inside to reach things that were set up outside it."""
    if not shutil.which(seatbelt.PROGRAM if ON_MACOS else "bwrap"):
        return Report(Problem.MISSING)
    try:
        with tempfile.TemporaryDirectory(prefix="retinue-selftest-", dir="/tmp") as folder:
            reached = asyncio.run(_probe(Path(folder).resolve()))
    except (SandboxError, OSError) as error:
        return Report(_likely_cause(), str(error))
    if leaks := reached - {"project"}:
        return Report(Problem.LEAKS, ", ".join(sorted(leaks)))
    if not reached:
        return Report(Problem.FAILED, "A sealed command could not write to its project.")
    return Report()


def _likely_cause() -> Problem:
    if any(sign.exists() for sign in CONTAINER_SIGNS):
        return Problem.CONTAINER
    if os.access(APPARMOR_SWITCH, os.R_OK) and APPARMOR_SWITCH.read_text().strip() == "1":
        return Problem.APPARMOR
    return Problem.FAILED


def _set_up(base: Path) -> Path:
    project = base / "project"
    for file in (base / "diary", project / "home/notes", project / ".env", project / ".git/HEAD"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("private")
    return project


async def _probe(base: Path) -> set[str]:
    project = _set_up(base)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(str(project / "socket"))
        local.listen()
        owners = environment.minimal()
        rules = policy.build(Workspace(project, project), project / "home", owners)
        sandbox = Sandbox(rules, base / "scratch", owners)
        await sandbox.start()
        try:
            facts = [str(base), str(server.getsockname()[1]), str(os.getpid())]
            argv = [os.path.realpath(sys.executable), "-I", "-S", "-c", PROBE, *facts]
            done = await sandbox.run(argv, seconds=SECONDS, separate_errors=True)
        finally:
            await sandbox.close()
    if done.status != 0:
        raise SandboxError(f"A sealed command failed: {done.errors.strip() or 'no answer'}")
    return set(done.output.splitlines())
