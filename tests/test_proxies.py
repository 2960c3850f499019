"""The real program, where Telegram and the model can be reached only through a proxy."""

import socket

import pytest

from bot.home import terminal
from tests.gate.steps import begin, results, shell
from tests.support import proxy as proxies
from tests.support.replies import call
from tests.tools.test_mcp import remote_server

pytestmark = pytest.mark.slow

proxy = proxies.proxy


@pytest.fixture
def remote(team):
    chat = team.hire("ops")
    team.configure(
        providers={"anthropic": {"base_url": team.model.url.replace("127.0.0.1", "model.test")}},
        telegram={"api_url": team.telegram.url.replace("127.0.0.1", "telegram.test")},
    )
    return chat


def test_a_socks_proxy_in_the_shell_carries_a_turn_and_keeps_its_password(team, remote, proxy):
    team.environ["all_proxy"] = proxy.url("socks")
    team.spawn()
    begin(team, remote, shell("printenv ALL_PROXY"))
    remote.tap("Approve")
    [result] = results(team, remote)
    assert set(proxy.hosts) == {"telegram.test", "model.test"}
    assert result.startswith("socks5h://ann:[secret:")
    assert "w0rd" not in team.read(".state/logs/service.log")


def test_an_http_proxy_in_dot_env_leaves_a_loopback_model_direct(team, remote, proxy):
    team.configure(providers={"anthropic": {"base_url": team.model.url}})
    team.write(".env", f"{team.read('.env')}\nHTTP_PROXY='{proxy.url('http')}'\n", 0o600)
    team.spawn()
    remote.say("hi")
    remote.expect("ok")
    assert set(proxy.hosts) == {"telegram.test"}


def test_the_installed_watchdog_uses_the_proxy_of_the_installing_shell(team, remote, proxy):
    folder = team.home.parent
    for name in ("systemctl", "loginctl", "launchctl"):
        team.write(f"../bin/{name}", '#!/bin/sh\n[ "$1" != print ]\n', 0o755)
    team.environ["PATH"] = f"{folder}/bin:{team.environ['PATH']}"
    team.environ["ALL_PROXY"] = proxy.url("socks5h")
    assert team.cli("service", "install").returncode == 0
    units = [*folder.glob(".config/systemd/user/*"), *folder.glob("Library/LaunchAgents/*")]
    assert [terminal.SERVICE in unit.read_text() for unit in units] == [True, True]
    assert not any("w0rd" in unit.read_text() for unit in units)
    del team.environ["ALL_PROXY"]
    team.environ[terminal.SERVICE] = "1"
    assert team.cli("watchdog", "--once").returncode == 1
    assert proxy.hosts == ["telegram.test"]
    assert len(remote.messages) == 1


def test_an_unusable_proxy_in_the_shell_is_named(team, remote):
    team.environ["ALL_PROXY"] = "socks4://127.0.0.1:1"
    done = team.cli("run")
    assert "ALL_PROXY must begin with" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("protocol", "provider"), [("http", "openai"), ("socks5", "groq")])
def test_the_openai_sdk_uses_the_proxy(team, proxy, protocol, provider):
    team.use(provider)
    team.hire("ops")
    url = team.model.url.replace("127.0.0.1", "model.test")
    team.configure(providers={provider: {"base_url": f"{url}/{provider}/v1"}})
    team.environ["ALL_PROXY"] = proxy.url(protocol)
    team.model.default = call("recall", query="test")
    assert f"✓ {provider}/big made a tool call" in team.cli("doctor", "--live").stdout
    assert set(proxy.hosts) == {"model.test"}


@pytest.mark.parametrize(
    ("protocol", "kind", "path"), [("http", "streamable-http", "mcp"), ("socks5", "sse", "sse")]
)
def test_a_remote_mcp_server_is_reached_through_the_proxy(team, proxy, protocol, kind, path):
    team.hire("ops", mcp=["notes"])
    team.environ["ALL_PROXY"] = proxy.url(protocol)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        headers = {"Host": f"127.0.0.1:{port}"}  # the server refuses any other name
        server = {"type": kind, "url": f"http://notes.test:{port}/{path}", "headers": headers}
        team.configure(mcpServers={"notes": server})
        with remote_server(team, kind, listener):
            done = team.cli("doctor")
    assert "✓ The MCP server notes" in done.stdout
    assert set(proxy.hosts) == {"notes.test"}
