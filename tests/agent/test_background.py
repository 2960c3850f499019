"""Commands that go on in the background."""

import psutil
import pytest

from tests.gate.steps import begin, put, results, shell, started

WAITS = "echo $$ >> pid; until [ -e go ]; do sleep 0.05; done; echo built; exit 3"


def launch(team, ops):
    begin(team, ops, shell(WAITS, background=True))
    assert "in the background" in ops.card().text
    ops.tap("Approve")
    assert "running in the background" in ops.expect("Receipt").text
    file = team.workspace("ops") / "pid"
    return int(team.wait(lambda: file.exists() and file.read_text()))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_the_chat_goes_on_and_the_status_and_output_come_as_a_message(team, ops):
    launch(team, ops)
    begin(team, ops, shell("echo here"), task="are you there")
    assert results(team, ops, nth=2)[-1] == "here"
    put(team, "go")
    assert "built\n[exit status 3]" in team.model.expect("ops", "background command failed").text
    ops.expect("→ exit 3")


def test_stop_kills_it(team, ops):
    pid = launch(team, ops)
    ops.say("/stop")
    team.wait(lambda: gone(pid))


@pytest.mark.slow
def test_it_has_a_time_limit_of_its_own(team):
    team.configure(limits={"background_seconds": 1})
    begin(team, ops := started(team), shell(WAITS, background=True))
    ops.tap("Approve")
    team.model.expect("ops", "Timed out")
    ops.expect("did not finish")


@pytest.mark.slow
def test_after_kill_9_it_is_ended_reported_and_not_run_again(team):
    ops = team.hire("ops")
    team.spawn()
    pid = launch(team, ops)
    team.kill()
    team.start()
    team.model.expect("ops", "outcome is unknown")
    team.wait(lambda: gone(pid))
    assert (
        ops.expect("did not finish") and (team.workspace("ops") / "pid").read_text() == f"{pid}\n"
    )
