"""The dashboard of a running team. tests/channels/web/conftest.py offers these as fixtures.

    def test_a_page(team, dashboard):
        team.hire("ops")
        dashboard.start()
        assert "ops" in dashboard.get("/").text  # a signed-in client; `post` adds the CSRF token
        page = dashboard.page("/cards")  # a signed-in page in Chromium, or the test is skipped

A script error, a breach of the content policy or a request to another host fails the test.
"""

import re
import shutil

import httpx
import pytest

from bot.channels.web import hosting
from tests.support.waiting import PATIENCE

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Dashboard:
    def __init__(self, team, browser):
        self.team, self._browser = team, browser
        self.http = httpx.Client(trust_env=False, timeout=PATIENCE)
        self._contexts, self.complaints = [], []

    def start(self, **web):
        self.team.configure(web={"enabled": True, "port": 0} | web)
        self.team.start()
        self.find()
        assert self.enter(self.link()).status_code == 303
        return self

    def find(self):
        """Waits for the dashboard, whose port is new after each start."""

        async def address(app):
            return hosting.is_served(app.rt) and await app.rt.journal.read.key_values.get(
                hosting.ADDRESS
            )

        self.url = self.team.wait(lambda: self.team.run(address), "the dashboard")

    def link(self):
        link = self.team.run(lambda app: hosting.link(app.rt))
        self.team.secrets.add(link.partition("#")[2])
        return link

    def enter(self, link):
        key = link.partition("#")[2]
        return self.http.post(f"{self.url}/enter", data={"key": key}, headers={"Origin": self.url})

    def get(self, path, **more):
        return self.http.get(self.url + path, **more)

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/cards").text)[1]

    def post(self, path, /, files=None, **fields):
        data, headers = {"csrf": self.csrf} | fields, {"Origin": self.url}
        return self.http.post(self.url + path, data=data, files=files, headers=headers)

    def expect(self, path, text):
        """Waits for a page to hold the text, and gives its HTML."""
        __tracebackhide__ = True
        return self.team.wait(lambda: text in (html := self.get(path).text) and html, repr(text))

    def page(self, path="/", width=1280, height=800, theme="light", signed_in=True):
        size = {"width": width, "height": height}
        context = self._browser().new_context(viewport=size, color_scheme=theme)
        self._contexts.append(context)
        context.set_default_timeout(PATIENCE * 1000)
        for name, value in self.http.cookies.items() if signed_in else ():
            context.add_cookies([{"name": name, "value": value, "url": self.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda m: "Security Policy" in m.text and self.complaints.append(m.text))
        page.on("request", lambda r: r.url.startswith(self.url) or self.complaints.append(r.url))
        page.goto(self.url + path)
        return page

    def close(self):
        for context in self._contexts:
            context.close()
        self.http.close()
        assert not self.complaints


@pytest.fixture(scope="module")
def chromium():
    """Playwright runs an event loop on this thread, so it must not outlive the module."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*QUIET, NO_NAMES])
        yield browser
        browser.close()


@pytest.fixture
def dashboard(team, request):
    dashboard = Dashboard(team, lambda: request.getfixturevalue("chromium"))
    yield dashboard
    dashboard.close()
