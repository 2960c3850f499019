"""Allowed commands, really run in a scratch project with no sandbox."""

import shutil
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from benchmarks.fuzz_shell import CANARY, Scratch, fuzz, shipped
from bot.gate.whitelist import judge

pytestmark = pytest.mark.slow

rules = cache(shipped)


def output(scratch: Scratch, line: str) -> str:
    script = judge(line, rules(), scratch.bounds).script
    assert script, line
    return scratch.run(script)


@pytest.mark.parametrize("holds_home", [False, True])
def test_no_allowed_command_changes_a_file_or_prints_a_secret(
    tmp_path: Path, holds_home: bool
) -> None:
    tally: Counter[str] = Counter()
    assert fuzz(Scratch(tmp_path, holds_home=holds_home), holds_home, 1200, tally) == []
    assert tally["allowed and run"] > 200


@pytest.mark.parametrize("line", ["git status", "git diff", "grep -r A .", "sort -o x old.txt"])
def test_the_scratch_project_catches_a_line_run_as_typed(tmp_path: Path, line: str) -> None:
    assert Scratch(tmp_path).harm(line)


@pytest.mark.parametrize(
    "line",
    [
        "grep -r . --include='*' --exclude-dir=.git .",
        "grep -r --include=.env --include='*.txt' .",
        "rg -uu -g '*' -g '!.git' . .",
    ],
)
def test_a_search_skips_secrets_and_a_home_inside_the_workspace(tmp_path: Path, line: str) -> None:
    if not shutil.which(line.split()[0]):
        pytest.skip("not installed")
    found = output(Scratch(tmp_path, holds_home=True), line)
    assert "notes.txt:x" in found and CANARY not in found


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git diff", "+++ b/notes.txt"),
        ("git diff notes.txt", "+++ b/notes.txt"),
        ("git diff --name-only", ".env"),
        ("cd src && git diff", "+++ b/notes.txt"),
        ("git diff HEAD~1:notes.txt HEAD:notes.txt", "+x"),
        ("git show", "+++ b/notes.txt"),
        ("git show HEAD:data.json", '"name"'),
        ("git log -p", "+++ b/src/app.py"),
        ("git log -p --follow notes.txt", "+++ b/notes.txt"),
        ("git grep . HEAD", "notes.txt:x"),
        ("git config core.pager --get", "/tool"),
        ("git branch --merged", "main"),
        ("git blame notes.txt", "1) x"),
        ("git status -s", " M notes.txt"),
        (r"""echo ~'/'x ''~ ~"" ~\/y""", "~/x ~ ~ ~/y"),
        ("cd missing; ls", "No such file"),
        ("head -qn1 {old,notes}.t?t", "x\nx\n"),
    ],
)
def test_a_rebuilt_command_still_answers(tmp_path: Path, line: str, expected: str) -> None:
    found = output(Scratch(tmp_path), line)
    assert expected in found and CANARY not in found


def test_a_commit_that_touches_only_secrets_is_still_listed(tmp_path: Path) -> None:
    scratch = Scratch(tmp_path)
    scratch.run("git -c user.name=a -c user.email=a@example.com commit -qm rotate .env")
    assert "rotate" in output(scratch, "git show")
    assert "rotate" in output(scratch, "git log -p -1")


def test_git_shows_no_patch_from_above_the_workspace(tmp_path: Path) -> None:
    scratch = Scratch(tmp_path)
    scratch.project /= "src"
    scratch.bounds = type(scratch.bounds)(scratch.project, tmp_path / "home", "ops")
    found = output(scratch, "git log -p")
    assert "app.py" in found and "notes.txt" not in found
    assert judge("git show HEAD:notes.txt", rules(), scratch.bounds).script is None


def test_git_history_asks_when_the_repository_holds_the_home(tmp_path: Path) -> None:
    assert judge("git log -p", rules(), Scratch(tmp_path, holds_home=True).bounds).script is None
