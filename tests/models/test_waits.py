"""A wait is found wherever a provider names it."""

from datetime import UTC, datetime

import pytest

from bot.models.waits import named_wait

NOW = datetime(2026, 12, 31, 23, 0, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "20"}, 20),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Thu, 31 Dec 2026 23:02:00 GMT"}, 120),
        ({"retry-after": "Thu, 31 Dec 2026 22:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, 0),
        ({"retry-after": "-5"}, 0),
        ({"retry-after": "inf"}, 0),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m2.5s"}, 62.5),
        ({"x-ratelimit-remaining-requests": "9", "x-ratelimit-reset-requests": "6h"}, 0),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "90", "retry-after": "2"}, 2),
        (
            {
                "anthropic-ratelimit-tokens-remaining": "0",
                "anthropic-ratelimit-tokens-reset": "2026-12-31T23:00:30Z",
            },
            30,
        ),
    ],
)
def test_a_wait_in_the_headers(headers, seconds):
    assert named_wait(headers, None, NOW) == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please try again in 7m12.5s. Need more tokens?", 432.5),
        ("Please try again in 340ms.", 0.34),
        ("Please retry in 39.8s.", 39.8),
        ("Please retry after 6 seconds.", 6),
        ("Try again in 1 hour and 5 minutes", 3900),
        ("Please wait 20 milliseconds", 0.02),
        ("You will regain access on 2027-01-01 at 00:00 UTC.", 3600),
        ("Your limit resets at 2027-01-01T08:30:00+08:00", 5400),
        ("Limit 8000, Requested 9000 in 1 message. Try again later.", 0),
    ],
)
def test_a_wait_in_the_message(message, seconds):
    assert named_wait({}, {"error": {"message": message}}, NOW) == pytest.approx(seconds)


def test_geminis_retry_delay_is_read_from_a_list():
    body = [{"error": {"message": "Over quota", "details": [{}, {"retryDelay": "39s"}]}}]
    assert named_wait({}, body) == 39


def test_headers_that_openrouter_relays_in_the_body_are_read():
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(NOW + 3600) * 1000)}
    assert named_wait({}, {"metadata": {"headers": headers}}, NOW) == 3600


def test_the_longest_of_several_waits_counts():
    assert named_wait({"retry-after": "3"}, "Please retry in 3.9s") == 3.9
