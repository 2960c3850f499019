"""`/log`, `retinue log` and `retinue whitelist`."""

import json
from datetime import date

import pytest

from bot.cli import audit
from tests.gate.steps import begin, read, results, shell


@pytest.fixture
def history(team, ops, monkeypatch):
    monkeypatch.setenv("RETINUE_HOME", str(team.home))
    asks = [shell("touch a"), shell("touch a"), shell("touch b")]
    begin(team, ops, shell("ls"), read("../../.env"), *asks)
    for label in ("Approve", "Approve", "Deny"):
        ops.tap(label)
    results(team, ops)


@pytest.mark.slow
@pytest.mark.usefixtures("history")
def test_the_log_has_every_call_with_its_verdict_and_judge(capsys):
    def rows(**filters):
        audit.log(json=True, **filters)
        return json.loads(capsys.readouterr().out)

    calls = rows()
    assert [(row["verdict"], row["by"].split()[0]) for row in calls] == [
        ("allowed", "whitelist"),
        ("denied", "gate"),
        *[("approved", "owner")] * 2,
        ("denied", "owner"),
    ]
    today = date.fromisoformat(calls[0]["time"][:10])
    assert rows(persona="ops", chain=calls[0]["chain"], date=today) == calls
    assert rows(persona="dev") == rows(chain=99) == rows(date=date(2020, 1, 1)) == []
    audit.log(last=1)
    head, row = capsys.readouterr().out.splitlines()
    assert head.index("action") == row.index("touch b")


@pytest.mark.slow
@pytest.mark.usefixtures("history")
def test_the_chat_shows_the_latest_calls_and_no_others_for_an_unknown_name(ops):
    ops.say("/log")
    assert "touch b · denied by owner" in ops.expect("ls · allowed by whitelist").text
    ops.say("/log nobody")
    ops.expect("No such tool call")


@pytest.mark.slow
@pytest.mark.usefixtures("history")
def test_suggest_counts_the_cards_saved_and_passes_nothing_denied(capsys):
    audit.suggest()
    printed = capsys.readouterr().out
    assert "saved 2 cards" in printed and "command: touch a" in printed and "touch b" not in printed


def test_explain_gives_one_line_for_each_argument(team):
    team.hire("ops")
    lines = ["ls 2>&1", "git branch -d old", "ls\nls > x", "cat ../../.env"]
    done = team.cli("whitelist", "explain", "--persona", "ops", "--", *lines)
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["allow", "ask", "ask", "deny"]
