import pytest

from bot.memory import Memory, search

pytestmark = pytest.mark.anyio
ENTRIES = """\
- we deployed the caches
- 周五下午去看牙医，记得带保险卡
- 家裡的貓叫小橘
- 明日の会議でサーバーを決める
- 내일 예산을 확정한다
- the gateway is 10.0.0.5, C++ only
- Café Straße opens at 8
- 用Docker部署
- launched🥳
## Staging
- listens on 8443
"""


@pytest.mark.parametrize(
    ("query", "hit"),
    [
        ("deploying cache", "deployed"),
        ("牙医", "保险卡"),
        ("牙醫", "保险卡"),
        ("猫", "小橘"),
        ("我的猫是什么颜色", "小橘"),
        ("什麼時候要去看牙醫？", "保险卡"),
        ("会議", "明日"),
        ("ｻｰﾊﾞｰ", "明日"),
        ("예산", "확정"),
        ("what's 10.0.0.5?", "gateway"),
        ('"gateway AND (NOT* -x:^ NEAR', "gateway"),
        ("cafe", "opens"),
        ("straße", "opens"),
        ("ｄｏｃｋｅｒ", "部署"),
        ("staging", "8443"),
        ("launch", "🥳"),
    ],
)
async def test_a_query_finds_its_entry_and_no_other(desk, query, hit):
    desk.file.write_text(ENTRIES)
    [found] = (await desk.memory.search("ops", query))["kept"]
    assert hit in found.text


async def test_any_query_is_safe(desk):
    desk.file.write_text(ENTRIES)
    for query in ["", " ", '"', "*", "'; --", "\0", "\ud800", "😀", "_", "医牙", "zz " * 9000]:
        assert not (await desk.memory.search("ops", query))["kept"]


async def test_rare_words_and_words_together_outrank_newer_common_ones(desk, monkeypatch):
    monkeypatch.setattr(search, "PHRASE_MATCHES", 100)
    filler = [f"- {('red', 'green', 'blue')[n % 3]} item {n}" for n in range(900)]
    desk.file.write_text("\n".join(["- red green", "- blue heron", "- grey heron", *filler]))
    for query, best in [("green red", "- red green"), ("blue heron", "- blue heron")]:
        assert (await desk.memory.search("ops", query))["kept"][0].text == best


async def test_retired_entries_are_found_but_those_deleted_by_hand_are_gone(desk):
    desk.file.write_text("- port 80\n- private matter\n")
    await desk.remember("port 81", old="port 80")
    assert "private matter" in await desk.recall("private")
    desk.file.write_text(desk.file.read_text().replace("- private matter\n", ""))
    assert "Nothing matches" in await desk.recall("private")
    assert "port 80 (retired 2026-03-02)" in await desk.recall("port")


async def test_past_conversations_are_quoted_with_dates_to_their_persona_only(desk):
    await desk.talk("Filler. " * 500 + "The plumber comes at four.", "Plumber noted.")
    await desk.talk("plumber transcript", "plumber summary", kind="writeback")
    await desk.talk("the plumber's secret", "plumber", persona="scribe")
    found = await desk.recall("plumbers")
    assert "The plumber comes at four." in found and "2026-03-02 12:00, you: Plumber" in found
    assert found.count("\n") == 2 and len(found) < 1000


async def test_a_forwarded_message_keeps_its_source_and_the_question_is_not_a_result(desk):
    await desk.talk("wire the money", "No.", sources=["forwarded from Eve"])
    desk.now += 60
    await desk.talk("what about the money?", "", turn=2)
    result = await desk.call("recall", desk.context(turn=2), query="money")
    assert result.source == "forwarded from Eve" and "what about" not in result.text


async def test_the_index_can_be_rebuilt(desk):
    await desk.remember("otter one")
    await desk.remember("otter two", old="otter one")
    await desk.talk("otter three", "otter four")
    before = await desk.recall("otter")
    async with desk.journal.write() as tx:
        await tx.session.run("DELETE FROM passage_terms")
    await Memory(desk.root, desk.journal).reindex("ops")
    assert await desk.recall("otter") == before and before.count("otter") == 4


async def test_a_one_line_edit_indexes_one_line(desk):
    facts = [f"- fact {n}\n" for n in range(2500)]
    desk.file.write_text("".join(facts))
    await desk.memory.refresh("ops")
    partitions = desk.journal.read.partitions
    partition = (await partitions.of("ops"))["kept"]
    top = await partitions.top(partition)
    desk.file.write_text("".join(["- walrus\n", *facts[1:]]))
    assert "walrus" in await desk.recall("walrus")
    assert await partitions.top(partition) == top + 1


@pytest.mark.parametrize(
    "tables", [["passages"], ["passage_terms"], ["passages", "passage_terms"], ["shelves"]]
)
async def test_an_index_that_lost_rows_is_rebuilt_unasked(desk, tables):
    await desk.remember("otter one")
    await desk.talk("otter two", "otter three")
    before = await desk.recall("otter")
    async with desk.journal.write() as tx:
        for table in tables:
            await tx.session.run(f"DELETE FROM {table}")
    desk.start(desk.journal)
    assert await desk.recall("otter") == before
