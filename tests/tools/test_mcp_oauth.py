import asyncio
import importlib
import json
import re
import socket
import stat

import httpx
import pytest

from bot.app import load
from bot.channels.doctor_mcp import check_servers
from bot.cli.backup_contents import BackupContents
from bot.home.sign_in_file import FILE
from bot.tools.mcp import servers as mcp_servers
from tests.support.oauth import ProtectedServer
from tests.support.replies import call
from tests.tools.test_mcp import trusted, use

WHOAMI, ERASE = call("mcp__notes__whoami"), call("mcp__notes__erase")
ASKED, SIGNED_IN = "needs you to sign in", "Signed in to notes"
MASKED = "You sent Bearer [secret:MCP_TOKEN]"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(mcp_servers, "WINDOW_SECONDS", 60)
    importlib.import_module("bot.tools.mcp.client")


@pytest.fixture
def server():
    with ProtectedServer() as server:
        yield server


def asked(team, server, **entry):
    """The chat of a persona whose first turn has found that the server wants a sign-in."""
    team.configure(mcpServers={"notes": {"url": server.url, **entry}})
    ops = trusted(team)
    use(team, ops)
    return ops


def link(chat, nth=1):
    return re.search(r"http://\S+", chat.expect(ASKED, nth).text)[0]


def sign_in(chat, server, nth=1):
    chat.say(server.consent(link(chat, nth)))
    chat.expect(SIGNED_IN, nth)


def doctor(team):
    home = load(team.home, team.environ).now
    return [f"{level} {home.say(phrase)}" for level, phrase in asyncio.run(check_servers(home))]


def files_with(team, secrets):
    files = (path for path in team.home.rglob("*") if path.is_file())
    return {
        str(path.relative_to(team.home))
        for path in files
        if any(secret.encode() in path.read_bytes() for secret in secrets)
    }


@pytest.mark.slow
def test_a_pasted_address_signs_in_and_no_code_or_token_leaks(team, server, caplog):
    ops = asked(team, server)
    assert doctor(team)[0].startswith("! The MCP server notes awaits a sign-in")

    ops.reply(ops.expect(ASKED), f"好了：{server.consent(link(ops))}。")
    ops.expect(SIGNED_IN)
    (result,) = use(team, ops, WHOAMI)

    assert MASKED in result
    assert doctor(team)[0].startswith("✓")
    team.stop()
    seen = "\n".join([repr(team.model.prompts), caplog.text, team.log])
    assert not [secret for secret in server.authority.issued if secret in seen]
    assert files_with(team, server.authority.issued) == {FILE}
    assert stat.S_IMODE((team.home / FILE).stat().st_mode) == 0o600
    assert not list((team.home / ".state/typed").iterdir())


@pytest.mark.slow
def test_the_owner_is_asked_once_and_the_link_outlasts_a_restart(team, server):
    ops = asked(team, server)
    address = server.consent(link(ops))
    team.restart()
    use(team, ops)
    team.tick()

    page = httpx.get(address, trust_env=False)

    assert SIGNED_IN in page.text
    ops.expect(SIGNED_IN)
    assert MASKED in use(team, ops, WHOAMI)[0]
    assert len(ops.containing(ASKED)) == 1
    assert not ops.containing("is down")


@pytest.mark.slow
def test_rotating_tokens_are_refreshed_across_restarts_until_the_sign_in_lapses(team, server):
    ops = asked(team, server)
    sign_in(ops, server)
    use(team, ops)

    server.authority.access.clear()
    assert MASKED in use(team, ops, WHOAMI)[0]
    team.restart()
    server.authority.access.clear()
    assert MASKED in use(team, ops, WHOAMI)[0]
    assert server.authority.refreshes == 2
    assert len(ops.containing(ASKED)) == 1

    server.authority.access.clear()
    server.authority.refresh.clear()
    results = use(team, ops, WHOAMI, ERASE)
    assert all("not sent: it awaits the owner's sign-in" in result for result in results)
    sign_in(ops, server, nth=2)
    assert MASKED in use(team, ops, WHOAMI)[0]
    assert len(ops.containing(ASKED)) == 2


def test_an_outage_of_the_token_endpoint_asks_for_no_sign_in(team, server):
    ops = asked(team, server)
    sign_in(ops, server)
    use(team, ops)
    server.authority.access.clear()
    server.failing_path = "/token"

    (result,) = use(team, ops, WHOAMI)

    assert "OAuth failed" in result
    assert "503" in result
    assert len(ops.containing(ASKED)) == 1


def test_a_link_that_is_asked_for_in_a_group_goes_to_the_private_chat(team, server):
    ops = asked(team, server)
    group = ops.group()

    group.say(f"/signin@{ops.bot.username} notes")

    group.expect("private chat")
    assert link(ops, 2)
    assert not group.containing("http")


@pytest.mark.slow
def test_a_call_that_needs_another_scope_gets_a_link_while_other_tools_work(team, server):
    ops = asked(team, server)
    sign_in(ops, server)

    refused, allowed = use(team, ops, ERASE, WHOAMI)

    assert "refused the call: it awaits the owner's sign-in" in refused
    assert MASKED in allowed
    sign_in(ops, server, nth=2)
    assert "Erased" in use(team, ops, ERASE)[0]


def test_a_refused_or_cut_address_says_so_and_offers_a_new_link(team, server):
    ops = asked(team, server)
    ops.say(server.consent(link(ops)).partition("&state")[0])
    ops.expect("cut short")
    server.authority.consents = False
    ops.say(server.consent(link(ops)))
    failure = ops.expect("access_denied")

    server.authority.consents = True
    ops.tap("New link", on=failure)
    ops.say("here it is " + server.consent(link(ops, 2)).removeprefix("http://"))

    assert "No persona saw the rest" in ops.expect(SIGNED_IN).text
    assert files_with(team, server.authority.issued) == {FILE}


@pytest.mark.slow
def test_a_pasted_block_with_a_registered_client_signs_in(team):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        ProtectedServer(registers=False) as server,
    ):
        port = taken.getsockname()[1]
        redirect = f"http://localhost:{port}/callback"
        server.authority.add_client("app-12345678", "the-apps-secret", redirect)
        team.add_secret("NOTES_ID", "app-12345678")
        team.add_secret("NOTES_SECRET", "the-apps-secret")
        oauth = {"clientId": "${NOTES_ID}", "clientSecret": "${NOTES_SECRET}", "callbackPort": port}
        block = {"mcpServers": {"notes": {"type": "http", "url": server.url, "oauth": oauth}}}
        ops = team.hire("ops", mcp="notes")
        team.write("config.yaml", team.read("config.yaml") + json.dumps(block, indent=2))
        team.write("whitelist.yaml", "tools: [mcp__notes__*]\n")
        team.start()
        use(team, ops)

        sign_in(ops, server)
        server.authority.access.clear()

        assert MASKED in use(team, ops, WHOAMI)[0]
        assert files_with(team, ["the-apps-secret"]) == {".env"}


def test_a_server_without_registration_says_what_to_register(team):
    with ProtectedServer(registers=False) as server:
        team.configure(mcpServers={"notes": {"url": server.url}})
        team.hire("ops", mcp="notes")

        (said,) = doctor(team)

    assert said.startswith("✗")
    assert "http://localhost:8976/callback" in said
    assert "clientId" in said


@pytest.mark.slow
def test_an_sse_server_signs_in_too(team):
    with ProtectedServer(transport="sse") as server:
        ops = asked(team, server, type="sse")
        sign_in(ops, server)

        assert MASKED in use(team, ops, WHOAMI)[0]
        team.stop()


def test_tokens_are_denied_to_tools_and_backed_up_only_with_secrets(team, server, tmp_path):
    ops = asked(team, server)
    sign_in(ops, server)

    (result,) = use(team, ops, call("read_file", path=str(team.home / FILE)))
    plain = list(BackupContents(team.home, tmp_path, secrets=False).files())
    whole = list(BackupContents(team.home, tmp_path, secrets=True).files())

    assert "access_token" not in result
    assert team.home / FILE not in plain
    assert team.home / FILE in whole


def test_status_lists_a_sign_in_until_its_address_is_pasted_and_deleted(team, server):
    ops = asked(team, server)
    ops.say("/status")
    assert "notes awaits a sign-in" in ops.expect("Cards waiting").text

    update = ops.say(server.consent(link(ops)))
    ops.expect(SIGNED_IN)
    [deletion] = team.wait(lambda: ops.bot.called("deleteMessage"))
    assert deletion.params["message_id"] == update["message"]["message_id"]
    ops.say("/status")
    assert "sign-in" not in ops.expect("Cards waiting", 2).text
