"""Real commands under bubblewrap."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bot.tools.sandbox import available, wrap

pytestmark = pytest.mark.skipif(not available(), reason="bubblewrap does not work here")


@pytest.fixture
def workspace(tmp_path: Path) -> Path:
    """It holds the home, which is the harder case."""
    for name in ("home/.env", "home/backups/old", "home/config.yaml", ".git/hooks/x"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"<{name}>")
    return tmp_path


def wrapped(script: str, workspace: Path, writable: bool, network: bool = False) -> list[str]:
    home = workspace / "home"
    return wrap(
        ["bash", "-c", script],
        workspace=workspace,
        writable=writable,
        network=network,
        hidden=[home / ".env", home / "backups", home / "absent"],
        home=home,
    )


def run(argv: list[str]) -> str:
    env = {"PATH": os.environ["PATH"], "GIVEN": "given"}
    return subprocess.run(argv, env=env, capture_output=True, text=True, timeout=30).stdout


@pytest.mark.parametrize("writable", [False, True])
def test_only_a_writable_workspace_changes(workspace: Path, writable: bool) -> None:
    run(wrapped("touch new home/new .git/hooks/new; mv home moved", workspace, writable))
    assert list(workspace.rglob("new")) == ([workspace / "new"] if writable else [])
    assert (workspace / "home").exists()


@pytest.mark.parametrize("writable", [False, True])
def test_secrets_are_hidden_and_the_environment_is_kept(workspace: Path, writable: bool) -> None:
    script = "cat home/.env home/backups/old home/config.yaml; echo $GIVEN"
    assert run(wrapped(script, workspace, writable)) == "<home/config.yaml>given\n"


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_there_only_when_asked_for(workspace: Path, network: bool) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f": > /dev/tcp/127.0.0.1/{server.getsockname()[1]} && echo reached"
        assert bool(run(wrapped(script, workspace, False, network))) == network


@pytest.mark.parametrize("writable", [False, True])
def test_only_read_only_commands_see_other_processes(workspace: Path, writable: bool) -> None:
    with subprocess.Popen([sys.executable, "-c", "input()", "marker"], stdin=subprocess.PIPE) as p:
        seen = run(wrapped(f"cat /proc/{p.pid}/cmdline", workspace, writable))
        p.communicate(b"\n")
    assert ("marker" in seen) != writable


@pytest.mark.parametrize("writable", [False, True])
def test_killing_the_process_group_ends_everything(workspace: Path, writable: bool) -> None:
    argv = wrapped("sleep 60 & echo up; sleep 60", workspace, writable)
    with subprocess.Popen(argv, stdout=subprocess.PIPE, process_group=0) as process:
        assert process.stdout and process.stdout.readline() == b"up\n"
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=10)  # returns once no process holds the pipe


def test_what_the_home_links_to_in_the_workspace_stays_as_it_is(workspace: Path) -> None:
    (workspace / "ship.yaml").write_text("kept")
    (workspace / "home/pipelines").mkdir()
    (workspace / "home/pipelines/ship.yaml").symlink_to(workspace / "ship.yaml")
    script = "echo changed > ship.yaml; rm ship.yaml; cat ship.yaml"
    assert run(wrapped(script, workspace, True)) == "kept"
