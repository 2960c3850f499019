"""A grant does not cover replacing a file of which the model has read only a part."""

import pytest

from tests.gate.steps import begin, cards, put, read, results, shell, started, write

ROWS = [f"{n:04},customer{n}@example.com\n" for n in range(800)]
FIRST_PART = "".join(ROWS[:100])


@pytest.fixture
def ops(team):
    chat = started(team, grants={"edits": True})
    put(team, "list.csv", "".join(ROWS))
    return chat


@pytest.mark.parametrize(
    "look",
    [
        read("list.csv"),
        read("./list.csv", line=700),
        shell("head -n 100 list.csv"),
        shell("cat -n list.csv"),
    ],
)
def test_dropping_lines_that_were_never_shown_asks(team, ops, look):
    begin(team, ops, look, write("list.csv", FIRST_PART))
    assert "lines that it has not seen" in ops.card().text
    assert team.read("workspaces/ops/list.csv") == "".join(ROWS)
    ops.tap("Approve")
    results(team, ops)
    assert team.read("workspaces/ops/list.csv") == FIRST_PART


@pytest.mark.parametrize(
    "looks", [[], [shell("wc -l list.csv")], [read("list.csv"), read("list.csv", line=400)]]
)
def test_a_file_that_was_read_whole_or_not_at_all_is_replaced_without_a_card(team, ops, looks):
    begin(team, ops, *looks, write("list.csv", FIRST_PART))
    results(team, ops)
    assert team.read("workspaces/ops/list.csv") == FIRST_PART
    assert not cards(ops)
