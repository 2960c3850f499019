"""Refusals as the providers word them."""

import json

import pytest

from bot.models.openai_errors import refusal
from tests.support.openai import gemini_quota


def relayed(status, **upstream):
    metadata = {"raw": json.dumps({"error": upstream}), "provider_name": "Anthropic"}
    return {"error": {"message": "Provider returned error", "code": status, "metadata": metadata}}


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "x/y is not a valid model ID", "auth"),
        (400, "Invalid `signature` in `thinking` block", "stale"),
        (400, "reasoning_content is required with tool calls", "stale"),
        (403, "Key limit exceeded", "quota"),
        (403, "Your input was flagged for violence", "rejected"),
        (404, "No endpoints found that support tool use", "rejected"),
        (429, "Your project has exceeded its monthly spending cap", "quota"),
        (429, "Request too large on tokens per min (TPM): Limit 9, Requested 10", "quota"),
        (429, "Rate limit reached (TPM): Limit 9, Used 5, Requested 5", "busy"),
        (498, "Flex tier capacity exceeded", "busy"),
        (500, "tools param requires --jinja flag", "rejected"),
        (500, "image input is not supported", "rejected"),
        (500, "model requires more system memory than is available", "rejected"),
        (503, "Loading model", "busy"),
    ],
)
def test_only_what_may_pass_is_retried(status, message, kind):
    assert refusal({"error": {"message": message}}, status).kind == kind


@pytest.mark.parametrize("status", [400, None], ids=["as the status", "in mid-stream"])
def test_the_error_behind_openrouters_gives_the_reason_and_the_kind(status):
    error = refusal(relayed(400, message="prompt is too long"), status)
    assert (error.kind, str(error)) == ("stale", "Anthropic: prompt is too long")


def test_a_wait_is_found_in_a_relayed_error_in_mid_stream():
    error = refusal(relayed(429, message="Slow down", details=[{"retryDelay": "7s"}]))
    assert (error.kind, error.wait) == ("busy", 7)


def test_geminis_limit_for_a_minute_is_waited_out():
    error = refusal(gemini_quota("GenerateRequestsPerMinute", limit=5).body, 429)
    assert (error.kind, error.wait) == ("busy", 39)


def test_geminis_limit_for_a_day_is_a_spent_quota():
    error = refusal(gemini_quota("GenerateRequestsPerDay", limit=20).body, 429)
    assert error.kind == "quota"
    assert 39 <= error.wait <= 25 * 3600


def test_a_quota_of_zero_is_not_waited_for():
    error = refusal(gemini_quota("GenerateRequestsPerDay", limit=0).body, 429)
    assert (error.kind, error.wait) == ("quota", 0)
    assert "limit: 0" in str(error)[:200]
    assert "billing" in str(error.remedy)


def test_a_proxys_error_page_is_reduced_to_its_title():
    assert str(refusal("<html><title>502 Bad Gateway</title></html>", 502)) == "502 Bad Gateway"
