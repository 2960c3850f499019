"""Chat completions, as OpenAI and the providers that imitate it each speak them."""

import json
import os
import re
import secrets
from dataclasses import dataclass, field

import httpx2
import openai

from bot.home.providers import KEYLESS
from bot.models import media
from bot.models.base import Failure, ModelError, OnText, Reply, Request, Stop, Tokens
from bot.store.rows import File, Json, Message, ToolUse
from bot.store.table import as_json

STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}
REASONING = ("openrouter", "minimax")
"""These need their `reasoning_details` back. Groq refuses a replayed `reasoning_content`."""
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
THINKING = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)", re.DOTALL)
TOO_LONG = re.compile(
    r"context[ _](length|window|size)|too (long|large)|maximum context|input token count", re.I
)
GARBLED = (httpx2.HTTPError, ValueError, TypeError, AttributeError)
"""The SDK checks nothing that it receives, so an answer of the wrong shape fails in these ways."""
MINIMAX: dict[int, Failure] = {1004: "auth", 2049: "auth", 1008: "quota", 2056: "quota",
                               1026: "rejected", 1027: "rejected", 2013: "rejected"}  # fmt: skip
SILENT_SECONDS = 600
CHARS_PER_TOKEN = 4


class OpenAI:
    def __init__(self, provider: str, key: str, base_url: str) -> None:
        self._provider = provider
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=base_url,
            max_retries=0,
            timeout=httpx2.Timeout(SILENT_SECONDS, connect=10),
            default_headers=_own_headers(key or "none"),
        )

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        body, draft = self._body(request), _Draft()
        try:
            stream = await self._client.chat.completions.create(stream=True, **body)
            async with stream:
                if "application/json" in stream.response.headers.get("content-type", ""):
                    _refuse_disguised(json.loads(await stream.response.aread()))
                async for chunk in stream:
                    draft.add(chunk.to_dict(warnings=False))
                    on_text(THINKING.sub("", draft.text))
            return draft.reply(self._provider, body)
        except openai.APIError as error:
            raise failure(error) from error
        except GARBLED as error:
            raise ModelError("busy", "the reply arrived garbled or cut off") from error

    async def verify(self, model_id: str) -> None:
        """Some providers have no list of models, and a server of one's own may take any name."""
        names = await self.names()
        listed = {self._stem(name) for name in names}
        whole = self._provider == "ollama" or (names and self._provider not in KEYLESS)
        if whole and self._stem(model_id) not in listed:
            raise ModelError("rejected", f"{self._provider} does not list the model {model_id}")

    def _stem(self, name: str) -> str:
        """Without what may be left out: Ollama's default tag, or OpenRouter's routing variant."""
        routed = self._provider == "openrouter"
        return name.partition(":")[0] if routed else name.removesuffix(":latest")

    async def names(self) -> list[str]:
        try:
            if self._provider == "openrouter":  # its list of models is open to anyone
                await self._client.get("/key", cast_to=object, options={"timeout": 20})
            models = (await self._client.models.list(timeout=20)).data or []
            return [model.id.removeprefix("models/") for model in models]
        except GARBLED as error:
            raise ModelError("rejected", "this address does not list models") from error
        except openai.APIError as error:
            if isinstance(error, openai.NotFoundError) and self._provider not in KEYLESS:
                return []
            raise failure(error) from error

    async def close(self) -> None:
        await self._client.close()

    def _body(self, request: Request) -> Json:
        messages = [part for message in request.messages for part in self._messages(message)]
        limit = "max_completion_tokens" if self._provider == "openai" else "max_tokens"
        body: Json = {
            "model": request.model_id,
            "messages": [{"role": "system", "content": request.system}, *_joined(messages)],
            "stream_options": {"include_usage": True},
            limit: request.max_tokens,
        }
        if request.tools:
            body["tools"] = [
                _function(
                    name=t["name"], description=t["description"], parameters=t["input_schema"]
                )
                for t in request.tools
            ]
        if self._provider == "minimax":
            body["extra_body"] = {"reasoning_split": True}
        if self._provider == "openrouter" and request.model_id.startswith("anthropic/"):
            body["extra_body"] = {"cache_control": {"type": "ephemeral"}}
        return body

    def _messages(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            return [self._assistant(message)]
        results: list[Json] = [
            {"role": "tool", "tool_call_id": result["id"], "content": result["text"]}
            for result in message.results
        ]
        parts = [*map(self._file, message.files), {"type": "text", "text": message.text}]
        content = parts if message.files else message.text
        return results + [{"role": "user", "content": content}] * bool(content)

    def _assistant(self, message: Message) -> Json:
        """A window has one model, so what is replayed goes only to the provider that made it."""
        said: Json = {"role": "assistant", "content": message.text}
        said |= message.raw[0] if message.raw else {}
        if message.uses and "tool_calls" not in said:
            said["tool_calls"] = [_call(use) for use in message.uses]
        if self._provider == "gemini" and message.uses:
            said["tool_calls"][0].setdefault("extra_content", UNSIGNED)
        return said

    def _file(self, file: File) -> Json:
        if not (data := media.encoded(file)):
            return {"type": "text", "text": media.gone(file)}
        url = f"data:{file['mime']};base64,{data}"
        if file["mime"] != media.PDF:
            return {"type": "image_url", "image_url": {"url": url}}
        if self._provider in ("openai", "openrouter"):
            return {"type": "file", "file": {"filename": file["name"], "file_data": url}}
        return {"type": "text", "text": media.pdf_text(file)}


def _own_headers(key: str) -> Json:
    """The SDK would send what the environment holds for OpenAI to every provider."""
    ambient = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(x.split(":")[0].strip() for x in ambient)]
    dropped = {name: openai.omit for name in names if name.lower() != "authorization"}
    return dropped | {"Authorization": f"Bearer {key}"}


def _function(**fields: object) -> Json:
    return {"type": "function", "function": fields}


def _call(use: ToolUse) -> Json:
    """Arguments that were not an object are not sent back, since servers parse them."""
    arguments = as_json(use["input"] if isinstance(use["input"], dict) else {})
    return {"id": use["id"], **_function(name=use["name"], arguments=arguments)}


def _joined(messages: list[Json]) -> list[Json]:
    """Many local chat templates refuse two of the user's messages in a row."""
    joined: list[Json] = []
    for message in messages:
        if joined and message["role"] == joined[-1]["role"] == "user":
            joined[-1]["content"] = _both(joined[-1]["content"], message["content"])
        else:
            joined.append(message)
    return joined


def _both(first: str | list[Json], second: str | list[Json]) -> str | list[Json]:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    parts = [[{"type": "text", "text": x}] if isinstance(x, str) else x for x in (first, second)]
    return parts[0] + parts[1]


@dataclass
class _Draft:
    """The SDK's own accumulator fails on a tool call without an index."""

    text: str = ""
    calls: list[Json] = field(default_factory=list)
    details: list[Json] = field(default_factory=list)
    usage: Json = field(default_factory=dict)
    finish: str | None = None

    def add(self, chunk: Json) -> None:
        _refuse_disguised(chunk)
        self.usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.text += delta.get("content") or delta.get("refusal") or ""
            self.details += delta.get("reasoning_details") or []
            self.finish = choice.get("finish_reason") or self.finish
            for piece in delta.get("tool_calls") or []:
                self._add_call(piece)

    def _add_call(self, piece: Json) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        call = next((c for c in reversed(self.calls) if index in (None, c["index"])), None)
        # Some servers give no index, and some give every call the same one.
        renamed = call and call["id"] and piece.get("id") not in (None, "", call["id"])
        if not call or (function.get("name") and (index is None or renamed)):
            self.calls.append(call := {"index": index, "id": "", "name": "", "arguments": ""})
        call |= {name: piece[name] for name in ("id", "extra_content") if piece.get(name)}
        call["name"] = function.get("name") or call["name"]
        arguments = function.get("arguments") or ""
        call["arguments"] += arguments if isinstance(arguments, str) else as_json(arguments)

    def reply(self, provider: str, body: Json) -> Reply:
        tokens = self._tokens(body)
        if self.finish in (None, "error"):
            raise ModelError("busy", "the reply was cut off", tokens=tokens)
        uses: list[ToolUse] = []
        raw = Json()
        for call in self.calls:
            taken = not call["id"] or any(use["id"] == call["id"] for use in uses)
            number = f"call_{secrets.token_hex(8)}" if taken else call["id"]
            uses.append(ToolUse(id=number, name=call["name"], input=_parsed(call["arguments"])))
            extra = {"extra_content": call["extra_content"]} if "extra_content" in call else {}
            raw.setdefault("tool_calls", []).append(_call(uses[-1]) | extra)
        if self.details and provider in REASONING:
            raw["reasoning_details"] = self.details
        # Gemini ends a reply that calls tools with "stop".
        stop = STOPS.get(self.finish or "", "tools" if uses else "end")
        return Reply(THINKING.sub("", self.text), uses, stop, [raw], tokens, self.finish or "")

    def _tokens(self, body: Json) -> Tokens:
        """Estimated if the provider reports none, so that the budget still sees the call."""
        if not self.usage:
            sent = sum(len(message["content"]) for message in body["messages"])
            sent += len(as_json(body.get("tools")))
            written = len(self.text) + sum(len(call["arguments"]) for call in self.calls)
            return Tokens(sent // CHARS_PER_TOKEN, written // CHARS_PER_TOKEN)
        usage, cache = self.usage, self.usage.get("prompt_tokens_details") or {}
        cached = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
        read = usage.get("prompt_tokens") or 0
        # Thinking is billed as output, but may be counted in the total alone.
        written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read)
        return Tokens(max(0, read - sum(cached)), written, *cached)


def _parsed(arguments: str) -> object:
    """Invalid JSON stays text, which the tool refuses in a result that the model can read."""
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


def _refuse_disguised(answer: Json) -> None:
    """MiniMax reports errors with HTTP 200, and so do some gateways."""
    status = answer.get("base_resp") or {}
    if code := status.get("status_code"):
        said = f"{status.get('status_msg')} ({code})"
        raise ModelError("stale" if TOO_LONG.search(said) else MINIMAX.get(code, "busy"), said)
    if answer.get("error"):
        raise _within_success(answer)


def _within_success(body: object) -> ModelError:
    said, code = _account(body)
    if isinstance(code, int) and code >= 400:
        return ModelError(_kind(code, said.lower()), said)
    spent = code == "insufficient_quota"
    return ModelError("quota" if spent else "stale" if TOO_LONG.search(said) else "busy", said)


def _account(body: object) -> tuple[str, object]:
    """An error's message and code. Gemini puts its error in a list."""
    body = body[0] if isinstance(body, list) and body else body
    body = body.get("error", body) if isinstance(body, dict) else body
    fields = body if isinstance(body, dict) else {}
    return str(fields.get("message", body))[:300], fields.get("code")


def failure(error: openai.APIError) -> ModelError:
    if not isinstance(error, openai.APIStatusError):
        return _within_success(error.body or error.message)
    said, code = _account(error.body or error.message)
    wait = error.response.headers.get("retry-after", "").partition(".")[0]
    kind = _kind(error.status_code, f"{code} {said}".lower())
    return ModelError(kind, said, float(wait) if wait.isdecimal() else 0)


def _kind(status: int, said: str) -> Failure:
    if "image input" in said:  # a model that cannot see says so with 404 or 500
        return "rejected"
    if status == 402 or "insufficient_quota" in said:
        return "quota"
    if status in (401, 403, 404) or "valid api key" in said or "api key not valid" in said:
        return "auth"
    if status == 413 or (status == 400 and (TOO_LONG.search(said) or "signature" in said)):
        return "stale"
    # Groq's answer to a malformed call. Another sample is usually well formed.
    passing = status in (408, 409, 429) or status >= 500 or "tool_use_failed" in said
    return "busy" if passing else "rejected"
