import random

import pytest

from bot.memory import HistoryError, Memory, history, patch

pytestmark = pytest.mark.anyio


async def test_every_version_is_kept_with_who_and_why(desk):
    desk.file.write_text("- by hand\n")
    await desk.remember("port 80")
    await desk.remember("port 81", old="port 80")
    corrected = desk.file.read_bytes()
    desk.file.unlink()
    log = await Memory(desk.root, desk.journal).history("ops")
    assert [(row.author, row.kind) for row in log] == [
        ("owner", "edited"), ("ops", "corrected"), ("ops", "added"), ("owner", "found"),
    ]  # fmt: skip
    assert await desk.memory.difference("ops", log[1].id) == [
        "-- 2026-03-02: port 80", "+- 2026-03-02: port 81",
    ]  # fmt: skip
    await desk.memory.restore("ops", log[1].id)
    assert desk.file.read_bytes() == corrected
    assert await desk.memory.restore("ops", log[1].id) is None


async def test_a_change_cut_off_before_its_commit_keeps_its_author_and_is_made_once(
    desk, monkeypatch
):
    def write_and_die(path, data):
        path.write_bytes(data)
        raise RuntimeError("killed")

    desk.file.write_text("- port 80\n- port 80 is open\n")
    context = desk.context(sources=("a page",))
    with monkeypatch.context() as crashing, pytest.raises(RuntimeError):
        crashing.setattr(history, "write_atomically", write_and_die)
        await desk.remember("port 81", context, old="port 80")
    desk.start(desk.journal)
    assert "Corrected" in await desk.remember("port 81", context, old="port 80")
    assert "port 80 is open" in desk.file.read_text()
    corrected, _ = await desk.memory.history("ops")
    assert (corrected.author, corrected.retired) == ("ops", ["- port 80"])
    [notice] = await desk.journal.read.notices.since(0)
    assert f"(/memory undo {corrected.id})" in notice.text


async def test_a_small_change_to_a_large_file_is_stored_small(desk):
    facts = [f"- fact {n}\n" for n in range(3000)]
    desk.file.write_text("".join(facts))
    [first] = await desk.memory.history("ops")
    desk.file.write_text("".join(["- top\n", *facts[1:], "- bottom\n"]))
    await desk.remember("one more")
    patches = await desk.journal.read.revisions.patches("ops", first.id, 99)
    assert len(patches) == 2 and all(len(stored) < 200 for stored in patches)


async def test_undoing_the_last_change_gives_back_the_same_bytes(desk):
    desk.file.write_bytes(b"\xef\xbb\xbfmine")
    await desk.remember("wrong")
    await desk.memory.undo("ops", (await desk.memory.history("ops"))[0].id)
    assert desk.file.read_bytes() == b"\xef\xbb\xbfmine"
    assert "wrong" not in await desk.recall("wrong")


async def test_undo_keeps_later_changes(desk):
    desk.file.write_text("- gone\nmine")
    await desk.remember("wrong")
    await desk.remember("", old="gone")
    await desk.remember("right")
    _, retired, added, _ = await desk.memory.history("ops")
    await desk.memory.undo("ops", added.id)
    await desk.memory.undo("ops", retired.id)
    assert desk.file.read_text() == "- gone\nmine\n\n## Facts\n- 2026-03-02: right\n"
    with pytest.raises(HistoryError, match="already undone"):
        await desk.memory.undo("ops", retired.id)


async def test_undo_refuses_lines_that_changed_again_and_another_personas_revision(desk):
    await desk.remember("port 80")
    await desk.remember("port 81", old="port 80")
    corrected, added = await desk.memory.history("ops")
    with pytest.raises(HistoryError, match="changed again"):
        await desk.memory.undo("ops", added.id)
    with pytest.raises(HistoryError, match="no change"):
        await desk.memory.undo("scribe", added.id)
    await desk.memory.undo("ops", corrected.id)
    await desk.memory.undo("ops", added.id)
    assert desk.file.read_text() == ""


def test_patches_replay_to_any_version():
    chance = random.Random(1)
    for _ in range(500):
        old, new = (
            [f"{chance.randrange(15)}\udce9\n" for _ in range(chance.randrange(15))] for _ in "ab"
        )
        assert patch.replay(old, [patch.pack(patch.compare(old, new))]) == new


async def test_an_import_keeps_the_text_and_leaves_out_secrets_and_repeats(desk):
    await desk.remember("Use pnpm")
    other = desk.root / "CLAUDE.md"
    typed = "- use pnpm\n# Build\n- key: plum-and-pear\n```sh\n# all\nmake\n```\n"
    other.write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert await desk.memory.import_file("ops", other, "2026-03-02") == (1, 1, [3])
    assert desk.file.read_text().endswith(
        "\n# Imported from CLAUDE.md on 2026-03-02\n\n# Build\n```sh\n# all\nmake\n```\n"
    )
    assert (await desk.memory.import_file("ops", other, "2026-03-03")).added == 0
    other.write_text(typed, encoding="utf-16")
    with pytest.raises(HistoryError, match="not UTF-8"):
        await desk.memory.import_file("ops", other, "2026-03-03")
