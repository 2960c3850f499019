"""The parts of Anthropic's message format that its API, its search and Claude Code share."""

from bot.models import media
from bot.models.base import Stop, Tokens
from bot.store.rows import File, Json, ToolResult

STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "tool_use": "tools",
    "pause_turn": "pause",
    "compaction": "pause",
    "max_tokens": "length",
    "model_context_window_exceeded": "full",
    "refusal": "refusal",
}
COUNTS = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"


def tokens_of(usage: Json) -> Tokens:
    return Tokens(*(usage.get(count) or 0 for count in COUNTS))


def file_block(file: File) -> Json:
    if not (data := media.encoded(file)):
        return {"type": "text", "text": media.gone(file)}
    source = {"type": "base64", "media_type": file["mime"], "data": data}
    return {"type": "document" if file["mime"] == media.PDF else "image", "source": source}


def result_content(result: ToolResult) -> str | list[Json]:
    """The `content` of a `tool_result` block: its text, then its pictures."""
    if not (pictures := result.get("pictures")):
        return result["text"]
    return [{"type": "text", "text": result["text"]}, *map(file_block, pictures)]
