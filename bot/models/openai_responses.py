"""OpenAI's Responses API, with nothing stored on the server.

Each request carries the whole window. A reply's output items are kept in `Message.raw` and sent
back as they came, because they hold the model's encrypted reasoning.
"""

import re
from dataclasses import dataclass, field

from bot.models import media, reasoning
from bot.models.base import ModelError, Reply, Request, Stop, Tokens
from bot.models.openai_errors import refusal
from bot.models.openai_shared import (
    arguments_of,
    data_url,
    estimated_tokens,
    reported_tokens,
    tool_use,
)
from bot.store.rows import File, Json, Message, ToolResult, ToolUse
from bot.store.table import as_json

STOPS: dict[str, Stop] = {"max_output_tokens": "length", "content_filter": "refusal"}
NEVER_REASONS = re.compile(r"(ft:|chat)?gpt-[34]")
"""These models may refuse a request for encrypted reasoning."""


def request_body(request: Request) -> Json:
    body: Json = {
        "model": request.model_id,
        "instructions": request.system,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": request.max_tokens,
        "store": False,
    }
    if not NEVER_REASONS.match(request.model_id):
        body["include"] = ["reasoning.encrypted_content"]
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": tool["name"],
                "description": tool["description"],
                "parameters": tool["input_schema"],
                "strict": False,  # the default would make every optional argument required
            }
            for tool in request.tools
        ]
    return body


def holds_output_items(message: Message) -> bool:
    """Whether this API wrote the reply. What chat completions leave in `raw` has no type."""
    return any("type" in item for item in message.raw)


def _items(message: Message) -> list[Json]:
    if message.role == "assistant":
        return message.raw if holds_output_items(message) else _rebuilt(message)
    items = [_result(result) for result in message.results]
    content = [_file(file) for file in message.files]
    if message.text:
        content.append(_text(message.text))
    if content:
        items.append({"role": "user", "content": content})
    return items


def _rebuilt(message: Message) -> list[Json]:
    said = {"type": "message", "role": "assistant", "content": message.text}
    calls = [_call(use) for use in message.uses]
    return [said, *calls] if message.text else calls


def _call(use: ToolUse) -> Json:
    call = {"call_id": use["id"], "name": use["name"], "arguments": arguments_of(use)}
    return {"type": "function_call", **call}


def _result(result: ToolResult) -> Json:
    output: str | list[Json] = result["text"]
    if pictures := result.get("pictures"):
        output = [_text(result["text"]), *map(_file, pictures)]
    return {"type": "function_call_output", "call_id": result["id"], "output": output}


def _text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _file(file: File) -> Json:
    if not (url := data_url(file)):
        return _text(media.gone(file))
    if file["mime"] == media.PDF:
        return {"type": "input_file", "filename": file["name"], "file_data": url}
    return {"type": "input_image", "image_url": url, "detail": "auto"}


@dataclass
class ResponseStream:
    """Collects the events of one reply."""

    request: Request
    text: str = ""
    finished_items: list[Json] = field(default_factory=list)
    response: Json | None = None

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.text += event["delta"]
            case "response.output_item.added" if self.text and event["item"]["type"] == "message":
                self.text += "\n\n"
            case "response.output_item.done":
                self.finished_items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self.response = event["response"]
            case "error":
                raise refusal(event)

    def preview(self) -> str:
        return reasoning.without_partial_tag(reasoning.split(self.text).answer)

    def reply(self) -> Reply:
        if self.response is None:
            raise ModelError("busy", "the reply was cut off", tokens=self._tokens())
        if self.response.get("status") == "failed":
            error = refusal(self.response.get("error") or "the provider could not finish the reply")
            error.tokens = self._tokens() if self.response.get("usage") else None
            raise error
        items = self.response.get("output") or self.finished_items
        uses: list[ToolUse] = []
        raw = []
        for item in items:
            if item["type"] == "function_call":
                uses.append(tool_use(item["call_id"], item["name"], item["arguments"], uses))
                raw.append(item | {"call_id": uses[-1]["id"]})
            else:
                raw.append(item)
        stop: Stop = "tools" if uses else "end"
        detail = self.response.get("status") or ""
        if detail == "incomplete":
            detail = (self.response.get("incomplete_details") or {}).get("reason") or detail
            stop = STOPS.get(detail, "other")
        elif (self.response.get("usage") or {}).get("output_tokens") == self.request.max_tokens:
            # llama.cpp reports a reply that the limit cut short as completed.
            stop, detail = "length", "max_output_tokens"
        text = reasoning.split(_said(items)).answer
        return Reply(text, uses, stop, _replayable(raw), self._tokens(), detail)

    def _tokens(self) -> Tokens:
        if self.response and (usage := self.response.get("usage")):
            return reported_tokens(usage, "input_tokens", "output_tokens")
        written = len(as_json(self.finished_items)) if self.finished_items else len(self.text)
        return estimated_tokens(self.request, written)


def _said(items: list[Json]) -> str:
    messages = [
        "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
        for item in items
        if item["type"] == "message"
    ]
    return "\n\n".join(filter(None, messages))


def _replayable(items: list[Json]) -> list[Json]:
    """Leave out reasoning that the API would refuse: with nothing after it, or with only an id."""
    while items and items[-1]["type"] == "reasoning":
        items = items[:-1]
    thoughts = [item for item in items if item["type"] == "reasoning"]
    if all(item.get("encrypted_content") or item.get("content") for item in thoughts):
        return items
    # An item that keeps its id must come with the reasoning that led to it.
    others = [item for item in items if item["type"] != "reasoning"]
    return [{name: value for name, value in item.items() if name != "id"} for item in others]
