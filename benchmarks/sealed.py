"""What the sandbox adds to a command, and to a task's first: python -m benchmarks.sealed"""

import asyncio
import os
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.rig import median_ms, ms, report
from bot.tools import process
from bot.tools.sealed import selftest
from bot.tools.sealed.sandboxes import Sandboxes
from bot.tools.shell import BASH
from bot.tools.workspaces import Workspace

FILES = 5000
REPEATS = 50
STARTS = 5
COMMANDS = {"true": "true", "git_status": "git status --short"}


def make_project(project):
    for number in range(FILES):
        file = project / f"package{number // 50}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"NUMBER = {number}\n")
    commit = "git -c user.name=Ann -c user.email=ann@example.org commit -qm first"
    subprocess.run(f"git init -q && git add -A && {commit}", shell=True, cwd=project, check=True)
    (project / ".env").write_text("KEY=value\n")


async def timed(running):
    began = time.perf_counter()
    finished = await running
    assert finished.status == 0, finished
    return time.perf_counter() - began


async def compare(root, project):
    home = SimpleNamespace(root=root, secrets={})
    sandboxes = Sandboxes(root)
    workspace = Workspace(project, project)

    async def sealed(command, chain=0):
        ran = await sandboxes.run(home, chain, workspace, [*BASH, command], seconds=60)
        return ran.finished

    def unsealed(command):
        return process.run([*BASH, command], cwd=project, env=os.environ, seconds=60)

    starts = [await timed(sealed("true", chain)) for chain in range(STARTS)]
    figures = {"first_command_ms": median_ms(starts)}
    for label, command in COMMANDS.items():
        inside, outside = [], []
        for _ in range(REPEATS):
            inside.append(await timed(sealed(command)))
            outside.append(await timed(unsealed(command)))
        figures[f"{label}_sealed_ms"] = median_ms(inside)
        figures[f"{label}_unsealed_ms"] = median_ms(outside)
    await sandboxes.close()
    return figures


def measure():
    began = time.perf_counter()
    assert selftest.report().passed, selftest.report()
    figures = {"self_test_ms": ms(time.perf_counter() - began)}
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project")
        make_project(project)
        return figures | asyncio.run(compare(Path(folder, "home"), project))


if __name__ == "__main__":
    report(measure)
