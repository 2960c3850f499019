import re

import httpx
import pytest

from bot.channels.web import guard, server
from bot.store import keys


@pytest.fixture
def door(team, dashboard):
    dashboard.chat = team.hire("ops")
    return dashboard.start()


def routes(team):
    """The router's own table, with something in each blank."""

    async def table(app):
        found = server.application(app.rt).router.routes()
        return [(r.method, re.sub(r"\{.*?\}", "1", r.resource.canonical)) for r in found]

    return team.run(table)


def test_every_route_refuses_a_request_without_a_session(team, door):
    table, [cookie] = routes(team), door.http.cookies
    door.http.cookies.clear()
    assert {("POST", "/say"), ("GET", "/live"), ("GET", "/file/1")} < set(table)
    for session in ("", "rtnk00", door.link().partition("#")[2]):
        headers = {"Origin": door.url, "Cookie": f"{cookie}={session}"}
        answers = {(m, p): door.http.request(m, door.url + p, headers=headers) for m, p in table}
        admitted = {route for route, answer in answers.items() if answer.status_code != 401}
        public = ("/enter", "/dashboard.css", "/dashboard.js", "/drafts.js", "/dashboard.svg")
        assert admitted == {(method, path) for method in ("GET", "HEAD") for path in public}
        assert not any(">ops<" in answer.text for answer in answers.values())


def test_every_post_needs_our_origin_and_the_token(team, door):
    token, ours = door.csrf, {"Origin": door.url}
    forgeries = [({}, token), ({"Origin": "null"}, token), ({"Origin": "http://127.0.0.1"}, token)]
    forgeries += [(ours, ""), (ours, "0" * 64), (ours, "密")]
    for path in {path for method, path in routes(team) if method == "POST"} - {"/enter"}:
        for headers, csrf in forgeries:
            data = {"csrf": csrf, "text": "/status"}
            assert door.http.post(door.url + path, data=data, headers=headers).status_code == 403
    assert "/status" not in door.get("/chat/ops").text


def test_only_our_own_names_are_answered(team, dashboard):
    team.hire("ops")
    dashboard.start(url="https://Dashboard.example:443/")
    assert dashboard.link().startswith("https://dashboard.example/enter#")
    hosts = {"dashboard.example": 200, "localhost:9000": 200, "[::1]:1": 200, "other.example": 403}
    hosts["127.0.0.1.other.example"] = 403
    assert {h: dashboard.get("/enter", headers={"Host": h}).status_code for h in hosts} == hosts
    data, headers = (
        {"key": dashboard.link().partition("#")[2]},
        {"Origin": "https://dashboard.example"},
    )
    entered = dashboard.http.post(f"{dashboard.url}/enter", data=data, headers=headers)
    assert "Secure" in entered.headers["Set-Cookie"]


def test_every_answer_carries_the_content_policy(door):
    for path in ("/", "/enter", "/dashboard.js", "/missing"):
        policy = door.get(path).headers["Content-Security-Policy"]
        assert policy == guard.HEADERS["Content-Security-Policy"] and "unsafe" not in policy


def test_a_link_survives_a_preview_works_once_and_expires(team, door):
    link, late = door.link(), door.link()
    assert httpx.get(link, trust_env=False).status_code == 200
    cookie = door.enter(link).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert door.enter(link).status_code == 401
    team.advance(minutes=11)
    assert "has expired" in door.enter(late).text


def test_a_session_outlasts_a_restart_and_expires(team, door, monkeypatch):
    monkeypatch.setitem(keys.SECONDS, "session", 1200)
    door.enter(door.link())
    team.restart()
    door.find()
    assert door.get("/").status_code == 200
    team.advance(minutes=21)
    assert door.get("/").status_code == 401


def test_signing_out_ends_the_session_and_its_stream(door):
    copied = {"Cookie": "{}={}".format(*next(iter(door.http.cookies.items())))}
    with door.http.stream("GET", f"{door.url}/live") as stream:
        door.post("/leave")
        assert stream.read().startswith(b"retry")
    assert door.get("/", headers=copied).status_code == 401


def test_web_sends_a_link_that_is_not_stored_logged_or_shown_to_a_persona(team, door):
    door.chat.say("/web")
    message = door.chat.expect("/enter#")
    link = re.search(r"http\S+", message.text)[0]
    team.model.on("ops", "what is", "A link")
    door.chat.reply(message, f"what is {link}")
    door.chat.expect("A link")
    key = link.partition("#")[2]
    assert door.enter(link).status_code == 303
    stored = b"".join(path.read_bytes() for path in team.home.glob("state.db*"))
    assert not any(secret.encode() in stored for secret in (key, *door.http.cookies.values()))
    assert key not in team.log + str([prompt.body for prompt in team.model.prompts])


def test_web_sends_no_link_in_a_group_and_can_sign_everyone_out(door):
    group, unused = door.chat.group(), door.link()
    group.say("/web")
    assert group.expect("only in a private") and "enter#" not in group.text
    door.chat.say("/web signout")
    door.chat.expect("signed out")
    assert door.get("/").status_code == door.enter(unused).status_code == 401
