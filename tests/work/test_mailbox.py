import itertools
import os
import sys

import pytest

from bot.store.migrate import StoreError
from bot.work import mailbox
from tests.support.replies import call
from tests.work.test_board import evaluator, row, verdict


@pytest.fixture
def box(team):
    """The folder of ann, whose every report passes its review."""
    team.chat = team.hire("ann", grants={"edits": True})
    team.configure(board={"rejections": 1}, notices={"urgent_per_day": 9})
    team.model.default = lambda prompt: "The answer." if prompt.persona else verdict("met")
    (folder := team.home / "mailbox/ann").mkdir(parents=True)
    team.start()
    return folder


def drop(path, data=b"Do it"):
    draft = path.with_name(".draft")
    draft.write_bytes(data)
    os.utime(draft, (0, 0))
    draft.rename(path)


def arrives(team, path):
    team.wait(path.exists, path.name)
    return path.with_name(f"{path.stem}.result.md").read_text()


def test_a_file_becomes_a_task_and_runs_again_when_moved_back(team, box):
    drop(box / "job.md", "\ufeff# 整理\r\n\r\nThe notes\r\n".encode())
    assert arrives(team, box / "done/job.md") == "The answer.\n"
    assert (row(team).title, row(team).body) == ("整理", "The notes")
    assert '<data from="the mailbox">' in team.model.asked("ann")[0].latest
    (box / "done/job.md").rename(box / "job.md")
    arrives(team, box / "done/job.md")
    drop(box / "job.markdown", b"Another")
    arrives(team, box / "done/job-2.markdown")
    assert row(team, 3).title == "Another" and not row(team, 4)


def test_unfit_files_are_set_aside_with_the_cause_and_others_are_left_alone(team, box):
    unfit = {"empty": b" \n", "limit": b"x" * 60_000, "UTF-8": "é".encode("latin-1")}
    for name in (".hidden.md", "a.md.tmp", "a.result.md"):
        drop(box / name)
    for cause, data in unfit.items():
        drop(box / f"{len(cause)}{cause[0]}.md", data)
    (box / "x.md").symlink_to(team.home / ".env")
    for cause in unfit:
        assert cause in arrives(team, box / f"failed/{len(cause)}{cause[0]}.md")
    assert "link" in arrives(team, box / "failed/x.md")
    team.chat.expect("was not taken", nth=4)
    assert not row(team) and (box / ".hidden.md").exists() and (box / "a.result.md").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open")
def test_a_file_is_not_taken_while_it_is_being_written(team, box):
    with (box / "slow.md").open("w") as file:
        print("First half", file=file, flush=True)
        team.advance(minutes=5)
        team.tick()
        assert not row(team)
        print("Second half", file=file)
    arrives(team, box / "done/slow.md")
    assert row(team).body == "Second half"


def test_an_unknown_folder_is_reported_once_and_waits(team, box):
    (other := box.with_name("bob")).mkdir()
    drop(other / "job.md")
    team.chat.expect("called bob")
    team.tick()
    assert len(team.chat.containing("called bob")) == 1
    team.hire("bob", shared=True)
    arrives(team, other / "done/job.md")


@pytest.mark.parametrize("again", ["retry", "move"])
def test_a_blocked_task_shows_why_and_can_go_on(team, box, again):
    evaluator(team, verdict("unmet", evidence="no figures"))
    drop(box / "job.md")
    [path] = team.wait(lambda: [*box.glob("blocked/job.????????????.md")], "the blocked file")
    assert "no figures" in arrives(team, path) and team.chat.expect("Task 1 is blocked")
    team.chat.tap("Retry") if again == "retry" else path.rename(box / path.name)
    arrives(team, box / "done/job.md")
    assert not [*box.glob("blocked/*")] and row(team).cancelled == (again == "move")


@pytest.mark.parametrize("after", [False, True])
def test_a_cut_at_any_move_still_gives_one_task_and_one_result(team, box, monkeypatch, after):
    move, calls = mailbox._move, itertools.count()

    async def cut_short(path, target):
        cut = after or next(calls) % 2 == 0
        if after or not cut:
            await move(path, target)
        if cut:
            raise StoreError("the tick ends here")

    monkeypatch.setattr(mailbox, "_move", cut_short)
    drop(box / "job.md")
    arrives(team, box / "done/job.md")
    team.restart()
    team.tick()
    assert sorted(p.name for p in box.rglob("*.md")) == ["job.md", "job.result.md"]
    assert row(team).state == "done" and not row(team, 2)


def test_a_persona_cannot_write_to_the_mailbox_unasked(team, box):
    (team.home / "mailbox/secret").symlink_to(team.workspace("ann"))
    team.configure(board={"labels": {"secret": "ann"}})
    (team.workspace("ann") / "out").symlink_to(box)
    writes = [call("write_file", path=p, content="Do it", why="x") for p in ("a.md", "out/b.md")]
    team.model.on("ann", "go", *writes, "Done")
    team.chat.say("go")
    assert "b.md" in team.chat.card("Approve").text and team.read("workspaces/ann/a.md")
    team.advance(minutes=1)
    team.tick()
    assert not row(team) and team.chat.containing("It is a link")


def test_a_result_in_which_a_secret_is_masked_says_so(team, box):
    team.model.on("ann", "Do it", "The key is [secret:KEY].")
    drop(box / "job.md")
    assert "secrets are masked in this file" in arrives(team, box / "done/job.md")
