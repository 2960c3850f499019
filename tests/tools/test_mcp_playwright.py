"""The published Playwright MCP server, driving a real browser. docs/testing.md says how."""

import base64
import io
import json
import os
import shutil
from urllib.parse import urlsplit

import pytest
from PIL import Image

from bot.tools.mcp import servers as mcp_servers
from tests.support.loopback import Loopback
from tests.support.replies import Reply, call, tool

pytestmark = pytest.mark.smoke

SERVER = shutil.which(os.environ.get("PLAYWRIGHT_MCP", "playwright-mcp"))
BROWSER = shutil.which(os.environ.get("CHROMIUM", "chromium"))
FORM = b'<form action="/book"><label>Name <input name="name"></label><button>Book</button></form>'
BOOKED = b'<body style="background: rgb(0, 128, 0)"><h1>Table booked</h1>'
GREEN = (0, 128, 0)


class Site(Loopback):
    """It is also the browser's proxy, so that the browser's own requests go nowhere else."""

    def __init__(self):
        self.bookings = []
        super().__init__()

    def respond(self, connection):
        address = urlsplit(connection.path)
        if address.path == "/book":
            self.bookings.append(address.query)
        page = {"/": FORM, "/book": BOOKED}.get(address.path)
        connection.begin(
            200 if page else 404, {"Content-Type": "text/html", "Content-Length": len(page or b"")}
        )
        connection.wfile.write(page or b"")


def screenshots(prompt):
    blocks = [block for _, blocks in prompt.turns for block in blocks]
    lists = [block["content"] for block in blocks if isinstance(block.get("content"), list)]
    sources = [block["source"] for content in lists for block in content if "source" in block]
    return [Image.open(io.BytesIO(base64.b64decode(source["data"]))) for source in sources]


@pytest.mark.skipif(not (SERVER and BROWSER), reason="playwright-mcp or chromium is missing")
def test_a_persona_fills_in_a_form_and_looks_at_the_screenshot(team, monkeypatch):
    monkeypatch.setattr(mcp_servers, "WINDOW_SECONDS", 60)
    with Site() as site:
        args = ["--headless", "--isolated", "--no-sandbox", "--executable-path", BROWSER]
        entry = {"command": SERVER, "args": [*args, "--proxy-server", site.url]}
        ops = team.hire("ops", mcp="playwright")
        pasted = json.dumps({"mcpServers": {"playwright": entry}}, indent=2)
        team.write("config.yaml", f"{team.read('config.yaml')}\n{pasted}\n")
        field = {"target": "input", "name": "Name", "type": "textbox", "value": "Ada"}
        browse = Reply(
            tool("mcp__playwright__browser_navigate", url=site.url),
            tool("mcp__playwright__browser_fill_form", fields=[field]),
            tool("mcp__playwright__browser_click", target="button"),
            tool("mcp__playwright__browser_take_screenshot", scale="css"),
            tool("mcp__playwright__browser_take_screenshot", scale="css", filename="booked.png"),
        )
        team.model.on("ops", "Book", browse, call("read_file", path="received/booked.png"), "Done")
        team.start()
        ops.say("Book a table")
        team.wait(lambda: team.model.asked("ops"), "the server's tools", 90)
        ops.tap("Approve")
        team.wait(lambda: ops.containing("Done"), "the browsing", 120)
        team.stop()

    assert site.bookings == ["name=Ada"]
    snapshots = [path.read_text() for path in team.workspace("ops").glob("received/*.yml")]
    assert any('textbox "Name"' in snapshot for snapshot in snapshots)
    seen = screenshots(team.model.asked("ops")[-1])
    assert [image.convert("RGB").getpixel((600, 400)) for image in seen] == [GREEN] * 3
