"""Conditions and hard limits in a running pipeline."""

import pytest

from tests.support.pipelines import begin, ended, role, script


def echo(name, text, **keys):
    return {"name": name, "calls": [{"shell": f"echo {text}"}]} | keys


def test_a_printed_number_is_compared_as_a_number(team):
    low = echo("low", "room", when="used.text < 90")
    high = echo("high", "full", when="used.text >= 90 and skipped(low)")
    begin(team, echo("used", 95), low, high, result=["low", "high"])
    assert ended(team).state.result.strip() == "full"


@pytest.mark.parametrize(("button", "result"), [("Run it", "room"), ("Skip it", "unknown")])
def test_the_owner_decides_a_condition_that_the_values_cannot(team, button, result):
    ops = begin(team, echo("used", "unknown"), echo("low", "room", when="used.text < 90"))
    assert "“used” is not a number" in ops.card(button).text
    ops.tap(button)
    assert ended(team).state.result.strip() == result


def test_an_undecided_return_goes_to_the_owner(team):
    back = {"to": "used", "when": "10 / used.text > 1", "times": 3}
    ops = begin(team, echo("used", 0, back=back))
    assert "is zero" in ops.card("Try again").text


@pytest.mark.parametrize("hard", [True, False])
@pytest.mark.parametrize("command", ["echo ok", "cat missing"])
def test_a_broken_hard_limit_cannot_be_accepted(team, hard, command):
    script(team, judge={"risk": 9})
    checks = {"limits": "judge.risk <= 2", "hard": hard}
    gate = {"name": "gate", "calls": [{"shell": command}], "checks": checks}
    ops = begin(team, role("judge", output={"risk": "number"}), gate)
    assert ("Accept as it is" in ops.card("Try again").buttons) is not hard


def test_a_soft_limit_can_be_accepted_while_the_hard_one_holds(team):
    checks = [{"limits": "used < 99", "hard": True}, {"limits": "used < 90"}]
    begin(team, echo("used", 95, checks=checks)).tap("Accept as it is")
    assert ended(team).outcome == "done"


def test_a_stage_that_ran_and_has_no_output_is_not_skipped(team):
    gate = {"name": "gate", "checks": {"limits": "request has otters"}}
    begin(team, gate, echo("after", "ran", when="not skipped(gate)"))
    assert ended(team).state.result.strip() == "ran"
