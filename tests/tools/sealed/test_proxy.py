"""The sandbox's proxy, with servers and a resolver on loopback."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

import pytest

from bot.home import proxies
from bot.home.web_settings import Web
from bot.tools.sealed import dialing, registries
from bot.tools.sealed import proxy as sandbox_proxy
from bot.tools.sealed.hosts import Host
from bot.tools.web import http
from tests.support.proxy import proxy  # noqa: F401
from tests.support.web import site  # noqa: F401

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def no_upstream(monkeypatch):
    for name in proxies.NAMES:
        monkeypatch.delenv(name, raising=False)


def exchange(sent, allowed, private=()):
    """Send bytes to a proxy that allows these hosts, and return all that comes back."""

    async def opener(host, tunnel):
        if str(host) not in allowed:
            raise sandbox_proxy.NotAllowedError
        return await dialing.dial(host, Web(private=private), tunnel=tunnel)

    async def run(path):
        async with sandbox_proxy.serve(path, opener), asyncio.timeout(30):
            reader, writer = await asyncio.open_unix_connection(path)
            with contextlib.closing(writer):
                writer.write(sent.encode())
                return (await reader.read()).decode()

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        return asyncio.run(run(Path(folder, "proxy")))


def get(host, path="/page"):
    return f"GET http://{host}{path} HTTP/1.1\r\nHost: {host}\r\n\r\n"


def tunnel(host):
    inner = f"GET /page HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
    return f"CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n\r\n{inner}"


both = pytest.mark.parametrize("request_for", [get, tunnel])


@both
def test_a_host_allowed_by_its_own_address_answers(site, request_for):
    site.text("/page", "hello")
    host = f"127.0.0.1:{site.server_port}"
    assert exchange(request_for(host), [host]).endswith("hello")


@both
def test_another_port_of_an_allowed_host_is_refused_without_a_lookup(site, request_for):
    answer = exchange(request_for(f"site.test:{site.server_port}"), ["site.test:1"])
    assert answer.startswith("HTTP/1.1 403")
    assert not site.lookups
    assert not site.requests


@both
def test_an_allowed_name_must_not_lead_to_a_private_address(site, request_for):
    host = f"site.test:{site.server_port}"
    assert "leads to a private address" in exchange(request_for(host), [host])
    assert not site.requests


@both
def test_a_name_listed_as_private_is_looked_up_once(site, request_for):
    site.text("/page", "hello")
    host = f"site.test:{site.server_port}"
    assert exchange(request_for(host), [host], private=["site.test"]).endswith("hello")
    assert site.lookups == ["site.test"]


def test_a_connection_carries_one_request_under_the_checked_name(site):
    site.text("/page", "hello")
    host = f"127.0.0.1:{site.server_port}"
    first = f"GET http://{host}/page HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\n\r\n"
    assert "Connection: close" in exchange(first + get("other.test:80"), [host])
    [(_, headers)] = site.requests
    assert headers["Host"] == host
    assert "Proxy-Authorization" not in headers


def test_a_request_s_body_is_passed_on(site):
    site.route("/page", lambda connection: connection.send(200, connection.body))
    host = f"127.0.0.1:{site.server_port}"
    post = f"POST http://{host}/page HTTP/1.1\r\nHost: {host}\r\nContent-Length: 4\r\n\r\nbody"
    assert exchange(post, [host]).endswith("body")


@both
@pytest.mark.parametrize("protocol", ["http", "socks5"])
def test_the_owner_s_proxy_is_used_with_its_password(
    site, proxy, monkeypatch, protocol, request_for
):
    site.text("/page", "hello")
    monkeypatch.setenv("ALL_PROXY", proxy.url(protocol))
    host = f"only-behind-the-proxy.invalid:{site.server_port}"
    assert exchange(request_for(host), [host], private=[host]).endswith("hello")
    assert proxy.hosts == ["only-behind-the-proxy.invalid"]


@both
def test_the_owner_s_proxy_is_given_the_checked_address(site, proxy, monkeypatch, request_for):
    site.text("/page", "hello")
    monkeypatch.setattr(http, "is_public", lambda address: True)
    monkeypatch.setattr(http, "proxy_for", lambda *_: proxies.cleaned("", proxy.url("http")))
    host = f"site.test:{site.server_port}"
    assert exchange(request_for(host), [host]).endswith("hello")
    assert proxy.hosts == ["127.0.0.1"]


@pytest.mark.parametrize("sent", ["nonsense\r\n\r\n", "GET /page HTTP/1.1\r\nHost: a\r\n\r\n"])
def test_what_is_not_a_proxy_request_is_refused(sent):
    assert exchange(sent, []).startswith("HTTP/1.1 400")


@pytest.mark.parametrize(
    "text", ["a.test", "a.test:0", "a.test:70000", "user@a.test:1", "2130706433:1", "0x7f.1:1"]
)
def test_a_host_must_be_a_plain_name_or_address_with_a_port(text):
    with pytest.raises(ValueError):
        Host.parse(text)


def test_spellings_of_one_host_are_equal():
    assert Host.parse("A.Test.:443") == Host.of_url("https://a.test/x")
    assert str(Host.parse("a.test:80")) == "a.test:80"
    assert str(Host.parse("localhost:81")) == "127.0.0.1:81"
    assert str(Host.parse("[0:0::1]:81")) == "[::1]:81"


def test_pip_s_index_brings_its_download_host(tmp_path):
    index, downloads = registries.pip_defaults()
    known = registries.find("pip install a", tmp_path, {"HOME": str(tmp_path)})
    assert registries.with_companions([index], known) == [index, downloads]
    assert registries.with_companions([Host("a.test", 443)], known) == [Host("a.test", 443)]


def test_the_owner_s_registries_are_passed_in_without_logins(tmp_path):
    (tmp_path / ".pip").mkdir()
    (tmp_path / ".pip/pip.conf").write_text(
        "[global]\nindex-url = http://localhost:81/simple\nextra-index-url = https://u:p@a.test\n"
    )
    (tmp_path / ".npmrc").write_text("registry=https://n.test/\n//n.test/:_authToken=secret\n")
    known = registries.find(
        "curl -i http://127.0.0.1:82", tmp_path / "app", {"HOME": str(tmp_path)}
    )
    assert known.variables == {
        "PIP_INDEX_URL": "http://localhost:81/simple",
        "npm_config_registry": "https://n.test/",
    }
    assert known.loopback_ports == {81}
