"""A persona's view of the settings hides values by their position, whatever they look like."""

import pytest

from bot.home import settings_view, starter
from bot.home.schema import HomeError


@pytest.mark.parametrize(
    "text",
    [
        "mcpServers: {a: {command: run, env: {LOGIN: plum}}}",
        "mcpServers: {a: {command: run, environment: {cwd: plum}}}",
        "mcpServers: {a: {command: run, args: [--pin, plum]}}",
        "mcpServers: {a: {command: run --pin plum}}",
        "mcpServers: {a: {command: [run, plum]}}",
        "mcpServers: {a: {command: run, env: {A: '${A:-plum}'}}}",
        'mcpServers: {a: {command: run, env: {A: "plum\\tplum"}}}',
        "mcpServers:\n  a:\n    command: run\n    env:\n      A: |\n        plum\n        plum\n",
        "mcpServers: {a: {url: 'http://a.test/mcp', headers: {X-Pin: plum}}}",
        "mcpServers: {a: {url: 'http://a.test/s/plum/mcp'}}",
        "mcpServers: {a: {url: 'http://a.test?pin=plum'}}",
        "mcpServers: {a: {transport: {url: 'http://a.test', headers: {A: plum}}}}",
        "mcpServers: {a: {url: 'http://a.test', oauth: {clientId: me, clientSecret: plum}}}",
        "secretary: &same plum\nmcpServers: {a: {command: run, args: [*same]}}",
        "telegram: {api_url: 'http://plum:plum@a.test'}",
        "providers: {anthropic: {base_url: 'http://a.test/plum'}}",
        "timezone: UTC  # plum\n# mcpServers: {a: {env: {A: plum}}}",
    ],
)
def test_a_key_is_hidden_wherever_it_may_stand(text):
    assert "plum" not in settings_view.of_config(text)


def test_everything_else_stays_as_it_was_typed():
    text = (
        "secretary: 側用人\nbudget:\n  daily:   5\nmcpServers:\n"
        "  a: {url: 'http://a.test:81/mcp', headers: {Authorization: 'Bearer ${A}'}}\n"
        "  b: {command: npx, disabled: true, env: {B: 'plum'}}\n"
    )
    assert settings_view.of_config(text) == text.replace("plum", "[secret:hidden]")


def test_settings_with_a_misspelt_name_are_not_shown():
    with pytest.raises(HomeError):
        settings_view.of_config("budget: {api_key: plum}")


def test_an_address_in_a_persona_s_file_loses_its_credentials():
    view = settings_view.of_persona_file("Watch https://me:plum@a.test/feed?pin=plum daily.")
    assert view == "Watch https://[secret:hidden]@a.test/feed?[secret:hidden] daily."


def test_nothing_is_hidden_in_the_starter_home():
    config = starter.CONFIG.format(zone="UTC")
    assert settings_view.of_config(config) == config
    for path in starter.source().glob("personas/*.md"):
        text = path.read_text(encoding="utf-8")
        assert settings_view.of_persona_file(text) == text
