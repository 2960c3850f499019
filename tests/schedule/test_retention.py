import os

from bot.tools import received
from tests.work.test_pipeline import WRITER, begin, ended, script


def pass_days(team, days):
    team.advance(hours=24 * days)
    team.tick()


def test_a_run_folder_goes_after_keep_days_unless_the_owner_added_to_it(team):
    script(team, writer="A draft")
    begin(team, WRITER)
    ended(team)
    team.tick()
    [folder] = team.home.glob("runs/*")
    pass_days(team, 80)
    assert (folder / "result.md").exists()
    (folder / "mine.md").write_text("my notes")
    pass_days(team, 11)
    assert (folder / "result.md").exists()
    (folder / "mine.md").unlink()
    pass_days(team, 2)
    assert not folder.exists()


def test_only_unchanged_working_copies_and_leftover_drafts_go(team, ops):
    workspace = team.home / "workspaces/ops"
    received.save(team.home, workspace, "upload.txt", b"the owner's")
    received.save_temporary(team.home, workspace, "result.txt", b"long")
    edited = received.save_temporary(team.home, workspace, "edited.txt", b"long")
    (workspace / edited).write_text("changed")
    for old in (".0123456789ab.tmp", "mine.tmp"):
        (workspace / "received" / old).touch()
        os.utime(workspace / "received" / old, (0, 0))
    being_written = workspace / "received/.ba9876543210.tmp"
    being_written.touch()
    pass_days(team, 91)
    left = {path.name for path in (workspace / "received").iterdir()}
    assert left == {".gitignore", "upload.txt", "edited.txt", "mine.tmp", being_written.name}
