"""The real SDK against a loopback API: what is retried, what is not, and what it costs."""

import asyncio
import socket

import pytest

from bot.home.loader import Loader
from bot.home.settings import Price, Settings
from bot.models import providers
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
