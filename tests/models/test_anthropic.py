"""The real SDK against a loopback API: what is retried, what is not, and what it costs."""

import asyncio
import socket

import pytest

from bot.home.loader import Loader
from bot.home.settings import Price, Settings
from bot.models import claude_replies, providers
from bot.models.base import ModelError, Request, Tokens
from bot.models.cost import cost
from bot.store.rows import Message
from tests.support.replies import HttpError, Reply, tool

MODEL = "anthropic/claude-sonnet-5-6"
HELLO = Request(MODEL, "Be brief.", [], [Message(window=1, turn=1, role="user", text="hello")])
TOUCH = tool("shell", command="touch x", why="asked")


@pytest.fixture
def ask(team, monkeypatch):
    monkeypatch.setattr(providers, "RETRY_SECONDS", (0, 0))
    team.hire("ops")

    async def asking(on_text, on_spend):
        models = providers.Providers()
        try:
            return await models.ask(Loader(team.home, environ={}).now, HELLO, on_text, on_spend)
        finally:
            await models.close()

    def ask(*steps, on_text=lambda _: None, on_spend=lambda _: None):
        team.model.on_job("hello", *steps)
        return asyncio.run(asking(on_text, on_spend))

    return ask


def test_text_streams_and_every_kind_of_token_is_counted(ask):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 9}
    seen = []
    reply = ask(Reply("abcd", piece=2, usage=usage), on_text=seen.append)
    assert seen == ["ab", "abcd"] and reply.tokens == Tokens(5, 10, 7, 9)


def test_a_blank_text_block_is_never_replayed(ask):
    reply = ask(Reply("\n\n", TOUCH))
    assert [block["type"] for block in reply.raw] == ["thinking", "tool_use"]
    assert reply.stop == "tools" and reply.uses[0]["input"] == TOUCH["input"]


def test_a_stop_sequence_is_an_ordinary_end(ask):
    assert ask(Reply("Done", stop="stop_sequence")).stop == "end"


@pytest.mark.parametrize(
    "fault",
    [
        HttpError(529),
        HttpError(500, "api_error"),
        HttpError(429, "rate_limit_error", headers={"retry-after": "0"}),
        Reply(TOUCH, cut="end"),
        Reply(TOUCH, cut="drop"),
        Reply("Half", cut="overloaded_error"),
        Reply(TOUCH, stop="schema_enforcement_failed"),
    ],
)
def test_a_passing_fault_is_retried_and_its_half_reply_is_discarded(ask, fault):
    reply = ask(fault, "Whole")
    assert (reply.text, reply.uses) == ("Whole", [])


@pytest.mark.parametrize(
    ("fault", "kind", "requests"),
    [
        (HttpError(529), "busy", 3),
        (HttpError(429, "rate_limit_error", headers={"retry-after": "3600"}), "busy", 1),
        (HttpError(429, "rate_limit_error", headers={"retry-after": "3600.5"}), "busy", 1),
        (HttpError(400, "invalid_request_error", "Your credit balance is too low"), "quota", 1),
        (HttpError(404, "not_found_error", "model: nope"), "auth", 1),
        (HttpError(400, "invalid_request_error", "prompt is too long"), "stale", 1),
        (HttpError(400, "invalid_request_error", "bad image"), "rejected", 1),
    ],
)
def test_retries_are_bounded_and_the_failure_is_named(team, ask, fault, kind, requests):
    with pytest.raises(ModelError, match=fault.message) as failure:
        ask(*[fault] * 5)
    assert (failure.value.kind, len(team.model.prompts)) == (kind, requests)


def test_a_server_that_is_down_counts_as_busy(team, ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        team.configure(providers={"anthropic": {"base_url": url}})
        with pytest.raises(ModelError) as failure:
            ask()
    assert failure.value.kind == "busy"


def test_a_discarded_reply_is_still_billed(ask):
    spent = []
    ask(Reply("Half", stop="max_tokens"), Reply("Ha", cut="end"), "Whole", on_spend=spent.append)
    assert len(spent) == 3 and all(tokens.input for tokens in spent)


def test_cost_follows_the_price_list_and_is_unknown_without_one():
    million = Tokens(*[1_000_000] * 4)
    assert cost(Settings(), MODEL, million) == pytest.approx(2 + 10 + 0.1 + 2.5)
    assert cost(Settings(), "anthropic/claude-unheard-of", million) is None
    assert cost(Settings(prices={MODEL: Price(input=4, output=1)}), MODEL, million) == 14


ANSWER = "The ferry leaves at nine. " * 8
USAGE_LIMIT = "You have reached your specified workspace API usage limits."


def test_words_before_a_call_are_read_from_their_thinking_block_and_replayed_in_it(ask):
    reply = ask(Reply(ANSWER, TOUCH))
    assert reply.text == ANSWER
    assert [block["type"] for block in reply.raw] == ["thinking", "thinking", "tool_use"]
    assert reply.raw[1]["thinking"] == ANSWER


def test_thinking_that_introduces_no_call_is_never_shown(ask):
    thought = {"type": "thinking", "thinking": "Private", "signature": "signed"}
    previews = []
    reply = ask(Reply(thought, "Public", TOUCH, thought), on_text=previews.append)
    assert reply.text == "Public"
    assert previews == ["Public"]


def test_a_gateway_that_refuses_the_beta_is_asked_without_it_and_its_thinking_is_hidden(team, ask):
    refusal = HttpError(400, "invalid_request_error", "Unexpected value for `anthropic-beta`")
    thought = {"type": "thinking", "thinking": "Private", "signature": "signed"}
    reply = ask(refusal, Reply(thought, TOUCH))
    assert reply.text == ""
    assert "thinking" not in team.model.prompts[-1].body


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-sonnet-5-6", True),
        ("claude-opus-5-5", True),
        ("claude-opus-6", True),
        ("claude-fable-5", True),
        ("claude-sonnet-5", False),
        ("claude-sonnet-5-20260630", False),
        ("claude-opus-4-8", False),
        ("claude-haiku-5-5", False),
        ("qwen3", False),
    ],
)
def test_updates_are_asked_only_of_models_that_write_them(model, expected):
    assert claude_replies.writes_updates(model) == expected


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (HttpError(400, "invalid_request_error", USAGE_LIMIT), "Raise the spend limit"),
        (HttpError(429, "rate_limit_error", "No", code="contract_spend_limit_reached"), "contract"),
        (HttpError(429, "rate_limit_error", "No", code="enforced_spend_limit_reached"), "tier"),
        (HttpError(402, "billing_error", "No"), "Add credit"),
        (Reply("Half", cut="billing_error"), "Add credit"),
    ],
)
def test_a_spend_limit_is_not_retried_and_has_its_own_remedy(team, ask, fault, remedy):
    with pytest.raises(ModelError) as failure:
        ask(fault, "Never asked")
    assert failure.value.kind == "quota"
    assert remedy in str(failure.value.remedy)


def test_a_date_in_the_message_is_the_wait(ask):
    message = f"{USAGE_LIMIT} You will regain access on 2099-01-01 at 00:00 UTC."
    with pytest.raises(ModelError) as failure:
        ask(HttpError(400, "invalid_request_error", message))
    assert failure.value.wait > 86400


@pytest.mark.parametrize("configured", ["", "wrkspc_other"])
def test_a_key_that_spans_workspaces_names_the_setting(team, ask, configured):
    team.model.workspace = "wrkspc_mine"
    section = {"base_url": team.model.url, "workspace_id": configured}
    team.configure(providers={"anthropic": section})
    with pytest.raises(ModelError) as failure:
        ask()
    assert failure.value.kind == "auth"
    assert "providers.anthropic.workspace_id" in str(failure.value.remedy)


def test_the_workspace_id_is_sent(team, ask):
    team.model.workspace = "wrkspc_mine"
    section = {"base_url": team.model.url, "workspace_id": "wrkspc_mine"}
    team.configure(providers={"anthropic": section})
    assert ask("Hello").text == "Hello"
