"""Finding a command's processes after a crash, when their environment shows no marker."""

import subprocess
from dataclasses import replace

import psutil
import pytest

from bot.tools.process import ProcessSession
from tests.gate.steps import begin, results, shell


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def leader():
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as process:
        yield process
        process.kill()


def test_a_pid_that_went_to_another_program_is_left_alone(leader):
    started = psutil.Process(leader.pid).create_time()
    session = ProcessSession(leader.pid, started, started + 60)
    assert [member.pid for member in session.members()] == [leader.pid]
    assert replace(session, started=started - 30).members() == []


@pytest.mark.slow
def test_recovery_kills_an_unmarked_child_whose_shell_has_ended(team):
    ops = team.hire("ops")
    team.spawn()
    pids = team.workspace("ops") / "pids"
    begin(team, ops, shell("env -i sleep 60 & echo $! $$ $PPID > draft; mv draft pids; wait"))
    ops.tap("Approve")
    team.wait(lambda: pids.exists() and any(team.home.glob(".state/processes/*")))
    child, *shells = map(int, pids.read_text().split())
    team.service.process.kill()
    team.wait(lambda: not is_alive(team.service.process.pid))
    team.service = None
    for pid in reversed(shells):
        psutil.Process(pid).kill()
    assert is_alive(child)
    team.start()
    assert "unknown" in results(team, ops)[0]
    team.wait(lambda: not is_alive(child))


def test_a_finished_command_leaves_no_record(team, ops):
    begin(team, ops, shell("sleep 0.05"))
    results(team, ops)
    assert not any(team.home.glob(".state/processes/*"))
