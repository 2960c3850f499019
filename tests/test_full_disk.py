"""The real process on a file system that is really full: a small tmpfs in a mount namespace."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.namespace import WALLS
from tests.support.replies import Reply, call, tool
from tests.support.team import REPOSITORY, Team

pytestmark = pytest.mark.slow

DISK = "RETINUE_TEST_SMALL_DISK"
ALARM = "cannot write to state.db"

if DISK not in os.environ:

    @pytest.mark.long
    def test_on_a_small_disk(tmp_path):
        (disk := tmp_path / "disk").mkdir()
        walls = [*WALLS, "--size", str(16 * 2**20), "--tmpfs", str(disk)]
        if not shutil.which("bwrap") or subprocess.run([*walls, "true"]).returncode:
            pytest.skip("bubblewrap is missing, or cannot mount a small tmpfs here")
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
        command += ["-k", "until_there_is_room"]
        done = subprocess.run(
            [*walls, *command, f"--basetemp={tmp_path / 'tests'}"],
            env={"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8", DISK: str(disk)},
            cwd=REPOSITORY,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr

else:

    @pytest.fixture
    def team(tmp_path):
        """Only standard error is on another disk."""
        (folder := Path(os.environ[DISK], tmp_path.name)).mkdir()
        (folder / "output.txt").symlink_to(tmp_path / "output.txt")
        with contextlib.closing(Team(folder)) as team:
            yield team
        shutil.rmtree(folder)

    def test_nothing_is_confirmed_or_started_until_there_is_room_and_nothing_is_lost(team):
        ops, dev, web = map(team.hire, ("ops", "dev", "web"))
        team.model.on("ops", "count", call("shell", command="echo 1 >> ledger", why="x"), "Counted")
        noting = Reply(tool("remember", text="The vault is blue"), held="start")
        team.model.on("dev", "note", noting, "Noted")
        team.spawn()
        ops.say("count")
        dev.say("note")
        team.model.expect("dev")
        ops.card()
        recorded(ops)

        with full():
            waiting = [ops.tap("Approve"), web.say("hello")]
            noting.release()
            dev.expect(ALARM)
            offered_again(team, ops)
            offered_again(team, web)
            assert [*ops.bot.updates, *web.bot.updates] == waiting
            assert not team.read("workspaces/ops/ledger") and not team.read("memory/dev.md")
            assert len(team.model.prompts) == 2

        ops.expect("Counted")
        dev.expect("Noted")
        web.expect("ok")
        assert team.read("workspaces/ops/ledger") == "1\n"
        assert team.read("memory/dev.md").count("The vault is blue") == 1
        assert sum(len(chat.containing(ALARM)) for chat in (ops, dev, web)) == 1

        team.write("memory/dev.md", before := "- An old fact.\n" * 40_000)
        team.model.on("dev", "look", call("recall", query="fact"), "Looked")
        team.model.on("dev", "more", call("remember", text="The door is red"), "Tried")
        dev.say("look")
        dev.expect("Looked")
        with full(but=len(before) - 50_000):  # room for the journal, and none for the file
            dev.say("more")
            dev.expect("Tried")
        assert "No space left" in team.model.results("dev")[-1]
        assert team.read("memory/dev.md") == before and not [*team.home.glob("memory/.*")]

        team.stop()
        assert "state.db cannot be written" in team.read(".state/logs/service.log")
        assert "Traceback" not in team.log

        with full():  # an orderly stop has removed the files that SQLite needs to open a journal
            web.say("hello again")
            team.spawn()
            dev.expect(ALARM, nth=2)
        assert web.expect("ok", nth=2) and len(dev.containing(ALARM)) == 2


def test_a_disk_that_is_full_on_and_off_raises_one_alarm_in_ten_minutes(team):
    ops = team.hire("ops")
    team.start()

    async def fail(app):
        app.rt.journal.signal("trouble", "database or disk is full")

    for nth in (1, 2):
        team.run(fail)
        ops.say("hello")
        ops.expect("ok", nth)
    assert ops.expect(ALARM) and len(ops.containing(ALARM)) == 1
    team.advance(minutes=10)
    team.run(fail)
    assert ops.expect(ALARM, nth=2)


@contextlib.contextmanager
def full(but=0):
    filler = Path(os.environ[DISK], "filler")
    with filler.open("wb", buffering=0) as file:
        with pytest.raises(OSError, match="No space left"):
            while True:
                file.write(bytes(2**16))
        file.truncate(file.tell() - but)
    try:
        yield
    finally:
        filler.unlink()


def recorded(chat):
    """A chat's messages go out in order, each after the one before is on record."""
    chat.say("/status")
    chat.expect("Cards waiting")


def offered_again(team, chat):
    polls = len(chat.bot.called("getUpdates"))
    team.wait(lambda: len(chat.bot.called("getUpdates")) > polls + 1, "two more polls")
