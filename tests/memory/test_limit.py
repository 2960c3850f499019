"""A memory file past its limit of size."""

import os

import pytest

from bot.memory import history
from bot.tools.base import ToolError
from tests.support.replies import call

REFUSAL = "past the limit of 20,000,000 bytes"


@pytest.mark.slow
def test_a_huge_file_is_named_and_left_alone_while_the_chat_goes_on(team, ops):
    file = team.write("memory/ops.md", "- port 80\n")
    os.truncate(file, history.MAX_BYTES + 1)
    team.model.on("ops", "note", call("remember", text="port 8443"), "I could not.")
    ops.say("note this")
    ops.expect("I could not.")
    assert REFUSAL in team.model.prompts[-1].latest
    ops.say("/memory")
    ops.expect(REFUSAL)
    assert f"memory/ops.md cannot be read: {REFUSAL}" in team.cli("check").stderr
    assert file.stat().st_size == history.MAX_BYTES + 1


@pytest.mark.anyio
async def test_the_memory_is_back_once_the_file_is_shortened(desk):
    desk.file.write_text("- port 80\n")
    os.truncate(desk.file, history.MAX_BYTES + 1)
    assert REFUSAL in await desk.memory.view("ops", 500)
    desk.file.write_text("- port 80\n")
    assert await desk.memory.view("ops", 500) == "- port 80"


@pytest.mark.anyio
async def test_no_write_or_import_takes_a_file_past_the_limit(desk, monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 20)
    desk.file.write_text("- port 80\n")
    with pytest.raises(ToolError, match="past the limit of 20 bytes"):
        await desk.remember("the database is Postgres")
    guide = desk.root / "CLAUDE.md"
    for text, named in (("- run tests\n", "ops.md"), ("- run tests\n" * 2, "CLAUDE.md")):
        guide.write_text(text)
        with pytest.raises(OSError, match=f"past the limit .*{named}"):
            await desk.memory.import_file("ops", guide, "2026-03-02")
    assert desk.file.read_text() == "- port 80\n"
    assert [row.kind for row in await desk.memory.history("ops")] == ["found"]
