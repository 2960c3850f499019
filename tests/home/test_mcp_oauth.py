import pytest

from bot.home.mcp import McpServer
from bot.home.mcp_oauth import redirect_in
from bot.home.secrets import Redactor
from bot.home.sign_in_file import SignInFile
from bot.store import typed_secrets

URL = "https://notes.example.org/mcp"


@pytest.mark.parametrize(
    "pasted",
    [
        {"oauth": {"clientId": "app", "clientSecret": "${KEY}", "scopes": ["a", "b"]}},
        {"oauth": {"clientId": "app", "clientSecret": "{env:KEY}", "scope": "a b"}},
        {"auth": {"CLIENT_ID": "app", "CLIENT_SECRET": "${env:KEY}", "scopes": "a, b"}},
        {"oauth": {"enabled": True, "client_id": "app", "client_secret": "${KEY}", "scope": "a b"}},
    ],
)
def test_each_clients_spelling_of_oauth_is_read(pasted):
    server = McpServer.model_validate({"url": URL, **pasted})

    oauth = server.filled({"KEY": "a-secret"}).oauth

    assert server.variables == {"KEY"}
    assert (oauth.client_id, oauth.client_secret, oauth.scopes) == ("app", "a-secret", ("a", "b"))


@pytest.mark.parametrize(
    ("entry", "signs_in"),
    [
        ({}, True),
        ({"oauth": {}}, True),
        ({"auth": "oauth"}, True),
        ({"headers": {"X-Region": "eu"}}, True),
        ({"oauth": "false"}, False),
        ({"headers": {"Authorization": "Bearer a-token"}}, False),
        ({"url": f"{URL}?api_key=a-token"}, False),
    ],
)
def test_only_an_entry_without_a_key_of_its_own_signs_in(entry, signs_in):
    assert McpServer.model_validate({"url": URL, **entry}).may_use_oauth is signs_in


def test_a_typed_client_secret_is_hidden():
    oauth = {"clientId": "app", "clientSecret": "a-secret"}
    server = McpServer.model_validate({"url": URL, "oauth": oauth})

    assert "a-secret" in server.pasted_secrets.values()
    assert "a-secret" not in server.model_dump_json()


def test_another_programs_redirect_is_an_ordinary_message():
    assert not redirect_in("Why does http://localhost:3000/callback?code=abc&state=xyz fail?")


def test_a_quoted_link_is_masked_and_finishes_nothing():
    text = "What is https://notes.example.org/authorize?code_challenge=abc&state=retinue-xyz for?"

    assert not typed_secrets.stand_in(text)
    assert typed_secrets.masked(text) == "What is [secret:sign-in link] for?"


def test_of_two_writers_with_the_same_old_value_only_one_wins(tmp_path):
    first, second = SignInFile(tmp_path, Redactor()), SignInFile(tmp_path, Redactor())

    assert first.compare_and_set("tokens", None, "one")
    assert not second.compare_and_set("tokens", None, "two")
    assert second.get("tokens") == "one"
