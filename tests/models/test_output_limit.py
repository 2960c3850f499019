"""The output limit is the provider's setting, lowered to what a model or a plan takes."""

import asyncio
from dataclasses import replace

import pytest

from bot.home.loader import Loader
from bot.models.base import ModelError, Request
from bot.models.output_limit import MARGIN, room_named
from bot.models.providers import Providers
from bot.store.rows import Message
from tests.support.replies import HttpError, Reply

HELLO = Message(window=1, turn=1, role="user", text="hello")


def ask(team, model, *messages, times=1):
    request = Request(model, "Be brief.", [], [*messages] or [HELLO])

    async def asking():
        home, models = Loader(team.home, environ={}).now, Providers()
        try:
            return [await models.ask(home, request, print, print) for _ in range(times)][-1]
        finally:
            await models.close()

    return asyncio.run(asking())


def limits(team):
    return [prompt.body["max_tokens"] for prompt in team.model.prompts]


@pytest.fixture
def team(team):
    team.use("groq", "compatible")
    team.hire("ops")
    team.model.default = "Hi"
    return team


@pytest.mark.parametrize(
    ("said", "tokens"),
    [
        ("max_tokens is too large: 16000. This model supports at most 4096 tokens", 4096),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("max_tokens: 16000 > 4096, the most output tokens for claude-3-haiku-20240307", 4096),
        ("`max_completion_tokens` must be at most 8,192 for qwen-9000", 8192),
        ("max_tokens is too high", 8000),
        ("You requested up to 16000 tokens, but can only afford 3000", 3000 - MARGIN),
        ("Request too large (TPM): Limit 8000, Requested 18500", 5500 - MARGIN),
        ("maximum context length is 8192 tokens. You requested 18000 tokens", 6192 - MARGIN),
        ("'max_tokens': context length is 8192 and you have 2000 input tokens", 6192 - MARGIN),
        ("`max_tokens` exceed context limit: 190000 + 16000 > 200000", 10000 - MARGIN),
    ],
)
def test_a_refusal_names_what_would_fit(said, tokens):
    assert room_named(ModelError("rejected", said), 16000).tokens == tokens


def test_other_refusals_name_no_limit():
    assert not room_named(ModelError("stale", "prompt is too long: 9000 tokens > 8000"), 16000)
    assert not room_named(ModelError("busy", "over 8000 output tokens per minute"), 16000)


@pytest.mark.parametrize("model", ["compatible/big", "anthropic/claude-haiku-5-5"])
def test_a_lower_limit_that_a_model_names_is_used_from_then_on(team, model):
    def capped(prompt):
        if prompt.body["max_tokens"] > 8192:
            return HttpError(400, "invalid_request_error", "max_tokens must be at most 8192")
        return "Hi"

    team.model.default = capped
    assert ask(team, model, times=2).text == "Hi"
    assert limits(team) == [16000, 8192, 8192]


def test_the_owners_limit_is_never_exceeded(team):
    section = {"base_url": team.model.url, "max_output_tokens": 20000}
    team.configure(providers={"anthropic": section}, model="anthropic/middle")
    team.model.default = Reply("Half", stop="max_tokens")
    assert ask(team, "anthropic/claude-haiku-5-5").stop == "length"
    assert limits(team) == [20000]


def test_a_model_that_takes_no_limit_names_the_setting(team):
    team.model.default = HttpError(400, "invalid_request_error", "Bad max_tokens")
    with pytest.raises(ModelError) as caught:
        ask(team, "compatible/big")
    assert "providers.compatible.max_output_tokens" in str(caught.value.remedy)


def test_a_reply_cut_short_on_groqs_free_plan_gets_the_rest_of_the_allowance(team):
    team.model.default = Reply("Half", stop="max_tokens")
    ask(team, "groq/big")
    first, second = limits(team)
    assert first == 2048
    assert 7500 < second < 8000


def test_a_long_request_to_groq_leaves_less_for_the_reply(team):
    assert ask(team, "groq/big", replace(HELLO, text="word" * 7000)).text == "Hi"
    assert limits(team)[0] < 1000


def test_a_request_beyond_the_allowance_needs_a_fresh_window_or_another_model(team):
    long = replace(HELLO, text="word" * 8000)
    with pytest.raises(ModelError) as grown:
        ask(team, "groq/big", long, replace(HELLO, role="assistant"), HELLO)
    with pytest.raises(ModelError) as fresh:
        ask(team, "groq/big", long)
    assert (grown.value.kind, fresh.value.kind) == ("stale", "quota")


@pytest.mark.parametrize("model", ["groq/strong", "gemini/strong"])
def test_a_persona_answers_on_a_free_plan(team, model):
    team.use(model.partition("/")[0])
    team.configure(model=model)
    ann = team.hire("ann")
    team.model.on("ann", "hello", "Hello there")
    team.start()
    ann.say("hello")
    ann.expect("Hello there")
