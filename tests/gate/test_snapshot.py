"""Which changes under a waiting card make it ask again."""

import os
import subprocess

import pytest

from bot.gate import snapshot
from bot.gate.paths import Bounds
from tests.gate.steps import begin, cards, put, results, shell, write


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "site").mkdir(parents=True)
    files = {
        "deploy.sh": "python build.py\n",
        "plain.sh": "# marks it\ntouch done\n",
        "Makefile": "all:\n",
        "lib.py": "x = 1\n",
        "notes.txt": "old\n",
        "app.log": "",
        "site/index.html": "<p>",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def take(project, line):
    return snapshot.take([line], Bounds(project, project.parent / "home", "ops"), lambda text: text)


def append(path):
    with path.open("a") as file:
        file.write("echo more\n")


def git(project, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=project, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("line", "changed", "matters"),
    [
        ("sh deploy.sh", "deploy.sh", True),
        ("sh deploy.sh", "lib.py", True),
        ("sh deploy.sh", "app.log", False),
        ("sh plain.sh", "plain.sh", True),
        ("sh plain.sh", "notes.txt", False),
        ("sh missing.sh", "missing.sh", True),
        ("cd site && bash ../deploy.sh", "deploy.sh", True),
        ('bash -c "$(cat deploy.sh)"', "deploy.sh", True),
        ("ssh host sh < plain.sh", "plain.sh", True),
        ("make", "Makefile", True),
        ("pytest", "new.py", True),
        ("rsync -a site/ host:www", "site/index.html", True),
        ("rsync -a site/ host:www", "lib.py", False),
        ("cp notes.txt site", "site/index.html", False),
        ("echo x >> notes.txt", "notes.txt", False),
        ("echo x > notes.txt", "notes.txt", True),
        ("systemctl restart nginx", "lib.py", False),
    ],
)
def test_only_a_change_that_can_matter_counts(project, line, changed, matters):
    before = take(project, line)
    append(project / changed)
    assert bool(snapshot.compare(before, take(project, line))) is matters


def test_a_file_saved_again_unchanged_does_not_count(project):
    before = take(project, "pytest")
    os.utime(project / "lib.py", (1, 1))
    assert not snapshot.compare(before, take(project, "pytest"))


def test_a_push_is_bound_to_its_commits_and_a_build_to_files_that_git_does_not_ignore(project):
    (project / ".gitignore").write_text("notes.txt\n")
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "First")
    push, build = take(project, "git push"), take(project, "make")
    append(project / "notes.txt")
    assert not snapshot.compare(build, take(project, "make"))
    append(project / "lib.py")
    assert snapshot.compare(build, take(project, "make")).files == ["lib.py"]
    assert not snapshot.compare(push, take(project, "git push"))
    git(project, "commit", "-am", "Second")
    assert "Second" in snapshot.compare(push, take(project, "git push")).after.revisions["HEAD"]


def test_a_large_project_is_recorded_by_folder(project):
    for number in range(snapshot.MAX_LISTED + 1):
        (project / "site" / f"{number}.html").touch()
    before = take(project, "pytest")
    append(project / "site/7.html")
    assert len(before.files) == 2
    assert snapshot.compare(before, take(project, "pytest")).files == ["site/…"]


def test_a_busy_project_stops_asking_but_a_script_never_does(project):
    state = take(project, "make")
    for number in range(snapshot.MAX_ASKED_AGAIN):
        append(project / f"{number}.txt")
        changes = snapshot.compare(state, take(project, "make"))
        assert changes.files == [f"{number}.txt"]
        state = changes.carried_into(changes.after)
        append(project / f"{number}.txt")
        assert not snapshot.compare(state, take(project, "make"))
    append(project / "lib.py")
    assert not snapshot.compare(state, take(project, "make"))
    append(project / "Makefile")
    assert snapshot.compare(state, take(project, "make")).scripts == ["Makefile"]


def test_a_secret_looking_script_is_not_kept(project):
    (project / ".env").write_text("export KEY=plum\n")
    assert take(project, "source .env").texts == {}


@pytest.mark.slow
@pytest.mark.parametrize("button", ["Approve", "Always allow"])
def test_a_changed_script_is_shown_and_runs_only_on_the_second_card(team, ops, button):
    put(team, "deploy.sh", "#!/bin/sh\ntouch old\n").chmod(0o755)
    begin(team, ops, shell("./deploy.sh"))
    first = ops.card()
    put(team, "deploy.sh", "#!/bin/sh\ntouch new\n")
    ops.tap(button, first)
    if button == "Always allow":
        ops.tap("Write this rule and run")
    second = ops.expect("-touch old\n+touch new")
    assert list(second.buttons) == ["Approve", "Deny"]
    assert not (team.workspace("ops") / "new").exists()
    ops.tap("Approve", second)
    assert len(results(team, ops)) == 1
    assert (team.workspace("ops") / "new").exists()


def test_a_cards_own_edit_does_not_make_it_ask_again(team, ops):
    begin(team, ops, [write("build.sh", "touch built\n"), shell("sh build.sh")])
    ops.tap("Approve")
    results(team, ops)
    assert (team.workspace("ops") / "built").exists()
    assert len(cards(ops)) == 1
