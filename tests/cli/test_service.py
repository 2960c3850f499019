import plistlib
import shutil
import subprocess

import pytest

from bot.cli import service
from bot.cli.common import Refusal
from tests.support.replies import Reply

LAUNCHCTL = """
label=$(basename "${3:-$2}" .plist)
job="$HOME/job-$label"
case $1 in
bootstrap)
    if [ -e "$job" ]; then echo "Bootstrap failed: 5: Input/output error" >&2; exit 5; fi
    echo running > "$job" ;;
bootout)
    [ -e "$job" ] || exit 3
    echo stopping > "$job" ;;
print)
    [ -e "$job" ] || exit 113
    echo "state = $(cat "$job")"
    if grep -q stopping "$job" && [ ! -e "$HOME/stuck" ]; then rm "$job"; fi ;;
esac
"""
"""As with launchd, a job outlasts `bootout`: here, until it has been seen stopping once."""


@pytest.fixture
def manager(team, tmp_path, monkeypatch):
    """Stand-ins for the service managers, which note how they were called."""
    team.hire("ops")
    home = tmp_path / 'odd 100% "$HOME"'
    shutil.copytree(team.home, home)
    for name in ("systemctl", "loginctl", "launchctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "{name} $*" >> "$HOME/calls"\n')
        (tmp_path / name).chmod(0o755)
    with (tmp_path / "launchctl").open("a") as script:
        script.write(LAUNCHCTL)
    for name in ("XDG_CONFIG_HOME", "ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RETINUE_HOME", str(home))
    monkeypatch.setattr("sys.platform", "linux")
    return tmp_path


def test_two_independent_units_are_installed_and_removed(manager):
    service.install()
    units = list(manager.glob(".config/systemd/user/*.service"))
    assert len(units) == 2 and not any("Requires" in unit.read_text() for unit in units)
    assert (manager / "calls").read_text().count("systemctl --user enable retinue") == 2
    service.uninstall()
    assert not any(unit.exists() for unit in units)


def test_a_mistyped_folder_of_units_is_refused(manager, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "~typo/config")
    with pytest.raises(Refusal, match="~typo is no user's home"):
        service.install()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(manager):
    service.install()
    units = list(manager.glob(".config/systemd/user/*.service"))
    verify = ["systemd-analyze", "verify", "--man=no", *units]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert done.returncode == 0 and "retinue" not in done.stdout + done.stderr


def test_a_mac_gets_two_agents(manager, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    service.install()
    agents = [plistlib.loads(p.read_bytes()) for p in manager.glob("Library/LaunchAgents/*")]
    assert {agent["ProgramArguments"][-3] for agent in agents} == {"run", "watchdog"}
    assert (manager / "calls").read_text().count("launchctl bootstrap") == 2


def test_installing_over_running_agents_leaves_them_running(manager, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr(service, "POLL_SECONDS", 0)
    service.install()
    service.install()
    assert [job.read_text() for job in manager.glob("job-*")] == ["running\n", "running\n"]


def test_an_agent_that_will_not_stop_is_reported(manager, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr(service, "UNLOAD_SECONDS", 0)
    service.install()
    (manager / "stuck").touch()
    with pytest.raises(Refusal, match="has not stopped retinue"):
        service.install()


def test_a_secret_that_only_this_shell_has_is_refused(manager, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-only-here")
    with pytest.raises(Refusal, match="ANTHROPIC_API_KEY"):
        service.install()


@pytest.mark.slow
def test_sigterm_in_mid_turn_loses_nothing_and_the_log_is_a_file(team):
    ops = team.hire("ops")
    team.model.on("ops", "think", Reply("never", held="start"), "Thought")
    team.spawn(fresh=True)
    ops.say("think")
    team.wait(lambda: team.model.prompts, "the request", 60)
    process = team.service.process
    team.stop()
    team.start()
    assert ops.expect("Thought") and process.returncode == 0
    assert "Serving" in team.read(".state/logs/service.log")
