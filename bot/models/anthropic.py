"""Anthropic's Messages API."""

import re
from typing import Any

from bot.home.imports import without
from bot.models import claude_replies
from bot.models.base import ModelError, OnText, Reply, Request
from bot.models.messages import STOPS, file_block, result_content, tokens_of
from bot.models.waits import named_wait
from bot.store.rows import Json, Message, ToolUse

with without("anthropic._vendor.httpx_aiohttp"):  # all of aiohttp, for a transport never used
    import anthropic

UNUSABLE = (None, "schema_enforcement_failed")
CACHED = {"type": "ephemeral"}
NO_UPDATES = re.compile(r"display|adaptive|anthropic-beta", re.IGNORECASE)
STATUS_OF_EVENT = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
"""An error in mid-stream arrives under status 200. Any other type of it may pass."""


class Anthropic:
    def __init__(self, provider: str, key: str, base_url: str, workspace_id: str = "") -> None:
        headers = {"anthropic-workspace-id": workspace_id} if workspace_id else {}
        # The SDK's own retries obey any retry-after, however long, and miss mid-stream errors.
        self._client = anthropic.AsyncAnthropic(
            api_key=key, base_url=base_url, max_retries=0, default_headers=headers
        )
        self._without_updates: set[str] = set()  # models for which that setting was refused

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        """Stream a reply, with the words between tool calls unless a gateway refuses that beta."""
        model = request.model_id
        if claude_replies.writes_updates(model) and model not in self._without_updates:
            try:
                return await self._stream(request, on_text, updates=True)
            except ModelError as error:
                if error.kind not in ("rejected", "stale") or not NO_UPDATES.search(str(error)):
                    raise
                self._without_updates.add(model)
        return await self._stream(request, on_text, updates=False)

    async def _stream(self, request: Request, on_text: OnText, updates: bool) -> Reply:
        body = _body(request)
        if updates:
            body["thinking"] = claude_replies.UPDATES
            body["extra_headers"] = {"anthropic-beta": claude_replies.UPDATES_BETA}
        try:
            async with self._client.messages.stream(**body) as stream:
                text = ""
                async for piece in stream.text_stream:
                    on_text(text := text + piece)
                return _reply(await stream.get_final_message(), updates)
        except anthropic.APIError as error:
            raise _failure(error) from error
        except (ValueError, AssertionError, RuntimeError) as error:
            # The SDK's ways of saying that tool arguments were garbled or that no message came.
            raise ModelError("busy", "the reply arrived garbled or empty") from error

    async def create(self, **body: Any) -> Any:
        """Send a request that the caller has built, and return the answer without streaming."""
        try:
            return await self._client.messages.create(**body)
        except anthropic.APIError as error:
            raise _failure(error) from error

    async def verify(self, model_id: str) -> None:
        try:
            await self._client.models.retrieve(model_id, timeout=20)
        except anthropic.APIError as error:
            raise _failure(error) from error

    async def names(self) -> list[str]:
        try:
            return [model.id for model in (await self._client.models.list(timeout=20)).data]
        except anthropic.NotFoundError:
            return []
        except anthropic.APIError as error:
            raise _failure(error) from error

    async def close(self) -> None:
        await self._client.close()


def _body(request: Request) -> Json:
    body = {
        "model": request.model_id,
        "max_tokens": request.max_tokens,
        # A mark of its own lets a persona's other conversations reuse the tools and the prompt.
        "system": [{"type": "text", "text": request.system, "cache_control": CACHED}],
        "messages": [{"role": m.role, "content": m.raw or _blocks(m)} for m in request.messages],
        "cache_control": CACHED,
    }
    return body | {"tools": request.tools} if request.tools else body


def _blocks(message: Message) -> list[Json]:
    results = [
        {"type": "tool_result", "tool_use_id": r["id"], "content": result_content(r)}
        | ({"is_error": True} if r["failed"] else {})
        for r in message.results
    ]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    uses = ({"type": "tool_use", **use} for use in message.uses)
    return [*results, *map(file_block, message.files), *text, *uses]


def _reply(message: Any, updates: bool) -> Reply:
    tokens = tokens_of(message.usage.to_dict())
    if message.stop_reason in UNUSABLE:
        raise ModelError("busy", "the reply was cut off or malformed", tokens=tokens)
    blocks = [block.to_dict(mode="json") for block in message.content]
    # The API refuses a blank text block, even one of its own making.
    raw = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    details = getattr(message, "stop_details", None)
    return Reply(
        text=claude_replies.words(blocks, updates),
        uses=[
            ToolUse(id=block["id"], name=block["name"], input=block["input"])
            for block in raw
            if block["type"] == "tool_use"
        ],
        stop=STOPS.get(message.stop_reason, "other"),
        raw=raw,
        tokens=tokens,
        detail=getattr(details, "explanation", None) or message.stop_reason,
    )


def _failure(error: anthropic.APIError) -> ModelError:
    if not isinstance(error, anthropic.APIStatusError):
        return ModelError("busy", error.message)
    said, status = error.api_message or error.message[:300], error.status_code
    if status == 200:
        status = STATUS_OF_EVENT.get(error.type or "", 500)
    wait = named_wait(error.response.headers, error.body)
    return claude_replies.refusal(status, said, error.error_code or "", wait)
