"""One sandbox lasts for a task, behaves like any shell, and leaves nothing behind."""

import asyncio
import contextlib
import os
import shlex
import subprocess
import sys
import time

import psutil
import pytest

from bot.tools import process
from bot.tools.sealed import policy, sandbox
from bot.tools.sealed.sandboxes import ENDED, RESTARTED
from tests.support.waiting import IMPORT_PATIENCE, Waiter

PYTHON = f"{os.path.realpath(sys.executable)} -IS"
SERVER = """
import socket
server = socket.create_server(("127.0.0.1", 8000))
open("ready", "w")
while True:
    client = server.accept()[0]
    print("log " * 50_000, flush=True)
    client.sendall(b"hello")
    client.close()
"""
SERVE = f"{PYTHON} -c {shlex.quote(SERVER)} & until [ -e ready ]; do sleep 0.01; done"
ASK = "cat < /dev/tcp/127.0.0.1/8000"
DAEMON = "env -i setsid sleep 600 &"
SERVICE = """
import asyncio, sys
from pathlib import Path
from types import SimpleNamespace
from bot.tools.sealed.sandboxes import Sandboxes
from bot.tools.workspaces import Workspace
root, project = map(Path, sys.argv[1:3])
home, argv = SimpleNamespace(root=root, secrets={}), ["bash", "-c", sys.argv[3]]
asyncio.run(Sandboxes(root).run(home, 1, Workspace(project, project), argv, seconds=600))
"""
until = Waiter()


def running(machine, name=None):
    """The processes that work in the project."""
    found = []
    for one in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if one.cwd() == str(machine.project) and name in (None, one.name()):
                found.append(one)
    return found


def test_a_server_answers_later_commands_of_its_own_task_only(machine):
    machine.run(SERVE)
    assert machine.output(f"{ASK}; {ASK}") == "hellohello"
    assert "hello" not in machine.output(ASK, chain=2)


def test_streams_and_status_are_exact(machine):
    command = r"printf 'out\r\n'; printf err >&2; cat; exit 7"
    done = machine.run(command, separate_errors=True).finished
    assert done == process.Finished(7, "out\r\n", "err")
    assert machine.output("echo 1; echo 2 >/dev/stderr; yes | head -1") == "1\n2\ny\n"
    assert not machine.run(r"printf '\xff'").finished.is_text
    assert not machine.run("seq 100000", kept_bytes=100).finished.whole
    assert machine.output(f"echo {'x' * 99_000} | wc -c") == "99001\n"


def test_a_time_limit_kills_the_command_and_spares_the_server(machine):
    machine.run(SERVE)
    done = machine.run("setsid sleep 600 & sleep 600", call=2, seconds=0.3).finished
    assert done.status is None
    until(lambda: not running(machine, "sleep"))
    assert machine.output(ASK) == "hello"


def test_commands_run_side_by_side_and_one_can_be_cancelled(machine):
    waiting = machine.loop.create_task(machine.start("touch begun; sleep 600", call=2))
    assert machine.output("until [ -e begun ]; do sleep 0.01; done; echo seen") == "seen\n"
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        machine.wait(waiting)
    until(lambda: not running(machine, "sleep"))
    assert machine.run("true").notes == ()


def test_a_command_cannot_kill_the_runner(machine):
    machine.run("kill -INT 1; kill -TERM 1; kill -STOP 1; kill -KILL 1")
    assert machine.run("true").notes == ()


def test_a_runner_that_hangs_is_killed_with_everything_in_it(machine, monkeypatch):
    monkeypatch.setattr(sandbox, "KILL_SECONDS", 0.05)
    machine.run(DAEMON)
    [runner] = [one for one in running(machine) if one.cmdline()[1:2] == ["-I"]]
    runner.suspend()
    ran = machine.run("true", seconds=0.05)
    assert ran.finished.status is None
    assert ran.notes == (ENDED,)
    until(lambda: not running(machine))


def test_nothing_outlives_the_task(machine):
    machine.run(DAEMON)
    until(lambda: running(machine, "sleep"))
    machine.wait(machine.sandboxes.end(1))
    until(lambda: not running(machine))
    assert machine.sandboxes.chains() == set()


def test_stopping_the_chain_kills_the_sandbox(machine):
    machine.run(DAEMON)
    process.kill_marked(process.marker(machine.home.root, 1))
    until(lambda: not running(machine))
    assert machine.run("true").notes == (RESTARTED,)


@pytest.mark.slow
def test_nothing_outlives_a_killed_service_and_the_model_is_told_once(machine):
    arguments = [machine.home.root, machine.project, f"{DAEMON} touch begun; sleep 600"]
    with subprocess.Popen([sys.executable, "-c", SERVICE, *arguments]) as service:
        try:
            until((machine.project / "begun").exists, seconds=IMPORT_PATIENCE)
        finally:
            service.kill()
    until(lambda: not running(machine))
    assert machine.sandboxes.chains() == {1}
    assert machine.run("true").notes == (RESTARTED,)
    assert machine.run("true").notes == ()


def test_the_proxy_port_and_forwarded_ports_lead_to_the_proxys_socket(machine):
    heard = []

    async def answer(reader, writer):
        heard.append((await reader.readuntil(b"\r\n\r\n")).splitlines()[0])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\nbody")
        writer.close()

    @contextlib.asynccontextmanager
    async def proxy(chain, workspace, path):
        async with await asyncio.start_unix_server(answer, path):
            yield

    machine.sandboxes.proxy = proxy
    send = r"exec 3<>/dev/tcp/127.0.0.1/${https_proxy##*:}; printf 'ASK\r\n\r\n' >&3; tail -1 <&3"
    assert machine.output(send) == "body"
    assert machine.output(ASK, forward=[8000]) == "body"
    assert heard == [b"ASK", b"CONNECT 127.0.0.1:8000 HTTP/1.1"]


def test_tmp_is_the_tasks_own_and_lasts_until_it_ends(machine):
    folder = policy.temporary(machine.home.root, 1, machine.project)
    machine.put(folder / "note", "kept")
    assert machine.sandboxes.chains() == {1}
    machine.run("mkdir -p /tmp/a/b; chmod 500 /tmp/a")
    machine.wait(machine.sandboxes.close())
    assert machine.output("cat /tmp/note") == "kept"
    assert "kept" not in machine.output("cat /tmp/note", chain=2)
    machine.wait(machine.sandboxes.end(1))
    assert not folder.exists()


def test_caches_are_pruned_only_when_old_and_unused(machine):
    machine.run("mkdir ~/.cache/kept; chmod 500 ~/.cache")
    later = time.time() + 1000

    def prune(before):
        machine.wait(machine.sandboxes.prune_caches(before))
        return list(machine.home.root.glob(".state/sealed/caches/*"))

    assert prune(later)
    machine.wait(machine.sandboxes.end(1))
    assert prune(later - 2000)
    assert not prune(later)


def test_it_tells_whether_a_command_left_a_process(machine):
    machine.run("true")
    assert not machine.sandboxes.has_processes(machine.project)
    machine.run("sleep 1000 >/dev/null 2>&1 &")
    assert machine.sandboxes.has_processes(machine.project)
