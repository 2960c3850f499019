"""What a command inherits from the owner's terminal, and that it never waits for a person."""

import json
import shutil
import socket
import subprocess
import tempfile

import pytest

from bot.home import terminal
from tests.gate.steps import begin, needs_sandbox, put, results, shell, started

RULES = """
commands:
  - {command: printenv, pass: printenv, ask: printenv x}
  - {command: env -0, writes: true, pass: env -0, ask: env x}
"""
TERMINAL = {
    "LC_TIME": "C",
    "JAVA_HOME": "/opt/java",
    "GIT_AUTHOR_NAME": "Ann",
    "SSH_AUTH_SOCK": "/nowhere/agent",
    "AWS_PROFILE": "blog",
    "GIT_EXTERNAL_DIFF": "meld",
    "HTTPS_PROXY": "http://ann:hunter22@127.0.0.1:1",
    "GH_TOKEN": "not-for-commands",
    "DATABASE_URL": "postgres://ann:pw@db.test/blog",
    "BASH_ENV": "/nowhere/rc",
}
TOOLCHAIN = {"LC_TIME", "JAVA_HOME", "GIT_AUTHOR_NAME", "HTTPS_PROXY"}


@pytest.fixture
def agent():
    """A socket where an ssh-agent would keep its own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/agent")
        yield f"{folder}/agent"


@pytest.mark.slow
def test_a_command_inherits_more_the_more_the_owner_has_seen(team, monkeypatch):
    for name, value in TERMINAL.items():
        monkeypatch.setenv(name, value)
    team.write("whitelist.yaml", RULES)
    ops = started(team, grants={"commands": ["./show"]})
    put(team, "show", "#!/bin/sh\nenv\n").chmod(0o755)
    begin(team, ops, shell("printenv"), shell("./show"), shell("env -0"), shell("env"))
    ops.tap("Approve")
    reading, granted, ruled, approved = (
        {name for name in TERMINAL if f"{name}=" in result} for result in results(team, ops)
    )
    assert reading == {"LC_TIME"}
    assert granted == TOOLCHAIN
    assert ruled == TOOLCHAIN | {"SSH_AUTH_SOCK"}
    assert approved == TERMINAL.keys() - {"GH_TOKEN", "DATABASE_URL", "BASH_ENV"}


@pytest.mark.parametrize(
    ("name", "value", "withheld"),
    [
        ("AWS_SECRET_ACCESS_KEY", "/abc/def", True),
        ("PGPASSWORD", "pw", True),
        ("BW_SESSION", "abc", True),
        ("SLACK_WEBHOOK_URL", "https://hooks.test/abc", True),
        ("HEADERS", "Authorization: Bearer abcdefgh", True),
        ("COPY", "a copy of deploy-key-0001", True),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__, False),
        ("TOKENIZERS_PARALLELISM", "false", False),
        ("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere/bus", False),
    ],
)
def test_credentials_are_told_from_settings(name, value, withheld):
    shared = terminal.shareable({name: value}, {"DEPLOY_KEY": "deploy-key-0001"})
    assert (name not in shared) == withheld


def test_the_service_uses_the_saved_terminal_and_the_agent_of_this_login(team, agent, monkeypatch):
    saved = {"AWS_PROFILE": "blog", "SSH_AUTH_SOCK": "/nowhere/agent"}
    team.write(".state/terminal.json", json.dumps(saved))
    monkeypatch.setenv(terminal.SERVICE, "1")
    monkeypatch.setenv("SSH_AUTH_SOCK", agent)
    ops = started(team)
    begin(team, ops, shell("printenv AWS_PROFILE SSH_AUTH_SOCK"))
    ops.tap("Approve")
    assert results(team, ops) == [f"blog\n{agent}"]


def test_a_failure_says_that_the_agent_is_gone(team, ops, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "/nowhere/agent")
    begin(team, ops, shell("exit 2"))
    ops.tap("Approve")
    assert "No ssh-agent listens" in results(team, ops)[0]


@needs_sandbox
def test_an_approved_command_sees_the_agent_from_the_sandbox(team, agent, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", agent)
    ops = started(team, sandbox="workspace")
    begin(team, ops, shell('test -S "$SSH_AUTH_SOCK" && echo seen'))
    ops.tap("Approve")
    assert results(team, ops) == ["seen"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_nothing_waits_at_an_editor_a_pager_or_a_prompt(team, ops, monkeypatch):
    waits = put(team, "waits", "#!/bin/sh\nsleep 600\n")
    waits.chmod(0o755)
    monkeypatch.setenv("HOME", str(waits.parent))
    for name in ("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(waits))
    put(team, ".gitconfig", f"[user]\nname=Ann\nemail=a@a.test\n[core]\naskPass={waits}\n")
    subprocess.run(["git", "init", "-q"], cwd=waits.parent, check=True)
    lines = [
        "git commit --allow-empty",
        "git commit --allow-empty -qm one && git commit --allow-empty --amend && git -p log",
        "echo url=https://git.test | git credential fill",
        'eval "$EDITOR notes"',
        "read -r answer < /dev/tty",
    ]
    begin(team, ops, *map(shell, lines))  # one to a reply, since a failure holds back the rest
    for _ in lines:
        ops.tap("Approve")
    unworded, amended, password, edited, asked = results(team, ops)
    assert "No editor" in unworded
    assert "exit status 1" in unworded
    assert "Author: Ann" in amended
    assert "prompts disabled" in password
    assert "No editor" in edited
    assert "/dev/tty" in asked


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")
def test_vim_fails_unless_it_is_scripted(team, ops):
    notes = put(team, "notes", "old\n")
    begin(team, ops, shell("vim notes"), shell("vim -es -c s/old/new/ -c wq notes"))
    ops.tap("Approve")
    ops.tap("Approve")
    assert "No editor" in results(team, ops)[0]
    assert notes.read_text() == "new\n"
