import pytest

from bot.memory import dates
from bot.memory.ranking import Matches, ranked
from bot.store.memory import Passage

pytestmark = pytest.mark.anyio


async def texts(desk, query):
    return [hit.text for hit in (await desk.memory.search("ops", query))["kept"]]


async def test_an_entry_is_lifted_by_those_written_with_it_but_not_by_another_days(desk):
    desk.file.write_text(
        "- 2026-01-05: Umbra sent the contract\n- 2026-01-05: the fee is 900\n"
        "- 2026-01-05: lunch was late\n"
        "- 2026-02-01: Umbra called\n- 2026-02-02: the fee is 40\n"
    )
    found = await texts(desk, "Umbra fee")
    assert found.index("- 2026-01-05: the fee is 900") < found.index("- 2026-02-02: the fee is 40")
    assert len(found) == 4


@pytest.mark.parametrize(
    "about", ["- Staging: port 81", "- **Staging:** port 81", "## Staging\n- port 81"]
)
async def test_an_entry_about_a_subject_beats_a_newer_one_that_mentions_it(desk, about):
    desk.file.write_text(f"{about}\n## Facts\n- 2026-01-01: port 82 is not for staging\n")
    assert "81" in (await texts(desk, "staging port"))[0]


async def test_a_date_in_a_query_finds_what_was_written_then(desk):
    desk.file.write_text(
        "## 2026-03-05\n- paid the rent\n## Facts\n- 2026-03-20: paid the tax\n"
        "- 2026-04-05: paid the vet\n"
    )
    assert "tax" in (await texts(desk, "what was paid in March?"))[0]
    for query in ("paid on 5 March", "paid March 5th", "3月5日"):
        assert "rent" in (await texts(desk, query))[0]


@pytest.mark.parametrize(
    ("query", "date"),
    [
        ("may i march on?", None),
        ("in may", "0month5"),
        ("may 2026", "0month5"),
        ("the 3rd of may, 2026", "0month5day3"),
        ("十一月的会议", "0month11"),
        ("2026年3月05號", "0month3day5"),
        ("3个月", None),
    ],
)
def test_dates_are_read_from_a_query(query, date):
    assert dates.named_in(query)[-1:] == ([date] if date else [])


def test_messages_are_each_others_context_only_within_a_sitting():
    matches = Matches({'"a"': {1, 11}, '"b"': {2, 12}}, {'"a"': 1, '"b"': 1})
    times = {1: 0, 2: 60, 11: 9000, 12: 99_000}
    passages = {number: Passage("owner", "", at) for number, at in times.items()}
    assert ranked(matches, passages, "said") == [2, 1, 12, 11]
