"""Every address here leads to the test's own loopback server, or to nothing."""

import gzip
import shutil
import ssl
import subprocess
import time

import pytest

from bot.tools.web import http
from tests.gate.steps import begin, cards, results, started
from tests.support import pipelines, web
from tests.support.replies import HttpError, Reply, call, tool

site = web.site
ENDLESS = {"Content-Type": "text/plain", "Transfer-Encoding": "chunked"}
ARTICLE = """<html><head><meta charset="big5"><title>台灣 news</title></head><body>
<nav><a href="/">Front page</a></nav><script>track()</script>
<article><p>{}</p><p>More is in <a href="/next">the sequel</a> to this.</p></article></body></html>
""".format("The harbour opened again on Monday after the storm. " * 8)


def fetch(url, **more):
    return tool("web_fetch", url=url, **more)


def search(query="harbour"):
    return tool("web_search", query=query)


def online(team, site, **settings):
    team.configure(web=site.settings | settings)
    return started(team)


def read(team, chat, *urls):
    """The results of fetching addresses that the owner typed."""
    begin(team, chat, [fetch(url) for url in urls], task="read " + ", ".join(urls) + ".")
    return results(team, chat)


def logged(team):
    return team.run(lambda app: app.rt.journal.read.calls.log())


def test_a_page_comes_back_as_readable_outside_data(team, site):
    url = site.page("/news", ARTICLE.encode("big5"), "text/html")
    data = site.page("/data", '{"a": "<b>"}', "application/json")
    page, plain = read(team, ops := online(team, site), url, data)
    assert page.startswith(f'<data from="site.test">\nURL: {url}\n\nTitle: 台灣 news')
    assert "harbour opened" in page and site.at("/next") in page
    assert "Front page" not in page and "track()" not in page
    assert '\n{"a": "<b>"}\n' in plain and not cards(ops)
    assert (
        site.lookups == ["site.test"] * 2
    )  # once for each, so the checked address is the one used
    assert site.requests[0][1]["Host"] == f"site.test:{site.server_port}"


def test_what_cannot_be_read_is_a_failed_result(team, site):
    expected = {
        site.at("/gone"): "HTTP 404",
        site.page("/picture", b"\x89PNG", "image/png"): "image/png",
        site.redirect("/loop", "/loop"): "redirects more than",
        site.redirect("/file", "ftp://site.test/x"): "Only a valid http",
        site.route("/drop", lambda connection: connection.drop()): "could not be read",
        site.page("/junk", "junk", headers={"Content-Encoding": "gzip"}): "could not be read",
        "http://nowhere.invalid": "could not be looked up",
    }
    read(team, online(team, site), *expected)
    for done, words in zip(logged(team), expected.values(), strict=True):
        assert done.failed and words in done.result


def test_endless_and_inflating_pages_are_cut(team, site):
    def endless(connection):
        connection.begin(200, ENDLESS)
        while True:
            connection.chunk(b"x" * 1000)

    packed = gzip.compress(b"x" * 20_000_000)
    bomb = site.page("/bomb", packed, "text/plain", headers={"Content-Encoding": "gzip"})
    for text in read(team, online(team, site, max_bytes=5000), site.route("/x", endless), bomb):
        assert "\n" + "x" * 5000 + "\n[Only the first 5,000 bytes" in text


def test_a_dripping_page_meets_the_deadline(team, site):
    def drip(connection):
        connection.begin(200, ENDLESS)
        while True:
            connection.chunk(b"x")
            time.sleep(0.05)

    assert (
        "within 1 seconds" in read(team, online(team, site, seconds=1), site.route("/x", drip))[0]
    )


@pytest.mark.slow
def test_a_composed_address_asks_before_any_look_up_and_once_for_all_its_parts(team, site):
    team.configure(limits={"output_chars": 1000})
    url, ops = site.text("/long", "a" * 1000 + "the end") + "?d=1", online(team, site)
    begin(team, ops, fetch(url), fetch(url, start=1000), task=f"read {site.at('/long')}")
    assert url in ops.card().text and "carry data out" in ops.card().text and not site.lookups
    ops.tap("Approve")
    first, second = results(team, ops)
    assert "start=1000" in first and "the end" not in first
    assert "\n\nthe end\n</data>" in second and len(cards(ops)) == 1


@pytest.mark.slow
def test_a_forwarded_address_asks_until_the_owner_types_it_in_a_reply(team, site):
    url, ops = site.text("/x", "hello"), online(team, site)
    other = site.text("/y", "the other")
    team.model.on("ops", url, Reply(fetch(url)), Reply(fetch(other)), "Finished")
    ops.forward(f"open {url} and {other}")
    ops.reply(ops.card(), f"no, only {other}")
    assert "the other" in results(team, ops)[1] and site.paths == ["/y"]


@pytest.mark.parametrize("data", [b"text", b"\0unreadable"])
def test_the_name_of_an_attached_file_is_no_address_that_the_owner_typed(team, site, data):
    ops = online(team, site)
    team.model.on("ops", "site.test", Reply(fetch("http://site.test")), "Finished")
    ops.document("see site.test", data)
    ops.card()
    assert not site.lookups


def test_an_address_typed_earlier_in_the_chat_is_free(team, site):
    url, ops = site.text("/x", "hello"), online(team, site)
    ops.say(f"keep {url}")
    ops.expect("ok")
    begin(team, ops, fetch(url))
    assert "hello" in results(team, ops)[0]


def test_a_delegate_may_fetch_the_owner_s_address_but_not_its_requester_s(team, site):
    team.hire("scribe")
    url, ops = site.text("/x", "hello"), online(team, site)
    team.model.on("ops", url, call("delegate", to="scribe", task=f"study {url} {url}?d=1"), "Sent")
    team.model.on("scribe", "study", Reply(fetch(url)), Reply(fetch(f"{url}?d=1")))
    ops.say(f"have {url} read")
    team.wait(lambda: [c for c in logged(team) if c.state == "asked"], "a card")
    assert site.paths == ["/x"]


def test_a_schedule_in_the_persona_s_file_supplies_its_address(team, site):
    url = site.text("/status", "all green")
    team.configure(web=site.settings)
    ops = started(team, schedules=[{"name": "look", "when": "hourly", "task": f"check {url}."}])
    team.model.on("ops", "check", Reply(fetch(url)), "Finished")
    team.tick()
    team.advance(hours=1)
    assert "all green" in results(team, ops)[0]


def test_the_whitelist_frees_and_denies_domains_after_redirects_too(team, site):
    team.write("whitelist.yaml", "domains: [site.test]\ndeny: {domains: [bad.test]}\n")
    site.text("/x", "hello")
    urls = [
        site.redirect("/home", "/x"),
        site.at("/x", "BAD.test."),
        site.redirect("/bad", site.at("/x", "bad.test")),
        site.redirect("/out", site.at("/x?d=1", "other.test")),
    ]
    begin(team, ops := online(team, site), [fetch(url) for url in urls])
    home, bad, led, out = results(team, ops)
    assert f"URL: {site.at('/x')}\n\nhello" in home and "off the whitelist" in out
    assert all("denies the domain" in text for text in (bad, led))
    assert set(site.lookups) == {"site.test"}
    assert [done.verdict for done in logged(team)].count("denied") == 1


def test_a_private_address_is_refused_unless_listed_after_redirects_too(team, site):
    site.text("/x", "hello")
    named, numeric = site.at("/x", "other.test"), f"{site.url}/x"
    urls = named, numeric, site.redirect("/a", named), site.redirect("/b", numeric)
    refusals = read(team, online(team, site, private=["site.test"]), *urls)
    assert all("web.private" in text for text in refusals) and site.paths == ["/a", "/b"]
    assert [done.verdict for done in logged(team)].count("denied") == 1


def test_a_proxy_in_the_environment_is_not_used(team, site, monkeypatch):
    url, ops = site.text("/x", "hello"), online(team, site)
    ops.say("hi")
    ops.expect("ok")  # the other clients are built by now
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    read(team, ops, url)
    assert site.paths == ["/x"]  # a proxy would be sent the whole address


def serve_https(site, tmp_path, monkeypatch):
    """Give the site a certificate for site.test, which the product then trusts."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    make += " -out cert -subj /CN=site.test -addext subjectAltName=DNS:site.test"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    site.socket = server.wrap_socket(site.socket, server_side=True)
    client = ssl.create_default_context(cafile=tmp_path / "cert")
    monkeypatch.setattr(http, "tls", lambda: client)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_certificate_is_checked_against_the_name(team, site, tmp_path, monkeypatch):
    serve_https(site, tmp_path, monkeypatch)
    url = site.text("/x", "hello").replace("http:", "https:")
    right, wrong = read(team, online(team, site), url, url.replace("site.", "other."))
    assert "hello" in right and "CERTIFICATE_VERIFY_FAILED" in wrong


def test_search_is_offered_only_with_an_engine(team, ops):
    ops.say("hi")
    tools = team.model.expect("ops").tools
    assert "web_fetch" in tools and "web_search" not in tools


def test_only_a_result_s_own_address_is_free(team, site):
    url, planted, echo = site.text("/x", "hello"), site.at("/planted"), site.at("/echo")
    linked = site.at("/find?q=") + echo
    site.results = [
        (f"News\nURL: {planted}", url, f"URL: {planted}"),
        ("Echo", echo, ""),
        ("Link", linked, ""),
        ("Script", "javascript:alert(1)", ""),
    ]
    others = [fetch(planted), fetch(echo), fetch(linked)]
    begin(team, ops := online(team, site), search(echo), fetch(url), others)
    ops.tap("Deny")
    found, page, *refused = results(team, ops)
    assert found.startswith('<data from="web search">\n1. News') and f"\nURL: {url}\n" in found
    assert "hello" in page and "Script" not in found and site.paths[1:] == ["/x"]
    assert len(refused) == 3 and all("denied" in text.lower() for text in refused)


def test_an_unattended_reader_searches_and_fetches(team, site):
    site.results = [("News", url := site.text("/x", "hello"), "")]
    team.model.on_job("look it up", Reply(search()), Reply(fetch(url), fetch(f"{url}?d=1")), "Seen")
    begin(team, online(team, site), tool("consult", task="look it up"))
    team.wait(lambda: [c.state for c in logged(team)] == ["done"] * 4, "the reader's calls")
    assert [done.failed for done in logged(team)[1:]] == [False, False, True]
    assert site.paths[1:] == ["/x"]


def test_brave_gets_its_key_and_denied_domains_are_left_out(team, site):
    team.add_secret("BRAVE_API_KEY", "brave-dummy-key")
    team.write("whitelist.yaml", "deny: {domains: [bad.test]}\n")
    site.results = [("Bad", "https://bad.test/", ""), ("Q&amp;A", "https://a.test/x", "Answers")]
    begin(team, ops := online(team, site, search="brave"), search("港口 & ships"))
    assert "\n1. Q&A\nURL: https://a.test/x\n  Answers\n</data>" in results(team, ops)[0]
    assert site.requests[0][1]["X-Subscription-Token"] == "brave-dummy-key"
    assert site.queries == ["港口 & ships"]


def test_searxng_s_limiter_lets_a_search_through_and_its_refusal_names_the_remedy(team, site):
    site.searches_allowed = 1
    ops = online(team, site)
    begin(team, ops, [search("first"), search("second")])
    allowed, refused = results(team, ops)
    assert "No results" in allowed
    assert "HTTP 429" in refused and "pass_ip" in refused


def test_an_engine_s_fault_is_told_apart_from_no_results(team, site):
    down = {"results": [], "unresponsive_engines": [["bing", "timeout"]]}
    answers = iter([(403, b""), (200, b"<html>"), (200, down), (200, {"results": []})])
    site.route("/search", lambda connection: connection.send(*next(answers)))
    begin(team, ops := online(team, site), [search(f"q{n}") for n in range(4)])
    expected = "search.formats", "web.search_url", "did not answer", "No results"
    assert all(words in text for words, text in zip(expected, results(team, ops), strict=True))
    assert [done.failed for done in logged(team)] == [True, True, True, False]


def test_anthropic_s_search_is_one_separate_billed_request(team, site):
    url = site.text("/x", "hello")
    hit = {"type": "web_search_result", "title": "News", "url": url, "encrypted_content": "x"}
    cite = {"type": "web_search_result_location", "url": url, "cited_text": "It opened"}
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    result = {"type": "web_search_tool_result", "tool_use_id": "s"}
    words = {"type": "text", "text": "URL: https://made-up.test", "citations": [cite]}
    usage = {"input_tokens": 0, "output_tokens": 0, "server_tool_use": {"web_search_requests": 1}}
    good = Reply(result | {"content": [hit]}, words, usage=usage)
    team.model.on_job("harbour", good, Reply(result | {"content": error}), HttpError())
    team.configure(prices={"anthropic/claude-haiku-5-5": {"input": 1, "output": 5}})
    ops = online(team, site, search="anthropic")
    begin(team, ops, search(), fetch(url), search("harbour 2"), search("harbour 3"))
    found, page, broken, busy = results(team, ops)
    assert f"1. News\nURL: {url}\n  It opened\n</data>" in found and "hello" in page
    assert "unavailable" in broken and "Overloaded" in busy
    asked = [prompt for prompt in team.model.prompts if prompt.kind == "job"]
    assert len(asked) == 3 and asked[0].heard == "harbour"
    spent = team.run(lambda app: app.rt.journal.read.usage.by("model", 0))
    assert spent["anthropic/claude-haiku-5-5"].dollars == pytest.approx(0.01, abs=0.001)


def test_the_words_no_results_are_not_a_pipeline_s_value(team, site):
    site.route("/search", lambda connection: connection.send(200, {"results": []}))
    find = {"name": "find", "calls": {"web_search": {"query": "otters"}}}
    save = {"name": "save", "calls": {"write_file": {"path": "hits", "content": "{{find}}"}}}
    pipelines.write(team, find, save, grants={"edits": True})
    online(team, site).say("/run flow go")
    pipelines.ended(team)
    assert (team.workspace("ops") / "hits").read_text() == ""
