"""Anthropic's Messages API."""

from typing import Any

from bot.home.imports import without
from bot.models.base import Failure, ModelError, OnText, Reply, Request
from bot.models.messages import STOPS, file_block, tokens_of
from bot.store.rows import Json, Message, ToolUse

with without("anthropic._vendor.httpx_aiohttp"):  # all of aiohttp, for a transport never used
    import anthropic

UNUSABLE = (None, "schema_enforcement_failed")
CACHED = {"type": "ephemeral"}


class Anthropic:
    def __init__(self, provider: str, key: str, base_url: str) -> None:
        # The SDK's own retries obey any retry-after, however long, and miss mid-stream errors.
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, max_retries=0)

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        try:
            async with self._client.messages.stream(**_body(request)) as stream:
                text = ""
                async for piece in stream.text_stream:
                    on_text(text := text + piece)
                return _reply(await stream.get_final_message())
        except anthropic.APIError as error:
            raise _failure(error) from error
        except (ValueError, AssertionError, RuntimeError) as error:
            # The SDK's ways of saying that tool arguments were garbled or that no message came.
            raise ModelError("busy", "the reply arrived garbled or empty") from error

    async def create(self, **body: Any) -> Any:
        """One request of the caller's own making, answered whole."""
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
        {"type": "tool_result", "tool_use_id": r["id"], "content": r["text"]}
        | ({"is_error": True} if r["failed"] else {})
        for r in message.results
    ]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    uses = ({"type": "tool_use", **use} for use in message.uses)
    return [*results, *map(file_block, message.files), *text, *uses]


def _reply(message: Any) -> Reply:
    tokens = tokens_of(message.usage.to_dict())
    if message.stop_reason in UNUSABLE:
        raise ModelError("busy", "the reply was cut off or malformed", tokens=tokens)
    blocks = [block.to_dict(mode="json") for block in message.content]
    # The API refuses a blank text block, even one of its own making.
    raw = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    details = getattr(message, "stop_details", None)
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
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
    said = error.api_message or error.message[:300]
    wait = error.response.headers.get("retry-after", "").partition(".")[0]
    return ModelError(_kind(error, said.lower()), said, float(wait) if wait.isdecimal() else 0)


def _kind(error: anthropic.APIStatusError, said: str) -> Failure:
    status = error.status_code
    spent = isinstance(error, anthropic.EnforcedSpendLimitReachedError)
    if spent or status == 402 or "credit balance" in said:
        return "quota"
    if status in (401, 403, 404):
        return "auth"
    if status == 413 or (status == 400 and ("too long" in said or "thinking" in said)):
        return "stale"
    if status == 200:  # an error event in mid-stream
        return "rejected" if error.type == "invalid_request_error" else "busy"
    return "busy" if status in (408, 409, 429) or status >= 500 else "rejected"
