"""What the wizard says once it has installed the service."""

import os
import sys
from types import SimpleNamespace

import pytest

from bot.app import load
from bot.channels.live_check import service as polling
from bot.cli import service, wizard
from bot.cli.common import Refusal
from tests.support.botapi import ApiError
from tests.support.replies import HttpError, call

RUNNING = "Your team is running"


@pytest.fixture
def finish(team, monkeypatch):
    """Runs the wizard's last step. Installing starts the real service, on a thread."""
    team.hire("secretary", shared=True)
    team.model.default = call("recall", query="test")
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BOT_TOKEN"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(wizard, "confirm", lambda *_: True)
    monkeypatch.setattr(service, "install", team.start)
    return lambda: wizard._handed_to_service(load(team.home).now)


def test_the_team_is_running_when_the_model_works_and_the_service_polls(team, finish, capsys):
    assert finish()
    assert RUNNING in capsys.readouterr().out
    team.shared.expect("Test card")


def test_a_model_that_refuses_is_not_a_running_team(team, finish, capsys):
    team.model.default = HttpError(400, "invalid_request_error", "No tools for you")
    with pytest.raises(Refusal, match="cannot answer yet"):
        finish()
    shown = capsys.readouterr().out
    assert "No tools for you" in shown and RUNNING not in shown


def test_a_service_that_never_starts_is_not_a_running_team(finish, capsys, monkeypatch):
    monkeypatch.setattr(service, "install", lambda: None)
    monkeypatch.setattr(wizard, "START_SECONDS", 0)
    monkeypatch.setattr(polling, "WAIT_SECONDS", 0)
    with pytest.raises(Refusal):
        finish()
    assert "✗ The service is not running" in capsys.readouterr().out


@pytest.mark.slow
def test_a_service_that_cannot_poll_is_not_a_running_team(team, finish, capsys, monkeypatch):
    team.shared.bot.fail("getUpdates", ApiError(502, "Bad Gateway"), times=50)
    monkeypatch.setattr(polling, "WAIT_SECONDS", 0.5)
    with pytest.raises(Refusal):
        finish()
    assert "finished no poll for secretary" in capsys.readouterr().out
