import asyncio
import json

import pytest

from bot.memory import Memory, history
from bot.tools import skills
from bot.tools.base import ToolError

pytestmark = pytest.mark.anyio
SHAPES = [
    b"\xef\xbb\xbf# ops\r\n\r\nMy own words\r\n",
    b"no final newline",
    b"caf\xe9 in Latin-1\n\x00\x0c\n\n\n",
    b"```\n## Facts\n```\n\ttabbed  \n",
    b"```\nnever closed\n",
    b"old Mac\rline ends\r",
    b"\xef\xbb\xbf",
    "a\u2028b\x85c\n".encode(),
]


async def test_entries_are_dated_and_go_under_their_sections(desk):
    await desk.remember("staging listens on 8443")
    await desk.remember("never deploy on Friday", section="Lessons")
    await desk.remember("backups run\nat 03:00")
    assert desk.file.read_text() == (
        "## Facts\n- 2026-03-02: staging listens on 8443\n- 2026-03-02: backups run at 03:00\n"
        "\n## Lessons\n- 2026-03-02: never deploy on Friday\n"
    )


@pytest.mark.parametrize("typed", SHAPES)
async def test_what_the_owner_wrote_survives_byte_for_byte(desk, typed):
    desk.file.write_bytes(typed)
    await desk.remember("the port is 80")
    await desk.remember("the port is 81", old="port is 80")
    assert desk.file.read_bytes().startswith(typed)
    assert "port is 81" in await desk.recall("port")
    assert "port is 81" in await desk.memory.view("ops", 1000)
    first = (await desk.memory.history("ops"))[-1]
    await Memory(desk.root, desk.journal).restore("ops", first.id)
    assert desk.file.read_bytes() == typed


async def test_the_owners_headings_and_line_ends_are_followed(desk):
    desk.file.write_bytes("\ufeff# 教訓\r\n* 甲\r\n\r\n# Mine\r\nend".encode())
    await desk.remember("乙", section="Lessons")
    expected = "\ufeff# 教訓\r\n* 甲\r\n- 2026-03-02: 乙\r\n\r\n# Mine\r\nend"
    assert desk.file.read_bytes() == expected.encode()


async def test_a_correction_touches_one_entry_and_keeps_the_bom(desk):
    desk.file.write_bytes(b"\xef\xbb\xbf- port 80\n  on staging\n  - nested\n- other")
    await desk.remember("port 81", old="port 80")
    expected = b"\xef\xbb\xbf- 2026-03-02: port 81\n  on staging\n  - nested\n- other"
    assert desk.file.read_bytes() == expected


async def test_a_correction_can_move_an_entry_to_another_section(desk):
    await desk.remember("which host?", section="Open threads")
    await desk.remember("we use Fly", old="which host", section="Decisions")
    assert desk.file.read_text() == "## Open threads\n\n## Decisions\n- 2026-03-02: we use Fly\n"


async def test_an_unclear_quote_changes_nothing(desk):
    desk.file.write_text("- port 80\n- port 8080\n")
    with pytest.raises(ToolError, match="2 entries match"):
        await desk.remember("", old="port")
    with pytest.raises(ToolError, match="no entry holds"):
        await desk.remember("", old="host")
    context = desk.context()
    for _ in range(2):
        assert "Retired" in await desk.remember("", context, old="port 80")
    assert desk.file.read_text() == "- port 8080\n"


async def test_a_repeated_fact_is_not_added_twice(desk):
    await desk.remember("Staging listens on 8443.", desk.context(sources=("web example.com",)))
    desk.now += 86400
    assert "already" in await desk.remember("staging  listens on 8443", section="Lessons")
    assert len(await desk.memory.history("ops")) == 1


@pytest.mark.parametrize(
    "text",
    [
        "the key is plum-and-pear",
        "the key is [secret:DEPLOY_KEY]",
        "use sk-ant-api03-" + "a1" * 20,
        "金鑰是ghp_" + "a" * 36,
        "AKIA" + "A" * 16,
        "bot 123456789:AA" + "x" * 33,
        "postgres://app:" + "hunter22@db/app",
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "the wifi password is " + "tr0ub4dor&3",
    ],
)
async def test_a_secret_is_refused(desk, text):
    with pytest.raises(ToolError, match="secret"):
        await desk.remember(text)
    assert not desk.file.exists()


@pytest.mark.parametrize(
    "text",
    [
        "the password is in 1Password",
        "token: $BLOG_TOKEN2",
        "the API key is S3_ACCESS_KEY",
        "the secret is ~/keys/prod2.pem",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke task-scheduler-for-the-2nd-region",
        "postgres://app:$PASSWORD@db/app, ssh://git@example.com:2222/x",
    ],
)
async def test_talk_about_secrets_is_kept(desk, text):
    assert "Added" in await desk.remember(text)


async def test_a_secret_written_by_hand_stays_out_of_prompts(desk):
    desk.file.write_text("- deploy with plum-and-pear\n")
    shown = await desk.memory.view("ops", 1000) + await desk.recall("deploy")
    assert "plum" not in shown + (await desk.memory.history("ops"))[0].summary


async def test_writers_at_once_lose_nothing(desk):
    other = Memory(desk.root, desk.journal)
    for n in range(3):
        (desk.root / f"{n}.md").write_text(f"- imported {n}\n")
    await asyncio.gather(
        *(desk.remember(f"fact {n}") for n in range(10)),
        *(other.import_file("ops", desk.root / f"{n}.md", "today") for n in range(3)),
    )
    assert desk.file.read_text().count("\n- ") == len(await other.history("ops")) == 13


async def test_a_save_by_the_owner_in_the_middle_of_a_write_wins(desk):
    await desk.remember("first")
    change = desk.tools["remember"].change(
        desk.tools["remember"].parse({"text": "second"}), desk.context()
    )

    def edit(document):
        desk.file.write_text("mine\n")
        return change.edit(document)

    await desk.memory.change("ops", edit)
    assert desk.file.read_text() == "mine\n\n## Facts\n- 2026-03-02: second\n"


async def test_a_failed_write_is_reported_and_leaves_no_revision(desk, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(history, "write_atomically", full)
    with pytest.raises(ToolError, match="No space"):
        await desk.remember("lost")
    assert await desk.memory.history("ops") == []


async def test_outside_text_marks_the_entry_and_reaches_the_digest(desk):
    await desk.remember("v2 is out", desk.context(sources=("web example.com]\n## Lessons",)))
    assert desk.file.read_text().endswith("v2 is out [source: web example.com ## Lessons]\n")
    await desk.remember("the owner said this")
    [notice] = await desk.journal.read.notices.since(0)
    assert all(word in notice.text for word in ("ops.md", "example.com", "undo 1", "v2 is out"))


async def test_only_the_team_file_asks_and_its_approval_outlasts_other_edits(desk):
    assert not (await desk.plan("remember", text="mine")).asks
    context = desk.context()
    card = await desk.plan("remember", context, text="Ada prefers tea", to="team")
    assert card.asks and card.detail.startswith("--- ") and not card.writes
    assert "+- 2026-03-02: Ada prefers tea" in card.detail
    desk.now += 86400
    await desk.remember("no meetings", to="team")
    again = await desk.plan("remember", context, text="Ada prefers tea", to="team")
    assert again.binding == card.binding
    assert "no meetings" in await desk.recall("meeting", desk.context("scribe"))


async def test_a_lesson_is_filed_with_a_colleague_without_reading_its_memory(desk):
    answers = {await desk.remember("check links first", to="Scribe") for _ in range(2)}
    filed = (desk.root / "memory" / "scribe.md").read_text()
    assert filed == "## Lessons\n- 2026-03-02: check links first [source: persona ops]\n"
    assert len(answers) == 1 and "links" not in await desk.recall("links")
    with pytest.raises(ToolError, match="Only scribe"):
        await desk.remember("", old="links", to="scribe")
    with pytest.raises(ToolError, match="nobody"):
        await desk.remember("x", to="../config")


async def test_writing_past_the_allowance_warns(desk):
    assert "Warning" not in await desk.remember("short")
    assert "Warning" in await desk.remember("long " * 250)


async def test_tidying_shows_a_diff_and_keeps_dates_marks_and_the_old_words(desk):
    desk.file.write_text(
        "- 2025-01-01: db is Postgres [source: web a.org]\n- keep\n- 2025-02-01: db is v16\n- old\n"
    )
    merges = [{"old": ["Postgres", "v16"], "text": "db: PG 16"}, {"old": ["- old"], "text": ""}]
    card = await desk.plan("tidy_memory", merges=merges)
    assert card.asks and "-- old" in card.detail
    await desk.call("tidy_memory", merges=merges)
    assert desk.file.read_text() == "- 2025-02-01: db: PG 16 [source: web a.org]\n- keep\n"
    assert "db is Postgres" in await desk.recall("postgres")


async def test_a_creed_gains_one_sentence_through_a_card(desk):
    creed = desk.root / "personas" / "ops.md"
    typed = b"\xef\xbb\xbf---\r\nrole: ops\r\n# Lessons\r\n---\r\nBe brief."
    creed.write_bytes(typed)
    card = await desk.plan("amend_creed", lesson="Test first.")
    assert card.asks and card.binding and "+- Test first." in card.detail
    for lesson in ("Test first.", "Test first.", "Ask once."):
        await desk.call("amend_creed", lesson=lesson)
        assert not desk.loader.reload().faults
    assert creed.read_bytes() == typed + b"\r\n\r\n## Lessons\r\n- Test first.\r\n- Ask once.\r\n"
    with pytest.raises(ToolError, match="one sentence"):
        await desk.plan("amend_creed", lesson="Long. " * 100)


async def test_the_default_tools_add_little_to_each_request(desk):
    default = [
        tool
        for tool in (*desk.tools.values(), skills.UseSkill(), skills.SaveSkill())
        if not tool.kinds
    ]
    assert len(json.dumps([tool.spec for tool in default])) <= 1900
