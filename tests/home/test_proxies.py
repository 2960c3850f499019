"""Proxy settings, as people type them."""

import os

import httpx
import httpx2
import pytest

from bot.home import proxies
from bot.home.loader import Loader
from bot.home.schema import HomeError
from bot.home.secrets import Redactor, parse_env

PROXY = "http://proxy.test:3128"


@pytest.fixture
def environ(monkeypatch):
    """A process environment without proxies, which the test may change freely."""
    monkeypatch.setattr(proxies, "_replaced", {})
    for name in proxies.NAMES:
        monkeypatch.setenv(name, "")  # so that it is put back afterwards
        monkeypatch.delenv(name)
    return os.environ


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("proxy.test:3128", PROXY),
        (" HTTP://proxy.test:3128/ ", PROXY),
        ("socks://127.0.0.1:7890/", "socks5h://127.0.0.1:7890"),
        ("socks5h://[::1]", "socks5h://[::1]:1080"),
        ("http://ann:p@ss/#@proxy.test", "http://ann:p%40ss%2F%23@proxy.test"),
        ("http://ann:p%40ss@proxy.test", "http://ann:p%40ss@proxy.test"),
    ],
)
def test_an_address_is_cleaned(typed, meant):
    assert proxies.cleaned("ALL_PROXY", typed) == meant


@pytest.mark.parametrize("typed", ["socks4://ann:hunter22@a.test", "http://ann:hunter22@a.test:x"])
def test_an_unusable_address_is_a_fault_that_quotes_no_password(typed):
    with pytest.raises(HomeError, match="ALL_PROXY") as caught:
        parse_env(".env", f"ALL_PROXY={typed}\n")
    assert "hunter22" not in str(caught.value)


@pytest.mark.parametrize(
    ("host", "direct"),
    [
        ("localhost", True),
        ("127.0.0.2", True),
        ("::1", True),
        ("10.1.2.3", True),
        ("fd00::1", True),
        ("wiki.corp.test", True),
        ("corp.test", True),
        ("notcorp.test", False),
        ("11.1.2.3", False),
    ],
)
def test_loopback_and_no_proxy_go_direct(host, direct):
    found = proxies.read({"ALL_PROXY": PROXY, "NO_PROXY": "*.corp.test, 10.0.0.0/8,fc00::/7"})
    assert found.route("https", host, 443) == (None if direct else PROXY)


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_the_libraries_accept_and_follow_what_is_exported(environ, library):
    typed = "*.corp.test,10.0.0.0/8,fc00::/7,[::1],<local>"
    found = proxies.read({"all_proxy": "socks://127.0.0.1:1", "no_proxy": typed})
    proxies.export(found, "base_url: http://10.1.2.3:11434")
    with library.Client() as client:

        def is_direct(host):
            return client._transport_for_url(library.URL(f"http://{host}")) is client._transport

        assert all(map(is_direct, ["localhost:1", "127.0.0.1", "[::1]", "10.1.2.3", "a.corp.test"]))
        assert not is_direct("api.test")


def test_the_shell_overrides_dot_env_in_either_case(team, environ):
    team.hire("ops")
    team.add_secret("https_proxy", "http://stored.test")
    environ["HTTPS_PROXY"] = PROXY
    Loader(team.home)
    assert environ["https_proxy"] == PROXY


def test_a_proxy_removed_from_dot_env_is_dropped(team, environ):
    team.hire("ops")
    before = team.read(".env")
    team.write(".env", f"{before}\nHTTPS_PROXY={PROXY}\n")
    loader = Loader(team.home)
    assert environ["https_proxy"] == PROXY
    team.write(".env", before)
    loader.reload()
    assert not proxies.NAMES & environ.keys()


def test_only_the_password_is_a_secret():
    redact = Redactor()
    redact.learn({"ALL_PROXY": "http://ann:p%40ssword@a.test", "NO_PROXY": "localhost,127.0.0.1"})
    assert redact("p@ssword p%40ssword YW5uOnBAc3N3b3Jk").split() == ["[secret:ALL_PROXY]"] * 3
    assert redact("a.test localhost,127.0.0.1") == "a.test localhost,127.0.0.1"
