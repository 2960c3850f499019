"""Snapshots and their reversal, on real files and real commands."""

import os
import random
import subprocess
import zlib

import pytest

from bot.agent.changed_files import collect
from bot.snapshots import coverage, scanner, store
from bot.snapshots.entries import Unheld
from bot.snapshots.revert import Left, Reverter
from bot.snapshots.store import Command, Store


class Project:
    def __init__(self, folder):
        self.home = folder / "home"
        self.root = folder.resolve() / "project"
        self.root.mkdir()
        self.store = Store(self.home)
        self.calls = 0

    def owner(self, line):
        subprocess.run(["bash", "-ec", line], cwd=self.root, check=True)

    def begin(self, turn="turn", lingers=False):
        self.calls += 1
        command = Command(turn, self.calls, str(self.root), lingers)
        self.store.begin(command)
        return command

    def task(self, line, **options):
        command = self.begin(**options)
        self.owner(line)
        self.store.end(command)

    def changed(self, turn="turn"):
        return collect(self.store.steps(turn), [])

    def undo(self, turn="turn"):
        found = self.changed(turn)
        spans = [(step.began, step.ended) for step in found.steps]
        report = Reverter(self.store.blobs, [], spans).revert(found.changes)
        return {str(path.relative_to(self.root)): why for path, why in report.left.items()}

    def text(self, name):
        return (self.root / name).read_text()

    def state(self):
        return {path: describe(path) for path in self.root.rglob("*")}


def describe(path):
    if path.is_symlink():
        return path.readlink()
    return path.stat().st_mode, path.read_bytes() if path.is_file() else None


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.owner("seq 9 > a; mkdir -p src/deep empty; echo b > src/deep/b; ln -s a link")
    return project


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("echo new > a", ["a"]),
        ("chmod +x a", ["a"]),
        ("touch -r a t; seq 9 | tr 1 2 > a; touch -r t a; rm t", ["a"]),
        ("rm -r src empty", ["empty/", "src/deep/b"]),
        ("mv src lib", ["lib/deep/b", "src/deep/b"]),
        ("ln -sfn src link", ["link"]),
        ("rm a; mkdir a; echo x > a/x", ["a", "a/x"]),
        ("rm -r src; echo x > src", ["src", "src/deep/b"]),
        ("rm -r src; ln -s .. src", ["src", "src/deep/b"]),
        ("chmod 500 src", ["src/"]),
        ("mkdir new; touch new/x src/y; chmod 500 new src", ["new/x", "src/y"]),
        (r"touch -- -rf $'two\nlines' $'\xff'", ["-rf", "two⟨U+000A⟩lines", "\ufffd"]),
        ("echo '*' > .gitignore; echo x > a", [".gitignore", "a"]),
        ("touch src/pyvenv.cfg; echo x > src/deep/b", ["src/deep/b", "src/pyvenv.cfg"]),
        ("mkdir -p src/.git/hooks; echo x > src/.git/config", ["src/.git/"]),
        ("mkdir -p node_modules/x; echo x > node_modules/x/y", ["node_modules/"]),
        ("mkdir -p new/__pycache__; touch new/m.py new/__pycache__/m.pyc", ["new/m.py"]),
        ("echo x > .envrc", [".envrc"]),
        ("touch a", []),
    ],
)
def test_every_kind_of_change_is_named_and_undone(project, line, names):
    before = project.state()
    project.task(line)
    assert sorted(project.changed().names()) == names
    assert project.undo() == {}
    assert project.state() == before


@pytest.mark.parametrize("seed", range(10))
def test_any_series_of_commands_is_undone_and_undoing_again_changes_nothing(project, seed):
    chance = random.Random(seed)
    before = project.state()
    forms = ["echo {n} >> {a}", "rm -rf {a}", "mv {a} {b}", "mkdir -p {a}", "chmod 750 {a}"]
    for number in range(12):
        a, b = chance.sample(["a", "c", "src", "src/deep", "src/deep/b", "empty", "c/d"], 2)
        project.task(chance.choice(forms).format(n=number, a=a, b=b) + " 2>&- || :")
    assert project.undo() == {}
    assert project.state() == before
    project.undo()
    assert project.state() == before


def test_the_owners_edits_between_and_after_commands_stay(project):
    project.task("sed -i s/1/task/ a; mkdir new; touch new/made")
    project.owner("sed -i s/5/between/ a; echo mine > src/deep/b")
    project.task("sed -i s/3/task/ a")
    project.owner("sed -i s/9/after/ a; echo mine > new/mine")
    assert project.changed().names() == ["a", "new/made"]
    assert project.undo() == {}
    assert project.text("a").split() == ["1", "2", "3", "4", "between", "6", "7", "8", "after"]
    assert project.text("src/deep/b") == project.text("new/mine") == "mine\n"
    assert not (project.root / "new/made").exists()


@pytest.mark.parametrize(
    ("task", "owner", "name"),
    [
        ("sed -i s/1/task/ a", "sed -i s/task/mine/ a", "a"),
        ("echo x > new", "echo mine >> new", "new"),
        ("rm a", "echo mine > a", "a"),
        ("echo x > a", "rm a", "a"),
        (
            "mkdir node_modules; touch node_modules/x",
            "sleep .02; touch node_modules/y",
            "node_modules",
        ),
    ],
)
def test_what_both_changed_is_left_and_named(project, task, owner, name):
    project.task(task)
    project.owner(owner)
    before = project.state()
    assert project.undo() == {name: Left.EDITED}
    assert project.state() == before


def test_undo_writes_nothing_through_a_link(project, tmp_path):
    project.task("rm src/deep/b")
    project.owner("mkdir ../outside; rmdir src/deep; ln -s ../../outside src/deep")
    assert project.undo() == {"src/deep/b": Left.EDITED}
    assert not any((tmp_path / "outside").iterdir())


def test_a_nested_repositorys_files_are_held(project):
    project.owner("mkdir src/.git; touch src/.git/HEAD")
    project.task("rm src/deep/b")
    project.undo()
    assert project.text("src/deep/b") == "b\n"


def test_secrets_and_what_links_lead_to_stay_out_of_the_store(project):
    project.owner("echo HIDDEN > .env; mkdir .aws; echo HIDDEN | tee .aws/config > ../outside")
    project.task("echo HIDDEN >> .env; ln -s ../outside out")
    assert project.undo() == {".env": Left.NO_COPY}
    for blob in project.store.blobs.folder.iterdir():
        assert b"HIDDEN" not in zlib.decompress(blob.read_bytes())


def test_a_large_file_is_named_beforehand_and_its_only_copy_is_kept(project, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_FILE_BYTES", 100)
    project.owner("seq 100 > data.db; mkdir node_modules; touch .env")
    [note] = coverage.card_notes(project.root, project.home)
    assert note.text("en") == "Undo cannot restore: data.db, node_modules/"
    project.task("mv data.db moved.db; touch extra")
    assert project.undo() == {"data.db": Left.NO_COPY, "moved.db": Left.ONLY_COPY}
    assert not (project.root / "extra").exists()


def test_a_project_past_its_limits_loses_its_largest_files_and_folders(project, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_PROJECT_BYTES", 100)
    monkeypatch.setattr(scanner, "MAX_FILES", 15)
    project.owner("seq 100 > big; mkdir data; cd data; touch $(seq 20)")
    gaps = {gap.path: gap.why for gap in coverage.gaps(project.root, project.home)}
    assert gaps == {"big": Unheld.LARGE, "data": Unheld.CROWDED}


def test_after_a_crash_the_commands_changes_are_found_and_later_ones_are_doubted(project):
    project.begin()
    project.owner("echo task > a")
    last_write = (project.root / "a").stat().st_ctime
    [note] = project.home.glob(".state/snapshots/running/*")
    os.utime(note, (0, last_write - store.HEARTBEAT_SECONDS + 0.001))
    project.owner("sleep 0.02; echo mine > src/deep/b")
    project.store = Store(project.home)
    project.store.recover()
    assert [change.path for change in project.changed().uncertain] == ["src/deep/b"]
    project.undo()
    assert project.text("a").startswith("1\n")
    assert project.text("src/deep/b") == "mine\n"


def test_what_a_process_that_was_left_behind_may_have_written_is_named(project):
    project.task("true", lingers=True)
    project.owner("echo x > .envrc")
    project.store.catch_up("turn")
    assert [change.path for change in project.changed().uncertain] == [".envrc"]


def test_commands_that_overlap_are_undone_together(project):
    before = project.state()
    background = project.begin()
    project.owner("echo one > a")
    project.task("echo two > a")
    project.owner("echo three > a")
    project.store.end(background)
    assert project.undo() == {}
    assert project.state() == before


def test_pruning_drops_the_oldest_turns_until_the_store_fits(project, monkeypatch):
    monkeypatch.setattr(store, "MAX_STORE_BYTES", 400_000)
    for number in range(8):
        project.task("head -c 100000 /dev/urandom > noise; sleep 0.01", turn=str(number))
    project.store.prune()
    assert sum(project.store.blobs.sizes().values()) <= 400_000
    assert not project.changed("0").changes
    assert project.changed("7").changes
    assert project.undo("7") == {}


def test_a_damaged_copy_is_never_restored(project):
    project.task("echo new > a")
    for blob in project.store.blobs.folder.iterdir():
        blob.write_bytes(zlib.compress(b"damaged"))
    assert project.undo() == {"a": Left.NO_COPY}
    assert project.text("a") == "new\n"
