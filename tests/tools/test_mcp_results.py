import base64
import os

import pytest

from bot.tools.mcp import servers as mcp_servers
from bot.tools.mcp.content import own_folder
from tests.support import mcp_stdio
from tests.support.replies import call
from tests.support.samples import picture

PNG = picture(kind="PNG")
SOUND = b"RIFF\xff\xfe\x00\x00WAVE"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(mcp_servers, "WINDOW_SECONDS", 60)


def text(words):
    return {"type": "text", "text": words}


def encoded(data):
    return base64.b64encode(data).decode()


def link(uri):
    return {"type": "resource_link", "uri": uri, "name": "A link"}


def run(team, tools, **script):
    """Call each tool that is offered, and return the results as the model got them."""
    team.configure(mcpServers={"notes": mcp_stdio.entry(team, tools=tools, **script)})
    team.write("whitelist.yaml", "tools: [mcp__notes__*]\n")
    ops = team.hire("ops", mcp="notes")
    calls = [call(f"mcp__notes__{name}") for name in tools if not name.endswith("_task")]
    team.model.on("ops", "go", *calls, "Done")
    team.start()
    ops.say("go")
    ops.expect("Done")
    return team.model.results("ops")


def pictures_seen(team):
    blocks = [block for _, blocks in team.model.asked("ops")[-1].turns for block in blocks]
    lists = [block["content"] for block in blocks if isinstance(block.get("content"), list)]
    return [block for content in lists for block in content if block["type"] == "image"]


def test_every_kind_of_content_arrives(team):
    content = [
        text("Found it."),
        {"type": "image", "data": encoded(PNG), "mimeType": "image/png"},
        {"type": "audio", "data": encoded(SOUND), "mimeType": "audio/mpeg"},
        {"type": "resource", "resource": {"uri": "note://1", "text": "The boiler note"}},
        {"type": "resource", "resource": {"uri": "x://a/..%2Fb.gz", "blob": encoded(b"\x1f\x8b")}},
        {"type": "image", "data": "a", "mimeType": "image/png"},
    ]

    [result] = run(team, {"find": {"content": content, "structuredContent": {"count": 17}}})

    for expected in (
        "Found it.",
        "note://1",
        "The boiler note",
        '{"count": 17}',
        "not valid base64",
    ):
        assert expected in result
    for name, data in {"find.png": PNG, "find.mp3": SOUND, "b.gz": b"\x1f\x8b"}.items():
        assert f"saved as received/{name}" in result
        assert (team.workspace("ops") / "received" / name).read_bytes() == data
    assert len(pictures_seen(team)) == 1


def test_structured_data_that_the_text_holds_is_not_repeated(team):
    tools = {
        "same": {"content": [text('{\n "a": "twin"}')], "structuredContent": {"a": "twin"}},
        "wrapped": {"content": [text("twin")], "structuredContent": {"result": "twin"}},
        "alone": {"content": [], "structuredContent": {"a": "twin"}},
    }

    assert [result.count("twin") for result in run(team, tools)] == [1, 1, 1]


def test_links_to_the_servers_resources_are_read(team):
    resources = {"note://short": {"text": "Short note"}, "note://long": {"text": "x" * 5000}}
    links = [link(uri) for uri in (*resources, "note://gone", "https://a.example/page")]

    [result] = run(team, {"find": {"content": links}}, resources=resources)

    assert "[Link to note://short: A link]\nShort note" in result
    assert (team.workspace("ops") / "received/long.txt").read_text() == "x" * 5000
    assert result.count("could not be read") == 1
    assert "https://a.example/page" in result


def test_a_result_past_the_limit_is_saved_whole_without_secrets(team):
    team.add_secret("NOTES_KEY", "a-key-for-notes")
    long = "a" * 50_000 + " a-key-for-notes " + "z" * 50_000

    [result] = run(team, {"find": {"content": [text(long)]}})

    assert "The whole result was saved as received/find.txt" in result
    saved = (team.workspace("ops") / "received/find.txt").read_text()
    assert saved == long.replace("a-key-for-notes", "[secret:NOTES_KEY]")


def test_only_files_that_the_call_wrote_in_the_servers_folder_are_fetched(team):
    folder = own_folder(team.home, "notes")
    folder.mkdir(parents=True)
    (folder / "old.json").write_text("a stored sign-in")
    os.utime(folder / "old.json", (0, 0))
    outside = team.home / "config.yaml"
    links = text(f"[Shot](./shot.png) [Old](old.json) [Outside]({outside})")

    run(team, {"find": {"content": [links]}}, writes={"shot.png": PNG.hex()})

    assert [path.name for path in team.workspace("ops").glob("received/[!.]*")] == ["shot.png"]
    assert len(pictures_seen(team)) == 1


def test_instructions_reach_the_model_and_a_tool_that_needs_tasks_is_not_offered(team):
    run(team, {"find": {"content": []}, "research_task": {}}, instructions="Search first.")

    first = team.model.asked("ops")[0]
    assert '<data from="MCP server notes">\nSearch first.\n</data>' in first.system
    assert [name for name in first.tools if name.startswith("mcp__")] == ["mcp__notes__find"]
