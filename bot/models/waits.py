"""How long a provider asks us to wait, wherever in a refusal it says so."""

import re
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

UNITS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
NUMBER = r"\d{1,13}(?:\.\d{1,20})?"
UNIT = r"(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)(?![a-z])"
PART = re.compile(rf"({NUMBER}) ?({UNIT})", re.I | re.ASCII)
DURATION = re.compile(
    r"\b(?:(?:try again|retry|retrying|resets?|available again) (?:in|after)|wait(?: for)?):? "
    rf"(?:about |approximately |~)?((?:{NUMBER} ?{UNIT}(?:,? and |, | )?)+)",
    re.I | re.ASCII,
)
MOMENT = re.compile(
    r"\b(?:access|resets?|again|retry|until)(?: on| at| after)? (\d{4}-\d\d-\d\d)"
    r"(?:(?:T| at | )(\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:\d\d)?)?",
    re.I,
)
WAIT_FIELDS = ("retrydelay", "retry_delay", "retry_after", "retry_after_seconds")
EPOCH_SECONDS, EPOCH_MILLISECONDS = 1e9, 1e12
"""A number above these is a date in that unit, not a duration."""


def named_wait(headers: Mapping[str, str], body: object, now: float | None = None) -> float:
    """Return the seconds to wait, or 0 if the refusal names no wait.

    `body` is the parsed JSON, or the message alone. If several waits are named, the longest
    counts: Gemini rounds its `retryDelay` down and gives the exact figure in the message.
    """
    now = time.time() if now is None else now
    named = max([0.0, *_in_headers(headers, now), *_in_body(body, now)])
    return named or max([0.0, *_resets(headers, now)])


def _in_headers(headers: Mapping[str, str], now: float) -> Iterator[float]:
    for name, value in headers.items():
        if name.lower() == "retry-after":
            yield _seconds(str(value), now)
        elif name.lower() == "retry-after-ms":
            yield _seconds(f"{value}ms", now)


def _resets(headers: Mapping[str, str], now: float) -> Iterator[float]:
    """Yield when each used-up allowance is renewed. Other allowances have reset times too."""
    values = {name.lower(): str(value) for name, value in headers.items()}
    for name, value in values.items():
        if "ratelimit" in name and "remaining" in name and value.strip() == "0":
            yield _seconds(values.get(name.replace("remaining", "reset"), ""), now)


def _in_body(body: object, now: float) -> Iterator[float]:
    if isinstance(body, str):
        yield from _in_text(body, now)
    elif isinstance(body, list):
        for entry in body:
            yield from _in_body(entry, now)
    elif isinstance(body, dict):
        for name, value in body.items():
            if name.lower() in WAIT_FIELDS:
                yield _seconds(str(value), now)
            elif name == "headers" and isinstance(value, dict):  # as OpenRouter relays them
                yield named_wait(value, None, now)
            else:
                yield from _in_body(value, now)


def _in_text(text: str, now: float) -> Iterator[float]:
    for duration in DURATION.findall(text):
        yield _duration(duration)
    for day, clock, zone in MOMENT.findall(text):
        offset = zone if zone.startswith(("+", "-")) else ""
        yield _until(f"{day}T{clock or '00:00'}{offset}", now)


def _seconds(value: str, now: float) -> float:
    """Read a value such as `20`, `1m2.5s`, a Unix time, an HTTP date or an ISO date."""
    value = value.strip()
    if re.fullmatch(NUMBER, value):
        number = float(value)
        if number > EPOCH_MILLISECONDS:
            return number / 1000 - now
        return number - now if number > EPOCH_SECONDS else number
    return _duration(value) if PART.match(value) else _until(value, now)


def _duration(text: str) -> float:
    parts = PART.findall(text.lower())
    return sum(float(number) * UNITS.get(unit[:3], UNITS[unit[0]]) for number, unit in parts)


def _until(date: str, now: float) -> float:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(date)
        except (ValueError, OverflowError):
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    return 0
