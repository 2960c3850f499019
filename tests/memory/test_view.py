import pytest

from bot.memory import history

pytestmark = pytest.mark.anyio
FACTS = "".join(f"- 2025-01-{n % 28 + 1:02}: service s{n} has an owner\n" for n in range(300))


async def test_a_small_file_is_shown_whole_and_the_disk_wins(desk):
    assert await desk.memory.view("ops", 500) == ""
    for text in ("- one", "- two"):
        desk.file.write_text(f"{text}\n", encoding="utf-8-sig", newline="\r\n")
        assert await desk.memory.view("ops", 500) == text
    assert await desk.memory.matching("ops", "two", 500) == []
    assert await desk.journal.read.partitions.of("ops") == {}
    assert len(await desk.journal.read.revisions.newest("ops", 9)) == 2


async def test_an_unchanged_file_is_not_read_again(desk, monkeypatch):
    monkeypatch.setattr(history, "TICK_NS", 0)
    desk.file.write_text("- one\n")
    await desk.memory.view("ops", 500)
    monkeypatch.delattr(history.MemoryFile, "_bytes")
    assert await desk.memory.view("ops", 500) == "- one"


async def test_a_large_file_shows_lessons_open_threads_the_owners_words_and_the_newest(desk):
    desk.file.write_text(
        "The client is Umbra.\n## Lessons\n### Deploys\n- 2020-01-01: never on Friday\n"
        f"## Open threads\n- 2020-01-01: renew the domain\n## Facts\n{FACTS}"
    )
    await desk.remember("s0 is gone", old="service s0 has an owner")
    view = await desk.memory.view("ops", 1000)
    assert all(part in view for part in ("Umbra", "Friday", "domain", "s0 is gone", "of this file"))
    assert 900 < len(view) <= 1000 and "s1 " not in view


async def test_many_lessons_do_not_hide_a_recent_correction(desk):
    desk.file.write_text(f"## Facts\n- 2026-01-01: port 81\n## Lessons\n{FACTS}")
    assert "port 81" in await desk.memory.view("ops", 600)


@pytest.mark.parametrize("text", ["x" * 9000, "# h\n" * 900, f"# {'h' * 900}\n- a\n", "a\n" * 900])
async def test_no_shape_breaks_the_limit(desk, text):
    desk.file.write_text(text)
    assert len(await desk.memory.view("ops", 500)) <= 500


async def test_a_message_brings_up_entries_that_are_left_out(desk):
    rule = "- 2020-01-01: invoices for Umbra go by post"
    desk.file.write_text(f"{rule}\n{FACTS}- 2026-01-01: invoices are monthly\n")
    assert await desk.memory.matching("ops", "Please send Umbra the invoice", 600) == [rule]
    assert await desk.memory.matching("ops", "how are you?", 600) == []


async def test_an_unreadable_file_is_said_to_be_so(desk):
    desk.file.mkdir()
    assert "cannot be read" in await desk.memory.view("ops", 500)
    assert await desk.memory.matching("ops", "anything", 500) == []
