"""The wizard's choice of provider, with its questions answered from a list."""

import os
import sys
from functools import partial
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
import questionary

from bot.app import load
from bot.cli import provider
from bot.home.providers import FIELDS
from bot.home.settings import Settings
from bot.models.providers import Providers
from tests.support.claude import API_KEY

SERVED = [name for name in provider.OFFERED if name != "claude-code"]


@pytest.fixture
def choose(team, monkeypatch):
    """Gives the home that results. It starts with no key, and with every address on loopback."""
    team.use("anthropic", *SERVED)
    team.hire("ops", shared=True)
    team.write(".env", "")
    team.write("config.yaml", f"# Mine\n{team.read('config.yaml')}digest:\n  at: 9:30  # early\n")
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))

    def choose(*answers):
        left = [*answers]
        question = SimpleNamespace(unsafe_ask=lambda: left.pop(0))
        for kind in ("text", "password", "confirm"):
            monkeypatch.setattr(questionary, kind, lambda *_, **__: question)
        provider.set_up(team.home)
        assert not left
        return load(team.home).now

    return choose


def test_every_provider_that_can_chat_is_offered():
    assert set(provider.OFFERED) == set(FIELDS) - {"command"}


@pytest.mark.parametrize("name", ["openai", "openrouter", "gemini", "groq", "minimax"])
def test_a_hosted_preset_takes_a_key_and_its_middle_model(team, choose, name):
    middle = Settings().resolve(f"{name}/middle")
    team.model.names = ["other", middle.partition("/")[2]]
    home = choose("nonsense", name, "sk-mistyped", API_KEY)
    assert home.settings.model == middle and home.secrets == {f"{name.upper()}_API_KEY": API_KEY}
    assert "# Mine" in team.read("config.yaml") and "9:30  # early" in team.read("config.yaml")
    assert choose().settings == home.settings


def test_a_preset_whose_usual_model_is_gone_lists_what_there_is(choose):
    assert choose("groq", API_KEY, "9", "small", "").settings.model == "groq/small"


def test_a_skipped_key_changes_nothing(team, choose):
    before = team.read("config.yaml")
    assert not provider.is_ready(choose("openai", "")) and team.read("config.yaml") == before


def test_a_server_that_fails_leads_back_to_the_list(team, choose, capsys):
    team.model.names = []
    failing = ["ollama", "", "llama.cpp", "localhost:1", "llama.cpp", f"{team.model.url}/none"]
    home = choose(*failing, "8", f"{team.model.url}/llama.cpp/v1", "a.gguf")
    shown = capsys.readouterr().out
    assert home.settings.model == "llama.cpp/a.gguf" and shown.count("That does not work") == 3
    assert "ollama pull" in shown and "http://" in shown


def test_any_compatible_server_can_be_given_a_key(team, choose):
    team.model.names = ["org/model:#1"]
    home = choose("compatible", f"{team.model.url}/groq/v1", True, API_KEY, "")
    assert home.settings.model == "compatible/org/model:#1" and provider.is_ready(home)
    assert home.secrets[home.settings.providers.compatible.key_env] == API_KEY


def test_claude_code_is_used_only_after_the_risk_is_accepted(choose, capsys, monkeypatch):
    signed_in = SimpleNamespace(verify=AsyncMock())
    monkeypatch.setattr(provider, "Providers", partial(Providers, {"claude-code": signed_in}))
    assert not provider.is_ready(choose("claude-code", False, "", ""))
    assert "without notice" in capsys.readouterr().out and not signed_in.verify.called
    home = choose("claude-code", True)
    assert home.settings.model == "claude-code/sonnet" and signed_in.verify.called
    assert provider.is_ready(home) and not home.secrets
