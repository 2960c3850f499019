"""A turn ends when it goes round in circles, and not for its length."""

import pytest

from bot.agent import progress
from bot.store.rows import Call
from tests.gate.steps import begin, put, read, results


def turn_of(steps, failed=False):
    """Make one call a step, from pairs of a command and its result."""
    return [
        Call(
            chain=1,
            turn=1,
            message=number,
            persona="ops",
            use_id="use",
            tool="shell",
            input={"command": command, "why": f"reason {number}"},
            result=result,
            failed=failed,
        )
        for number, (command, result) in enumerate(steps)
    ]


def test_new_calls_are_progress_however_many():
    assert progress.circling(turn_of((f"touch {n}", "") for n in range(900)), 900) is None


def test_a_cycle_of_calls_with_the_same_results_is_stopped():
    calls = turn_of([("make", "error"), ("touch a", ""), ("ls", "a")] * 16)
    assert progress.circling(calls, 48).key == "progress.repeating"


def test_the_same_call_with_new_results_lasts_longer_but_not_for_ever():
    calls = turn_of(("date", str(n)) for n in range(105))
    assert progress.circling(calls[:60], 60) is None
    assert progress.circling(calls, 105).key == "progress.repeating"


def test_steps_that_all_fail_or_make_no_call_are_stopped():
    calls = turn_of(((f"cat {n}", "missing") for n in range(50)), failed=True)
    assert progress.circling(calls, 50).key == "progress.fruitless"
    assert progress.circling([], 50).key == "progress.fruitless"


def test_retry_starts_the_count_anew():
    assert progress.circling(turn_of([("ls", "a")] * 60), 10) is None


@pytest.mark.slow
def test_a_long_turn_that_gets_somewhere_finishes(team, ops):
    files = [put(team, f"{number}.txt") for number in range(55)]
    begin(team, ops, *map(read, files))
    assert len(results(team, ops)) == 55


@pytest.mark.slow
def test_a_looping_model_is_stopped_with_the_default_settings(team, ops):
    begin(team, ops, *[read(put(team, "same.txt"))] * 60)
    ops.expect("repeating itself")


def test_a_model_that_no_budget_limits_is_stopped(team, monkeypatch):
    monkeypatch.setattr(progress, "UNMETERED", 15)
    monkeypatch.setattr(progress.cost, "is_free", lambda settings, model: True)
    ops = team.hire("ops")
    team.start()
    begin(team, ops, *(read(put(team, f"{number}.txt")) for number in range(20)))
    ops.expect("no budget limits")
