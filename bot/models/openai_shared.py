"""What chat completions and the Responses API share: calls, file data and counts of tokens."""

import json
import secrets

from bot.models import media
from bot.models.base import Request, Tokens
from bot.store.rows import File, Json, ToolUse
from bot.store.table import as_json

CHARS_PER_TOKEN = 4


def tool_use(call_id: str, name: str, arguments: str, earlier: list[ToolUse]) -> ToolUse:
    """Make a call with an id of its own, whatever id the server gave it.

    Invalid JSON stays text, which the tool refuses in a result that the model can read.
    """
    if not call_id or any(use["id"] == call_id for use in earlier):
        call_id = f"call_{secrets.token_hex(8)}"
    try:
        return ToolUse(id=call_id, name=name, input=json.loads(arguments or "{}"))
    except ValueError:
        return ToolUse(id=call_id, name=name, input=arguments)


def arguments_of(use: ToolUse) -> str:
    """Return a call's arguments as JSON. Servers parse them, so any but an object is `{}`."""
    return as_json(use["input"] if isinstance(use["input"], dict) else {})


def data_url(file: File) -> str | None:
    data = media.encoded(file)
    return f"data:{file['mime']};base64,{data}" if data else None


def reported_tokens(usage: Json, read_field: str, written_field: str) -> Tokens:
    cache = usage.get(f"{read_field}_details") or {}
    cached = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
    read = usage.get(read_field) or 0
    # Thinking is billed as output, but may be counted in the total alone.
    written = max(usage.get(written_field) or 0, (usage.get("total_tokens") or 0) - read)
    return Tokens(max(0, read - sum(cached)), written, *cached)


def estimated_tokens(request: Request, written_chars: int) -> Tokens:
    """Stand in for usage that was not reported, so that the budget still sees the call."""
    sent = len(request.system) + len(as_json(request.tools))
    for message in request.messages:
        sent += len(message.text) + sum(len(result["text"]) for result in message.results)
        sent += sum(len(arguments_of(use)) for use in message.uses)
    return Tokens(sent // CHARS_PER_TOKEN, written_chars // CHARS_PER_TOKEN)
