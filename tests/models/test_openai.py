"""The real SDK against each provider's dialect and quirks."""

import asyncio
from dataclasses import replace

import pytest

from bot.home.loader import Loader
from bot.models import providers
from bot.models.base import ModelError, Request, Tokens
from bot.store.rows import Message
from tests.support.claude import API_KEY
from tests.support.local_context import LocalContext
from tests.support.openai import DETAILS, FRAGMENTS, SEALED, SIGNED, SKIPPED, Raw, delta
from tests.support.replies import HttpError, Reply, tool

DIALECTS = [
    "openai",
    "openrouter",
    "gemini",
    "groq",
    "minimax",
    "ollama",
    "llama.cpp",
    "compatible",
]
HELLO = Message(window=1, turn=1, role="user", text="hello")
READ = {"name": "read", "description": "Reads", "input_schema": {"type": "object"}}


@pytest.fixture
def client(team):
    """Awaits `use(model)` with a provider's client."""
    team.use(*DIALECTS)
    team.hire("ops")

    async def using(provider, use):
        models = providers.Providers()
        try:
            return await use(await models.of(Loader(team.home, environ={}).now, provider))
        finally:
            await models.close()

    return lambda provider, use: asyncio.run(using(provider, use))


@pytest.fixture
def ask(team, client):
    def ask(provider, step, *history, on_text=lambda _: None):
        team.model.default = step
        request = Request(f"{provider}/big", "Be brief.", [READ], [HELLO, *history], 1000)
        return client(provider, lambda model: model.reply(request, on_text))

    return ask


def answered(reply):
    results = [{"id": use["id"], "text": "seen", "failed": False} for use in reply.uses]
    said = replace(HELLO, role="assistant", text=reply.text, uses=reply.uses, raw=reply.raw)
    return said, replace(HELLO, text="", results=results)


def piece(arguments, name="read", **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize("provider", DIALECTS)
def test_calls_and_reasoning_go_back_as_each_provider_demands(ask, provider):
    reply = ask(provider, Reply("Looking", tool("read", n=1), tool("read", n="二"), piece=3))
    assert (reply.text, reply.stop) == ("Looking", "tools")
    assert [use["input"] for use in reply.uses] == [{"n": 1}, {"n": "二"}]
    assert ask(provider, "Done", *answered(reply), HELLO, HELLO).text == "Done"


def test_gemini_is_told_to_skip_the_signature_of_a_call_that_it_did_not_make(team, ask):
    said, results = answered(ask("openai", Reply(tool("read"))))
    ask("gemini", "Done", replace(said, raw=[]), results)
    assert team.model.prompts[-1].body["messages"][2]["tool_calls"][0]["extra_content"] == SKIPPED


@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"n":'), piece("1}", name=None), piece('{"n":2}')],
        [piece('{"n":1}', index=0, id="a"), piece('{"n":2}', index=0, id="b")],
        [piece('{"n":1}', index=0, id="a"), piece('{"n":2}', index=1, id="a")],
        [piece('{"n":', index=0), piece('{"n":2}', index=1), piece("1}", index=0)],
        [piece({"n": 1}, index=0), piece({"n": 2}, index=1)],
    ],
    ids=["no index or id", "one index", "one id", "interleaved", "objects"],
)
def test_calls_are_told_apart_however_they_are_numbered(ask, pieces):
    uses = ask("compatible", Raw(*pieces, delta("stop"))).uses
    assert [use["input"] for use in uses] == [{"n": 1}, {"n": 2}]
    assert len({use["id"] for use in uses} - {""}) == 2


def test_invalid_arguments_stay_text_and_are_not_sent_back(ask):
    reply = ask("compatible", Raw(piece('{"n": ', index=0), delta("tool_calls")))
    assert reply.uses[0]["input"] == '{"n": '
    assert ask("compatible", "Sorry", *answered(reply)).text == "Sorry"


def test_text_streams_and_thinking_in_it_is_never_shown(ask):
    seen = []
    thought = Raw(*(delta(content=x) for x in ("<think>a", "b</think>\nH", "i")), delta("stop"))
    assert ask("minimax", thought, on_text=seen.append).text == "Hi"
    assert seen[:3] == ["", "H", "Hi"]


def first_previews(ask, provider, *pieces):
    seen = []
    step = Raw(*(delta(content=piece) for piece in pieces), delta("stop"))
    ask(provider, step, on_text=seen.append)
    return seen


@pytest.mark.parametrize("provider", ["ollama", "llama.cpp"])
def test_a_local_model_with_a_plain_template_is_previewed_at_once(team, ask, provider):
    LocalContext(team.model, 4096)
    assert first_previews(ask, provider, "H", "i") == ["H", "Hi"]
    assert first_previews(ask, provider, "<think>a", "</think>", "Hi") == ["", "", "Hi"]


@pytest.mark.parametrize("provider", ["ollama", "llama.cpp"])
@pytest.mark.parametrize("template", ["<|im_start|>assistant\n<think>\n", ""])
def test_a_template_that_may_open_reasoning_holds_the_preview(team, ask, provider, template):
    LocalContext(team.model, 4096).template = template
    assert first_previews(ask, provider, "MUSING", "\n</think>\n", "Hi") == ["", "", "Hi"]


def test_a_model_that_ollama_says_can_think_holds_the_preview(team, ask):
    LocalContext(team.model, 4096).capabilities.append("thinking")
    assert first_previews(ask, "ollama", "MUSING", "\n</think>\n", "Hi") == ["", "", "Hi"]


def previews(team, client, *replies):
    """What one client shows of each of these streamed texts, and each final answer."""
    request = Request("compatible/big", "Be brief.", [], [HELLO])

    async def converse(model):
        outcomes = []
        for step in replies:
            team.model.default = step
            seen = []
            reply = await model.reply(request, seen.append)
            outcomes.append(("".join(seen), reply.text))
        return outcomes

    return client("compatible", converse)


def test_reasoning_that_no_tag_opens_is_never_previewed(team, client):
    musing = Reply("MUSING\n</think>\n\nHi", piece=3)
    cut = Reply("MUSING on and on", stop="max_tokens")
    first, second, third = previews(team, client, musing, musing, cut)
    assert first == second == ("HHi", "Hi")
    assert third == ("", "")


def test_a_model_that_has_answered_plainly_is_previewed(team, client):
    _, second = previews(team, client, Reply("One"), Reply("Two", piece=2))
    assert second == ("TwTwo", "Two")


def last_reply_sent(team):
    return [m for m in team.model.prompts[-1].body["messages"] if m["role"] == "assistant"][-1]


def test_inline_reasoning_goes_back_to_the_model(team, ask):
    reply = ask("compatible", Reply("<think>Hmm.</think>Looking", tool("read")))
    ask("compatible", "Done", *answered(reply))
    assert reply.text == "Looking"
    assert last_reply_sent(team)["content"] == "<think>Hmm.</think>Looking"


def test_a_call_made_without_thought_gets_an_empty_reasoning_content(team, ask):
    thought = ask("compatible", Raw(delta(reasoning_content="Hm"), piece("{}"), delta("stop")))
    plain = ask("compatible", Reply(tool("read")))
    ask("compatible", "Done", *answered(thought), *answered(plain))
    assert last_reply_sent(team)["reasoning_content"] == ""


def test_stored_fragments_of_reasoning_are_merged_on_their_way_back(team, ask):
    said, results = answered(ask("openrouter", Reply(tool("read"))))
    stored = said.raw[0] | {"reasoning_details": [*FRAGMENTS, SEALED]}
    ask("openrouter", "Done", replace(said, raw=[stored]), results)
    assert last_reply_sent(team)["reasoning_details"] == DETAILS


def test_two_signed_blocks_with_one_index_stay_apart(ask):
    twice = Raw(delta("stop", reasoning_details=[*FRAGMENTS, *FRAGMENTS]))
    assert ask("openrouter", twice).raw[0]["reasoning_details"] == [DETAILS[0], DETAILS[0]]


def test_geminis_signature_on_a_reply_without_calls_is_kept(ask):
    reply = ask("gemini", Raw(delta("stop", content="Hi", extra_content=SIGNED)))
    assert reply.raw == [{"extra_content": SIGNED}]


def test_a_server_that_refuses_its_own_reasoning_is_asked_without_it(team, ask):
    def strict(prompt):
        if "reasoning_content" in prompt.body["messages"][2]:
            return HttpError(400, "wrong_api_format", "property 'reasoning_content' is unsupported")
        return "Done"

    reply = ask("compatible", Raw(delta(reasoning_content="Hm"), piece("{}"), delta("stop")))
    assert ask("compatible", strict, *answered(reply)).text == "Done"


def test_a_results_picture_follows_all_the_results_of_its_step(team, ask, tmp_path):
    (tmp_path / "a.png").write_bytes(b"PNG")
    said, answer = answered(ask("compatible", Reply(tool("read"), tool("read"))))
    picture = {"path": str(tmp_path / "a.png"), "name": "a.png", "mime": "image/png"}
    answer.results[0]["pictures"] = [picture]
    ask("compatible", "Done", said, answer)
    *_, first, second, shown = team.model.prompts[-1].body["messages"]
    assert [first["role"], second["role"], shown["role"]] == ["tool", "tool", "user"]
    assert first["tool_call_id"] in shown["content"][0]["text"]
    assert shown["content"][1]["image_url"] == {"url": "data:image/png;base64,UE5H"}


def test_usage_is_read_wherever_it_is_and_estimated_where_it_is_absent(ask):
    def tokens(**ending):
        return ask("groq", Raw(delta("stop", content="x" * 40), {"choices": [], **ending})).tokens

    plain = {"prompt_tokens": 20, "completion_tokens": 3}
    cache = {"prompt_tokens_details": {"cached_tokens": 7, "cache_write_tokens": 9}}
    assert tokens(usage=plain | cache, x_groq=None) == Tokens(4, 3, 7, 9)
    assert tokens(x_groq={"usage": plain}) == Tokens(20, 3)
    assert tokens(usage=plain | {"total_tokens": 120}) == Tokens(20, 100)
    assert tokens(x_groq=None).output == 10 and tokens().input > 0


def disguised(code, said):
    return {"base_resp": {"status_code": code, "status_msg": said}}


def test_each_failure_is_given_its_kind(ask):
    cases = [
        ("busy", Reply("half", cut="end")),
        ("busy", Reply("half", cut="drop")),
        ("busy", Reply("half", cut="server_error")),
        ("busy", Raw(delta("error"))),
        ("busy", Raw(delta("stop", content=["odd"]))),
        ("busy", Raw(body=b"<html>")),
        ("busy", HttpError(400, "tool_use_failed", "Failed to call a function")),
        ("busy", HttpError(429, "rate_limit_exceeded", "Slow down")),
        ("busy", Raw(disguised(1002, "rate limit"))),
        ("quota", HttpError(429, "insufficient_quota", "You exceeded your quota")),
        ("quota", Raw(body=disguised(1008, "insufficient balance"))),
        ("quota", Raw({"error": {"code": 402, "message": "Insufficient credits"}})),
        ("auth", Raw(body=disguised(1004, "login fail"))),
        ("auth", Raw(body={"error": {"code": 401, "message": "No key"}})),
        ("auth", Raw(body=[{"error": {"message": "API key not valid"}}], status=400)),
        ("stale", HttpError(400, "context_length_exceeded", "No")),
        ("stale", HttpError(400, "", "The input token count (9) exceeds the maximum")),
        ("stale", Raw(body=disguised(2013, "context window exceeds limit"))),
        ("rejected", HttpError(400, "invalid_request_error", "No")),
    ]

    def kind(step):
        with pytest.raises(ModelError) as caught:
            ask("minimax", step)
        return caught.value.kind

    assert [kind(step) for _, step in cases] == [expected for expected, _ in cases]


def test_nothing_that_the_environment_holds_for_openai_reaches_a_provider(team, ask, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "AMBIENT")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{team.model.url}/elsewhere")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Proxy: AMBIENT\nauthorization: Bearer AMBIENT")
    ask("groq", "ok")
    ask("ollama", "ok")
    groq, ollama = (str(prompt.headers) for prompt in team.model.prompts)
    assert "AMBIENT" not in groq + ollama and API_KEY in groq and API_KEY not in ollama


def test_a_model_is_verified_against_the_list_where_the_list_is_whole(team, client):
    def works(provider, name):
        try:
            return client(provider, lambda model: model.verify(name)) is None
        except ModelError:
            return False

    team.model.names = ["models/a", "b:latest", "c"]
    assert works("gemini", "a") and works("ollama", "b") and works("openrouter", "c:nitro")
    assert works("llama.cpp", "any") and works("minimax", "any") and not works("groq", "any")
    team.model.keys.clear()
    assert not works("openrouter", "c")
    team.model.names = []
    assert not works("ollama", "b")
