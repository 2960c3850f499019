"""An entry keeps its parents, its other words and its place in time."""

import random

import pytest

from bot.agent import prompt
from bot.memory import patch
from bot.memory.document import MemoryDocument
from bot.store.memory import Passage
from bot.tools.base import ToolError

pytestmark = pytest.mark.anyio
TWINS = "# Staging\n## Database\n- port is 5432\n\n# Production\n## Database\n- port is 5432\n"
FILLER = "".join(f"- 2026-01-01: supplier {n} delivers on weekdays\n" for n in range(100))
MUM = "Mum: lives in Tainan; allergic to penicillin; birthday on 3 May"


def document(text):
    return MemoryDocument.of(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "# Staging\n## Database\n- safe to wipe\n",
        "# Production\n## Cache\n- x\n# Staging\n### Database\n- safe to wipe\n",
        "- Staging\n  - Database\n    - safe to wipe\n",
        "1. Staging\n\t* Database\n\n\t\t* safe to wipe\n",
        "Staging\n=======\n\nDatabase\n--------\nsafe to wipe\n",
        "**Staging**\n\nDatabase:\n- safe to wipe\n",
        "Staging\n- Database\n  ```\n  safe to wipe\n  ```\n",
    ],
)
async def test_an_entry_is_shown_and_found_with_all_its_parents(desk, text):
    desk.file.write_text(f"{text}\n# Facts\n{FILLER}")
    assert "(under Staging > Database)" in await desk.recall("staging wipe")
    view = await desk.memory.view("ops", 3000)
    [shown] = [entry for entry in document(view).entries if "wipe" in entry.text]
    assert shown.place == "Staging > Database"


def test_a_wrapped_sentence_is_one_entry():
    text = (
        "Whatever the client says on the phone, and however urgent it is, never\nwipe the disk.\n"
    )
    assert [entry.text for entry in document(text).entries] == [text.strip()]


async def test_a_related_entry_names_its_parents(desk):
    desk.file.write_text(f"# Staging\n- 2020-01-01: safe to wipe {'x' * 90}\n# Facts\n{FILLER}")
    [related] = await desk.memory.matching("ops", "wipe it", 600)
    assert related.endswith("(under Staging)")


async def test_the_same_words_under_two_headings_are_two_facts(desk):
    desk.file.write_text(TWINS)
    assert (await desk.recall("port")).count("port is 5432") == 2
    with pytest.raises(ToolError, match=r"(?s)2 entries match.*Staging.*Production"):
        await desk.remember("port is 1", old="port is 5432")
    merge = {"old": ["Staging: port is 5432", "Production: port is 5432"], "text": "port 5432"}
    with pytest.raises(ToolError, match="different facts"):
        await desk.call("tidy_memory", merges=[merge])
    assert "Added" in await desk.remember("port is 5432")
    assert desk.file.read_text() == f"{TWINS}\n# Facts\n- 2026-03-02: port is 5432\n"


@pytest.mark.parametrize(
    "quote",
    [
        "- port is 5432 (under Staging > Database)",
        "Staging > Database > port is 5432",
        "Staging > Database: PORT  is 5432.",
        "# Staging\n## Database\n- port is 5432",
        "[staging] port is 5432",
    ],
)
async def test_a_correction_stays_under_the_heading_that_it_names(desk, quote):
    desk.file.write_text(TWINS)
    await desk.remember("port is 1", desk.context(sources=("a page",)), old=quote, section="Facts")
    new = "2026-03-02: port is 1 [source: a page]"
    assert desk.file.read_text() == TWINS.replace("port is 5432", new, 1)
    assert "5432 (under Staging > Database) (retired" in await desk.recall("port")
    [notice] = await desk.journal.read.notices.since(0)
    assert "Staging > Database: port is 1" in notice.text


@pytest.mark.parametrize(
    "quote",
    [
        "ada’s  “deploy” day is TUESDAY",
        '"Adas deploy day is Tuesday."',
        "- 2026-01-05: Ada's deploy day is Tuesday (under Facts)",
        "2025-12-31: Ada's deploy-day: Tuesday",
        "Ada's deplyo day is Tuesday",
    ],
)
async def test_a_quote_may_differ_in_small_ways(desk, quote):
    desk.file.write_text("## Facts\n- 2026-01-05: Ada's **deploy** day is Tuesday\n")
    await desk.remember("we ship on Monday", old=quote)
    assert desk.file.read_text() == "## Facts\n- 2026-03-02: we ship on Monday\n"


@pytest.mark.parametrize(
    "quote", ["freeze is off for v12", "freeze is on for v13", "Production: freeze is on for v12"]
)
async def test_a_quote_that_means_something_else_gets_the_nearest(desk, quote):
    desk.file.write_text("# Staging\n- freeze is on for v12\n- other\n")
    with pytest.raises(ToolError, match=r"nearest:\n- freeze is on for v12 \(under Staging\)"):
        await desk.remember("x", old=quote)


@pytest.mark.parametrize(
    ("entry", "old", "text", "expected"),
    [
        (MUM, "lives in Tainan", "lives in Hualien", MUM.replace("Tainan", "Hualien")),
        (MUM, "Tainan", "Mum: lives in Hualien.", MUM.replace("Tainan", "Hualien")),
        (MUM, "Tainan", MUM.replace("Tainan", "Hualien"), MUM.replace("Tainan", "Hualien")),
        (MUM, "allergic to penicillin", "", "Mum: lives in Tainan; birthday on 3 May"),
        ("staging listens on 8443", "8443", "9443", "staging listens on 9443"),
        (
            "the deploy freeze is on",
            "deploy freeze",
            "deploy freeze is off",
            "deploy freeze is off",
        ),
        ("媽媽住在台南，對青黴素過敏", "住在台南", "住在花蓮", "媽媽住在花蓮，對青黴素過敏"),
    ],
)
async def test_correcting_a_part_keeps_the_rest(desk, entry, old, text, expected):
    desk.file.write_text(f"- {entry}\n")
    result = await desk.remember(text, old=old)
    assert desk.file.read_text() == f"- 2026-03-02: {expected}\n"
    assert entry in result


@pytest.mark.parametrize(
    ("old", "text"), [("Tainan", ""), ("Mum", ""), ("Tainan", "she has just moved to the coast")]
)
async def test_an_unclear_correction_of_a_part_is_refused(desk, old, text):
    desk.file.write_text(f"- {MUM}\n")
    with pytest.raises(ToolError, match="penicillin"):
        await desk.remember(text, old=old)


async def test_a_parent_is_not_retired_from_above_its_children(desk):
    desk.file.write_text("- Production\n- Staging\n  - safe to wipe\n")
    with pytest.raises(ToolError, match="stand under"):
        await desk.remember("", old="Staging")


@pytest.mark.parametrize(
    "text", ["# Staging\n## Facts\n- a\n# Production\n## Facts\n- b\n", "## Facts\nStaging:\n- a\n"]
)
async def test_a_new_entry_does_not_land_under_the_owners_heading(desk, text):
    desk.file.write_text(text)
    await desk.remember("tea at four")
    assert "tea at four (under Facts)" in await desk.recall("tea")


async def test_a_fact_that_becomes_true_again_is_the_newest(desk):
    for text in ("we use Postgres", "switched to MySQL", "we use Postgres"):
        assert "Added" in await desk.remember(text)
    assert desk.file.read_text().endswith("MySQL\n- 2026-03-02: we use Postgres\n")
    await desk.remember("", old="we use Postgres")
    assert "Added" in await desk.remember("we use Postgres")


async def import_file(desk, text):
    path = desk.root / "CLAUDE.md"
    path.write_text(text)
    return await desk.memory.import_file("ops", path, "2026-03-02")


async def test_an_import_tells_headings_apart_and_keeps_parent_bullets(desk):
    desk.file.write_text("# Staging\n- Database\n  - port 1\n")
    text = "# Staging\n- Database\n  - port 1\n  - wipe it\n# Production\n- Database\n  - port 1\n"
    assert (await import_file(desk, text)).added == 3
    assert "Staging > Database)" in await desk.recall("wipe")
    assert (await import_file(desk, text)).added == 0


async def test_an_import_brings_back_a_fact_that_was_outdated(desk):
    desk.file.write_text("- freeze is on\n- freeze is off\n")
    assert (await import_file(desk, "- freeze is on\n")).added == 1
    assert (await import_file(desk, "- freeze is on\n")).added == 0


async def test_an_imported_secret_leaves_a_stand_in_above_its_children(desk):
    await import_file(
        desk, "## key plum-and-pear\n- Production\n- Staging plum-and-pear\n  - wipe\n"
    )
    assert "plum" not in desk.file.read_text()
    assert "Production" not in await desk.recall("wipe")


async def test_an_index_without_parents_is_rebuilt(desk):
    desk.file.write_text(TWINS)
    await desk.remember("", old="Staging: port is 5432")
    expected = await desk.recall("port")
    async with desk.journal.write() as tx:
        await tx.session.run("DELETE FROM passages")
        await tx.session.run("DELETE FROM passage_terms")
        for kind, label in (("kept", "Database"), ("retired", "")):
            partition = (await tx.partitions.of("ops"))[kind]
            await tx.partitions.put(partition, [(Passage(label, "- port is 5432"), "port is 5432")])
            await tx.partitions.change(partition, reached={"revisions": 2})
    assert await desk.recall("port") == expected


def test_an_open_window_is_told_where_a_line_changed():
    before = TWINS + FILLER
    [note] = prompt.changes({"Memory": before}, {"Memory": before.replace("5432", "1", 1)})
    assert "+- port is 1 (under Staging > Database)" in note


def test_each_part_of_a_tidy_begins_with_its_parents():
    text = f"# Staging\n## Suppliers\n{FILLER}"
    _, following = document(text).excerpt(0, 3000)
    part, following = document(text).excerpt(following, 3000)
    assert part.startswith("# Staging\n## Suppliers\n- 2026")
    assert following == 0


def test_a_cards_diff_names_the_parents_and_holds_every_change():
    before = f"# Staging\n{FILLER}"
    diff = patch.unified("f", document(before), document(before.replace("supplier 50 ", "x ")))
    assert "@@ -50,5 +50,5 @@ Staging\n" in diff
    chance = random.Random(1)
    for _ in range(200):
        old, new = (chance.sample(range(30), chance.randrange(20)) for _ in "ab")
        files = (document("".join(f"{n}\n" for n in side)) for side in (old, new))
        lines = patch.unified("f", *files).splitlines()[2:]
        gone, come = ({int(line[1:]) for line in lines if line[0] == sign} for sign in "-+")
        assert set(old) - gone | come == set(new)
