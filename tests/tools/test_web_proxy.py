"""Pages and searches through a proxy. Every address here is a loopback one."""

import shutil

import pytest

from bot.home import proxies
from tests.gate.steps import begin, results
from tests.support import proxy as proxy_support
from tests.support import web
from tests.tools.test_web import online, read, search, serve_https

site = web.site
proxy = proxy_support.proxy


@pytest.fixture(params=["http", "socks5"])
def proxied(request, team, site, proxy, monkeypatch):
    """A chat whose web tools take the loopback site for a remote one."""
    chat = online(team, site, private=[*site.settings["private"], "listed.invalid"])
    chat.say("hi")
    chat.expect("ok")  # the other clients are built by now
    monkeypatch.setattr(proxies, "LOOPBACK", ())
    for name in proxies.NAMES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ALL_PROXY", proxy.url(request.param))
    return chat


@pytest.mark.slow
def test_the_proxy_gets_only_checked_addresses_and_listed_names(team, site, proxy, proxied):
    url = site.text("/x", "hello")
    private = f"http://site.test:{proxy.server_address[1]}/"
    names = [site.at("/x", "unknown.invalid"), site.at("/x", "listed.invalid")]
    page, redirected, unknown, listed = read(
        team, proxied, url, site.redirect("/away", private), *names
    )
    assert "hello" in page
    assert "Denied" in redirected
    assert "web.private" in unknown
    assert "hello" in listed
    assert proxy.hosts == ["127.0.0.1", "127.0.0.1", "listed.invalid"]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_https_goes_by_name_and_is_verified(team, site, proxy, proxied, tmp_path, monkeypatch):
    serve_https(site, tmp_path, monkeypatch)
    url = site.text("/x", "hello").replace("http:", "https:")
    right, wrong = read(team, proxied, url, url.replace("site.", "other."))
    assert "hello" in right
    assert "CERTIFICATE_VERIFY_FAILED" in wrong
    assert proxy.hosts == ["site.test", "other.test"]


def test_a_search_goes_through_the_proxy(team, site, proxy, proxied):
    site.results = [("A post", site.at("/x"), "Says hello")]
    begin(team, proxied, search())
    assert "Says hello" in results(team, proxied)[0]
    assert proxy.hosts == ["127.0.0.1"]
