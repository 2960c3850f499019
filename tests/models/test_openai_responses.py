"""The real SDK against the Responses API."""

from dataclasses import replace

import pytest

from bot.models.base import ModelError, Request, Tokens
from tests.models.test_openai import HELLO, READ, answered, ask, client
from tests.support.openai import Raw
from tests.support.replies import HttpError, Reply, tool

__all__ = ["ask", "client"]


def ended(status, *output, **fields):
    response = {"status": status, "output": output, **fields}
    return Raw({"type": f"response.{status}", "response": response})


def sent(team):
    return team.model.prompts[-1].body["input"]


def test_the_output_goes_back_whole_with_its_encrypted_reasoning(team, ask):
    reply = ask("openai", Reply("Looking", tool("read")))
    ask("openai", "Done", *answered(reply))
    _, thought, message, call, result = sent(team)
    assert thought["encrypted_content"].startswith("sealed")
    assert message["phase"] == "commentary"
    assert call["call_id"] == result["call_id"]


def test_text_streams_and_messages_stay_apart(ask):
    seen = []
    reply = ask("openai", Reply("One", "Two", piece=2), on_text=seen.append)
    assert seen[:2] == ["On", "One"]
    assert seen[-1] == reply.text == "One\n\nTwo"


def test_cached_input_is_counted_apart(ask):
    usage = {"input_tokens": 20, "output_tokens": 5, "cache_read_input_tokens": 70}
    assert ask("openai", Reply("Hi", usage=usage)).tokens == Tokens(20, 5, 70)


@pytest.mark.parametrize(
    ("reason", "stop"),
    [("max_tokens", "length"), ("refusal", "refusal"), ("reasoning_deadline_exceeded", "other")],
)
def test_an_incomplete_reply_says_why(ask, reason, stop):
    assert ask("openai", Reply("Half", tool("read"), stop=reason)).stop == stop


@pytest.mark.parametrize(
    ("step", "kind", "reason"),
    [
        (Reply("Half", cut="end"), "busy", "cut off"),
        (ended("failed", error={"code": "server_error", "message": "Oops"}), "busy", "Oops"),
        (ended("failed", error={"code": "invalid_prompt", "message": "No"}), "rejected", "No"),
        (Raw({"type": "error", "code": "insufficient_quota", "message": "Pay"}), "quota", "Pay"),
        (Raw({"error": {"code": "context_length_exceeded", "message": "Long"}}), "stale", "Long"),
        (HttpError(400, "invalid_encrypted_content", "Other key"), "stale", "Other key"),
        (HttpError(404, "model_not_found", "No such model"), "auth", "No such model"),
    ],
)
def test_a_failure_has_its_kind_and_reason(ask, step, kind, reason):
    with pytest.raises(ModelError, match=reason) as caught:
        ask("openai", step)
    assert caught.value.kind == kind


def test_a_reply_that_used_the_whole_limit_was_cut_short_whatever_its_status(ask):
    assert ask("openai", Reply("Half", usage={"output_tokens": 1000})).stop == "length"


def test_reasoning_that_cannot_be_replayed_is_left_out(team, ask):
    call = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "read", "arguments": ""}
    reply = ask("openai", ended("completed", {"type": "reasoning", "id": "rs_1"}, call))
    assert ask("openai", "Done", *answered(reply)).text == "Done"


def test_pictures_and_pdfs_are_sent_in_messages_and_in_results(team, ask, tmp_path):
    (tmp_path / "a").write_bytes(b"DATA")
    picture = {"path": str(tmp_path / "a"), "name": "a.png", "mime": "image/png"}
    pdf = picture | {"name": "a.pdf", "mime": "application/pdf"}
    said, answer = answered(ask("openai", Reply(tool("read"))))
    answer.results[0]["pictures"] = [picture]
    ask("openai", "Done", said, answer, replace(HELLO, files=[picture, pdf]))
    *_, result, message = sent(team)
    assert result["output"][1]["image_url"] == "data:image/png;base64,REFUQQ=="
    assert message["content"][0] == result["output"][1]
    assert message["content"][1]["file_data"] == "data:application/pdf;base64,REFUQQ=="


def test_a_window_begun_on_chat_completions_goes_on(team, ask):
    team.model.has_responses = False
    said, results = answered(ask("openai", Reply("Looking", tool("read"))))
    plain = replace(said, text="Seen", uses=[], raw=[{}])
    team.model.has_responses = True
    assert ask("openai", "Done", said, results, plain, HELLO).text == "Done"
    assert sent(team)[1] == {"type": "message", "role": "assistant", "content": "Looking"}
    assert sent(team)[2]["call_id"] == said.uses[0]["id"]


def test_a_window_begun_on_responses_goes_on_at_a_gateway_without_them(team, ask):
    reply = ask("openai", Reply("Looking", tool("read")))
    team.model.has_responses = False
    assert ask("openai", "Done", *answered(reply)).text == "Done"


def test_a_gateway_without_responses_is_not_asked_for_them_again(team, client):
    request = Request("openai/big", "Be brief.", [], [HELLO])
    team.model.default = "Hi"

    async def twice(model):
        team.model.has_responses = False
        await model.reply(replace(request, tools=[READ]), print)
        team.model.has_responses = True
        await model.reply(request, print)

    client("openai", twice)
    assert ["messages" in prompt.body for prompt in team.model.prompts] == [True, True]
