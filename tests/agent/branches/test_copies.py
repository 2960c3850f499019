"""A copy is the work's own, and nothing in it runs outside the sandbox."""

import asyncio
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from bot.agent.branches import copies
from bot.tools.base import Context
from bot.tools.copies.git import CopyError
from bot.tools.sealed import selftest
from bot.tools.sealed.sandboxes import Sandboxes
from tests.agent.branches.project import commit, git, new_repository, put


@pytest.mark.slow
def test_a_commit_holds_the_work_and_nothing_else(project, tmp_path):
    library = new_repository(tmp_path / "library", {"lib": "1\n"})
    git(project.path, "submodule", "add", "-q", str(library), "vendor")
    commit(project.path, {"folder/old": "old\n"})
    put(project.path, {"a": "uncommitted\n", "_version.py": "v = 1\n", "mine.db": "data"})
    before = git(project.path, "status", "--porcelain"), git(project.path, "for-each-ref")
    branch = project.begin("Fix: the “parser”!")
    copy = project.copy(branch)
    assert git(copy, "branch", "--show-current") == "retinue/1-fix-the-parser"
    assert git(copy, "status", "--porcelain") == ""
    assert (copy / "a").read_text() == "a\n"
    assert (copy / "vendor/lib").read_text() == "1\n"
    assert (copy / "_version.py").exists()
    assert not (copy / "mine.db").exists()
    assert all(file.stat().st_nlink == 1 for file in copy.rglob("*") if file.is_file())

    nested = new_repository(copy / "nested", {"file": "1\n"})
    for repository in (copy, nested, copy / "vendor"):
        git(repository, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
        git(repository, "config", "filter.own.clean", f"touch {tmp_path}/ran")
    put(copy, {".gitattributes": "* filter=own\n", "新 :file*": "x\n", "vendor/lib": "2\n"})
    put(copy, {"__pycache__/a.pyc": "", "env/pyvenv.cfg": "", "test.db": ""})
    put(copy, {".b90b9ab082d2.tmp": "The draft of a write that was killed."})
    shutil.rmtree(copy / "folder")
    (copy / "folder").symlink_to(library)
    changes = project.call(copies.commit, branch)
    assert [file.path for file in changes.files] == [
        ".gitattributes",
        "folder",
        "folder/old",
        "新 :file*",
    ]
    assert changes.left_out == ["nested", "vendor"]
    assert not (tmp_path / "ran").exists()
    shutil.rmtree(copy)
    assert project.call(copies.commit, branch).diff == changes.diff
    assert before == (git(project.path, "status", "--porcelain"), git(project.path, "for-each-ref"))


def test_a_copy_is_seen_at_the_projects_path_with_dependencies_of_its_own(project):
    if not selftest.report().passed:
        pytest.skip("no sandbox here")
    commit(project.path, {"src/app.py": "WHO = 'owner'\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.path / ".venv"])
    [packages] = project.path.glob(".venv/lib/*/site-packages")
    put(packages, {"app.pth": str(project.path / "src")})
    branch = project.begin()
    copy, rt = project.copy(branch), project.rt
    workspace = copies.workspace_of(rt.home, branch)
    put(copy, {"src/app.py": "WHO = 'copy'\n"})
    script = f"touch {packages}/added.py && .venv/bin/python -c 'import app, added; print(app.WHO)'"

    async def run():
        sandboxes = Sandboxes(rt.home.root)
        try:
            return await sandboxes.run(rt.home, 1, workspace, ["sh", "-c", script], seconds=60)
        finally:
            await sandboxes.end(1)

    project.team.stop()  # it would end a sandbox that belongs to no task
    assert asyncio.run(run()).finished.output == "copy\n"
    assert not (packages / "added.py").exists()

    context = Context(rt.home, rt.journal, None, None, None, workspace)
    (copy / "link").symlink_to(project.path / "a")
    for typed in ("a", str(project.path / "a"), "../project/a", "link", str(copy / "a")):
        assert context.path(typed) == copy / "a"
    own = replace(context, workspace=replace(workspace, directory=project.path))
    assert own.path("a") == project.path / "a"


@pytest.mark.slow
def test_copies_stay_within_their_limit_and_backups_hold_their_commits(team, project, tmp_path):
    offered = project.result("First", {"new": "1\n"})
    team.configure(isolation={"max_gigabytes": 0.00001})
    team.wait(lambda: project.rt.home.settings.isolation.max_gigabytes < 1)
    project.begin("Second")
    assert not project.copy(offered).exists()
    with pytest.raises(CopyError, match="which is the limit"):
        project.begin("Third")

    team.cli("backup", str(tmp_path / "backup.zip"))
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        archive.extractall(tmp_path / "restored")
    [repository] = (tmp_path / "restored").glob("*/branches/*.git")
    assert git(repository, "show", f"{offered.head}:new") == "1"
    assert "workspaces/.copies/2, a task's copy" in (tmp_path / "restored/LEFT-OUT.txt").read_text()
    project.press("merge", offered)
    project.chat.expect("Merged into main")
