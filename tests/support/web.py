"""A web site and a search engine on the loopback interface, and names that lead only there.

def test_a_page_is_read(team, site):  # `site` is imported from here
    url = site.page("/post", "<p>Hello</p>")
    site.results = [("A post", url, "Says hello")]
    team.configure(web=site.settings)
"""

from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.tools.web import http
from tests.support.loopback import Loopback


class Site(Loopback):
    """It answers as SearXNG and as Brave too, with `results`: a title, URL and snippet each."""

    def __init__(self):
        super().__init__()
        self.routes = {"/search": self._searxng, "/res/v1/web/search": self._brave}
        self.results, self.queries, self.requests, self.lookups = [], [], [], []
        self.searches_allowed = None  # by SearXNG's limiter; None for an address in `pass_ip`
        private = [f"127.0.0.1:{self.server_port}"]
        self.settings = {"search": "searxng", "search_url": self.url, "private": private}

    def at(self, path, host="site.test"):
        return f"http://{host}:{self.server_port}{path}"

    def route(self, path, answer):
        """`answer` is given the connection. Returns the address."""
        self.routes[path] = answer
        return self.at(path)

    def page(self, path, body, kind="text/html; charset=utf-8", status=200, headers=None):
        data = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": kind} | (headers or {})
        return self.route(path, lambda connection: connection.send(status, data, headers))

    def text(self, path, body):
        return self.page(path, body, "text/plain")

    def redirect(self, path, target):
        return self.page(path, "", status=302, headers={"Location": target})

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    async def resolve(self, host):
        self.lookups.append(host)
        if not host.rstrip(".").endswith(".test"):
            raise OSError("no such name")
        return [ip_address("127.0.0.1")]

    def respond(self, connection):
        self.requests.append((connection.path, connection.headers))
        answer = self.routes.get(urlsplit(connection.path).path)
        answer(connection) if answer else connection.send(404, b"nothing here")

    def _found(self, connection, snippet):
        self.queries += parse_qs(urlsplit(connection.path).query)["q"]
        return [dict(zip(("title", "url", snippet), row, strict=True)) for row in self.results]

    def _searxng(self, connection):
        """As with the limiter on, which looks at the headers and then counts the searches."""
        assert "format=json" in connection.path
        headers = connection.headers
        welcome = (
            "text/html" in headers.get("Accept", "")
            and "gzip" in headers.get("Accept-Encoding", "")
            and headers.get("Accept-Language")
        )
        if not welcome or len(self.queries) == self.searches_allowed:
            connection.send(429, b"Too Many Requests")
        else:
            connection.send(200, {"results": self._found(connection, "content")})

    def _brave(self, connection):
        connection.send(200, {"web": {"results": self._found(connection, "description")}})


@pytest.fixture
def site(monkeypatch):
    """Every name under .test leads to it, and no other name leads anywhere."""
    site = Site()
    monkeypatch.setattr(http, "resolve", site.resolve)
    yield site
    site.server_close()
    assert not site.complaints, site.complaints
