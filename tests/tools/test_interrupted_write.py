"""A write that is cut short between its draft and the rename."""

import asyncio

from bot.tools import real_paths
from bot.tools.files import FileChangeTool
from tests.support.replies import call


def test_recovery_removes_the_draft_of_that_write_and_no_other(team, monkeypatch):
    project = team.home.parent / "project"
    project.mkdir()
    (project / ".0123456789ab.tmp").write_text("someone else's")
    ops = team.hire("ops", workspace=str(project), grants={"edits": True})
    run = FileChangeTool.run

    def leave_the_draft(path, data, tag):
        path.with_name(real_paths._draft_name(tag)).write_bytes(data)

    async def never_finish(self, args, context):
        await run(self, args, context)
        await asyncio.Event().wait()

    monkeypatch.setattr(real_paths, "write", leave_the_draft)
    monkeypatch.setattr(FileChangeTool, "run", never_finish)
    team.model.on("ops", "go", call("write_file", path="a", content="a", why="asked"), "Cut short.")
    team.start()
    ops.say("go")
    team.wait(lambda: len([*project.iterdir()]) == 2, "the draft")
    team.restart()
    ops.expect("Cut short.")
    assert [file.name for file in project.iterdir()] == [".0123456789ab.tmp"]
