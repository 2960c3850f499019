"""The refusals of OpenAI and compatible providers, as a `ModelError` with the real reason."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import openai

from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.models.base import Failure, ModelError
from bot.models.waits import named_wait
from bot.store.rows import Json

REASON_CHARS = 600
BOILERPLATE = re.compile(r" ?(For more information on this error|To monitor your)[^:]{0,200}: \S+")
"""Gemini puts these links before the reason, which they would push off a card."""
GEMINI_DAY = "America/Los_Angeles"
"""Gemini renews its daily quotas at midnight in this zone."""

MINIMAX_STATUS = {1004: 401, 2049: 401, 1008: 402, 2056: 402, 1026: 400, 1027: 400, 2013: 400}
"""The HTTP status that each of MiniMax's own codes stands for. The others pass by themselves."""
INVALID_CODE = re.compile(r"invalid|policy|image|mismatch|context_length|content_filter|bad_?req")

# These are matched against the codes and the reason together, in lower case.
NO_ALLOWANCE = re.compile(r"\blimit: 0\b")
OVER_ALLOWANCE = re.compile(r"request too large.{0,500}(per min|tpm)", re.DOTALL)
NO_TOOLS = re.compile(
    r"not support (tools|tool.(use|call)|function.call)|support tool use|requires --jinja"
    r"|(tool|function).calling\W* is not (supported|enabled)|enable-auto-tool-choice"
)
SPENT = re.compile(
    r"insufficient.(quota|balance|credit)|billing_(hard_limit|not_active)|blocked_api_access"
    r"|key limit exceeded|credits are depleted|spend(ing)?.(limit|cap)|exceeded_current_quota"
)
NO_ACCESS = re.compile(
    r"valid.api.key|api.key.(not.valid|invalid|expired)|authentication_error|failed_precondition"
    r"|model_not_found|model_decommissioned|model_terms_required|not a valid model|unknown model"
    r"|organization_restricted|must be verified"
)
UNFIT = re.compile(
    r"image input|was flagged|requires more system memory|schema conversion failed"
    r"|failed to parse grammar|jinja exception|multimodal|support\w{0,3} (for )?(image|vision)"
)
"""Faults of the request or the model that come with a status such as 403, 404 or 500."""
TOO_LONG = re.compile(
    r"context[ _](length|window|size)|too (long|large)|maximum context|input token count"
)
BAD_REPLAY = re.compile(r"signature|encrypted.content|reasoning_content|type 'reasoning'|'rs_")
BAD_SAMPLE = re.compile(r"tool_use_failed|output_parse_failed")
"""Groq's answers to a malformed call. Another sample is usually well formed."""


@dataclass(frozen=True)
class _ErrorDetails:
    reason: str
    codes: list[object]


def from_sdk(error: openai.APIError) -> ModelError:
    if isinstance(error, openai.APIStatusError):
        return refusal(error.body or error.message, error.status_code, error.response.headers)
    if isinstance(error, openai.APIConnectionError):
        url = error.request.url
        return ModelError("busy", f"{error.message.rstrip('.')} at {url.netloc.decode()}")
    return refusal(error.body or error.message)


def raise_if_refusal(answer: Json | list[Json]) -> None:
    """Raise an error that came with HTTP 200, as those of MiniMax and some gateways do."""
    if isinstance(answer, list):
        answer = answer[0] if answer else {}
    status = answer.get("base_resp") or {}
    if code := status.get("status_code"):
        raise refusal(f"{status.get('status_msg')} ({code})", MINIMAX_STATUS.get(code, 503))
    for part in [answer, *(answer.get("choices") or [])]:
        if part.get("error"):
            raise refusal(part["error"])


def refusal(
    body: object, status: int | None = None, headers: Mapping[str, str] | None = None
) -> ModelError:
    """Classify an error's body. One that arrives in mid-stream has no `status`."""
    body = _with_upstream_parsed(body)
    details = _error_details(body)
    reason = clip(" ".join(BOILERPLATE.sub("", details.reason).split()), REASON_CHARS)
    said = " ".join([*map(str, details.codes), details.reason]).lower()
    status = status or _implied_status(details, said)
    # Waiting cures none of the next three, although the first two come with a wait.
    if status == 429 and NO_ALLOWANCE.search(said):
        return ModelError("quota", reason, remedy=Phrase("provider.not_in_plan"))
    if OVER_ALLOWANCE.search(said) or (status == 413 and "rate_limit_exceeded" in said):
        remedy = Phrase("provider.over_allowance")
        return ModelError("quota", reason, remedy=remedy, over_allowance=True)
    if NO_TOOLS.search(said):
        return ModelError("rejected", reason, remedy=Phrase("provider.no_tools"))
    wait = named_wait(headers or {}, body)
    if status == 429 and re.search(r'"quotaId": "\w*PerDay', json.dumps(body)):
        return ModelError("quota", reason, max(wait, _until_geminis_midnight()))
    return ModelError(_kind(status, said), reason, wait)


def _kind(status: int, said: str) -> Failure:
    if UNFIT.search(said):
        return "rejected"
    if status == 402 or SPENT.search(said):
        return "quota"
    if status in (408, 409, 429, 498) or BAD_SAMPLE.search(said):
        return "busy"
    if status == 413 or (status in (400, 422, 500) and TOO_LONG.search(said)):
        return "stale"
    if status in (400, 404) and BAD_REPLAY.search(said):
        return "stale"
    if status in (401, 403, 404) or NO_ACCESS.search(said):
        return "auth"
    return "busy" if status >= 500 and status != 501 else "rejected"


def _implied_status(details: _ErrorDetails, said: str) -> int:
    codes = [str(code).lower() for code in details.codes]
    for code in codes:
        if re.fullmatch(r"[45]\d\d", code):
            return int(code)
    if any("rate_limit" in code for code in codes):
        return 429
    invalid = any(INVALID_CODE.search(code) for code in codes) or TOO_LONG.search(said)
    return 400 if invalid else 503


def _with_upstream_parsed(body: object) -> object:
    """Unwrap the error, and parse the upstream one that OpenRouter relays as a string."""
    if isinstance(body, list) and body:  # Gemini puts its error in a list
        return _with_upstream_parsed(body[0])
    match body:
        case {"error": dict(inner)}:
            return _with_upstream_parsed(inner)
        case {"metadata": {"raw": raw} as metadata, **rest}:
            return rest | {"metadata": {**metadata, "raw": _with_upstream_parsed(_json(raw))}}
    return body


def _json(raw: object) -> object:
    try:
        return json.loads(raw) if isinstance(raw, str) else raw
    except ValueError:
        return raw


def _error_details(body: object) -> _ErrorDetails:
    if not isinstance(body, dict):
        return _ErrorDetails(_page_title(str(body)), [])
    reason = str(body.get("message") or body.get("detail") or body.get("error") or body)
    codes = [body[name] for name in ("code", "type", "status") if body.get(name)]
    metadata = body.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):
        upstream = _error_details(metadata["raw"])
        source = metadata.get("provider_name") or reason
        return _ErrorDetails(f"{source}: {upstream.reason}", codes + upstream.codes)
    return _ErrorDetails(reason, codes)


def _page_title(text: str) -> str:
    """Reduce a proxy's HTML error page to its title."""
    title = re.search(r"<title>([^<]+)</title>", text, re.IGNORECASE)
    return title[1] if title else text


def _until_geminis_midnight() -> float:
    now = datetime.now(ZoneInfo(GEMINI_DAY))
    midnight = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight.timestamp() - now.timestamp()
