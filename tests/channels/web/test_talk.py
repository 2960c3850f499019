import html
import re

import pytest

from bot.channels.web.pages import chat
from bot.store.rows import OWNER
from tests.support.claude import API_KEY
from tests.support.replies import call


@pytest.fixture
def alone(team, dashboard):
    """A home with no Telegram token."""
    for name in ("ops", "史官"):
        team.write(f"personas/{name}.md", f"The creed of {name}.")
        team.workspace(name).mkdir(parents=True)
    return dashboard.start()


def test_with_no_token_posts_for_the_owner_arrive_and_the_outbox_empties(team, alone):
    team.run(
        lambda app: app.rt.journal.write_with_retry(
            lambda tx: tx.outbox.say(OWNER, "史官", "備份完成")
        )
    )
    assert alone.expect("/", "備份完成") and alone.expect("/chat/史官", "備份完成")
    alone.post("/say", text="/team")
    alone.expect("/chat/ops", "Asleep")
    team.settle()


def test_a_message_is_shown_once_and_a_retry_is_heard_once(team, alone):
    team.model.on("ops", "ping", "pong")
    for _ in range(2):
        alone.post("/say", persona="ops", text="ping", once="1")
    team.settle()
    assert alone.expect("/chat/ops", "pong").count("ping") == len(team.model.prompts) == 1


def test_another_persona_can_be_addressed(team, alone):
    team.model.on("史官", "記下", "好的")
    alone.post("/say", persona="ops", text="@史官 記下這件事")
    assert "記下這件事" in alone.expect("/chat/史官", "好的")
    assert alone.post("/say", text="/to OPS").headers["Location"] == "/chat/ops"


def test_a_sent_file_is_only_ever_downloaded(team, alone):
    (team.workspace("ops") / "報告.html").write_text("<h1>hi</h1>")
    team.model.on("ops", "send", call("send_file", path="報告.html"), "Sent")
    alone.post("/say", text="send it")
    file = alone.get(re.search(r"/file/\d+", alone.expect("/chat/ops", "/file/"))[0])
    assert (file.text, file.headers["Content-Type"]) == ("<h1>hi</h1>", "application/octet-stream")
    assert file.headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''%E5")
    assert alone.get("/file/999").status_code == 404
    team.settle()


def test_an_attached_file_reaches_the_persona(team, alone):
    team.model.on("ops", "three apples", "Counted")
    alone.post("/say", text="count", files={"file": ("../list.txt", b"three apples")})
    assert alone.expect("/chat/ops", "Counted").count("list.txt") == 1


def test_an_attached_file_that_cannot_be_read_is_saved_whole(team, alone):
    alone.post("/say", text="", files={"file": ("garden.mp4", b"\0film")})
    assert team.model.expect("ops", "received/garden.mp4")
    assert (team.workspace("ops") / "received/garden.mp4").read_bytes() == b"\0film"


def test_input_past_a_limit_is_refused_in_words(alone):
    long = alone.post("/say", text="x" * 100_001)
    large = alone.post("/say", text="", files={"file": ("big", bytes(21_000_001))})
    assert all(r.status_code == 413 and "the limits are" in r.text for r in (long, large))
    assert alone.post("/say", persona="nobody", text="hi").status_code == 404
    assert (
        alone.get("/chat/nobody").status_code == alone.get("/chat/ops?until=x").status_code == 404
    )


def test_a_long_card_is_shown_whole_and_without_secrets(team, alone):
    content = "".join(f"line {n} of a long file\n" for n in range(400))
    team.model.on("ops", "write", call("write_file", path="a", content=content, why="asked"))
    alone.post("/say", text=f"write {API_KEY}")
    page = alone.expect("/cards", '<span class="add">+line 399 of')
    assert "+line 399 of" in alone.get(re.search(r"/cards/\d+/file", page)[0]).text
    assert API_KEY not in page + alone.get("/chat/ops").text


def test_earlier_messages_are_a_page_away(team, alone):
    async def fill(tx):
        for number in range(chat.PAGE + 5):
            await tx.outbox.say("web:ops", "ops", f"[note {number}]", at=team.now() - 99 + number)

    team.run(lambda app: app.rt.journal.write_with_retry(fill))
    latest = alone.get("/chat/ops").text
    earlier = alone.get("/chat/ops" + html.unescape(re.search(r'\?until=[^"]+', latest)[0])).text
    assert re.findall(r"\[note (\d+)", earlier + latest) == [str(n) for n in range(chat.PAGE + 5)]
