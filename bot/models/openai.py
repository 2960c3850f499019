"""Chat completions, as OpenAI and the providers that imitate it each speak them."""

import json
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
TOO_LONG = re.compile(r"context[ _](length|window|size)|too (long|large)|maximum context")
MINIMAX: dict[int, Failure] = {1004: "auth", 2049: "auth", 1008: "quota", 2056: "quota",
                               1026: "rejected", 1027: "rejected", 2013: "rejected"}  # fmt: skip
SILENT_SECONDS = 600
CHARS_PER_TOKEN = 4


class OpenAI:
    def __init__(self, provider: str, key: str, base_url: str) -> None:
        self._provider = provider
        self._client = openai.AsyncOpenAI(
            api_key=key or "none", base_url=base_url, max_retries=0, timeout=SILENT_SECONDS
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
        except openai.APIError as error:
            raise failure(error) from error
        except (httpx2.HTTPError, ValueError) as error:
            raise ModelError("busy", "the reply arrived garbled or cut off") from error
        return draft.reply(self._provider, body)

    async def verify(self, model_id: str) -> None:
        """Some providers have no list of models, and a server of one's own may take any name."""
        names = await self.names()
        listed = {name.removeprefix("models/").removesuffix(":latest") for name in names}
        takes_any = self._provider in KEYLESS and self._provider != "ollama"
        if names and not takes_any and model_id.removesuffix(":latest") not in listed:
            raise ModelError("rejected", f"{self._provider} does not list the model {model_id}")

    async def names(self) -> list[str]:
        try:
            if self._provider == "openrouter":  # its list of models is open to anyone
                await self._client.get("/key", cast_to=object, options={"timeout": 20})
            return [model.id for model in (await self._client.models.list(timeout=20)).data or []]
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
            both = joined[-1]["content"], message["content"]
            if all(isinstance(content, str) for content in both):
                joined[-1]["content"] = "\n\n".join(both)
                continue
        joined.append(message)
    return joined


@dataclass
class _Draft:
    """The SDK's own accumulator fails on a tool call without an index."""

    text: str = ""
    calls: dict[object, Json] = field(default_factory=dict)
    details: list[Json] = field(default_factory=list)
    usage: Json = field(default_factory=dict)
    finish: str | None = None

    def add(self, chunk: Json) -> None:
        _refuse_disguised(chunk)
        self.usage = chunk.get("usage") or chunk.get("x_groq", {}).get("usage") or self.usage
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            self.text += delta.get("content") or delta.get("refusal") or ""
            self.details += delta.get("reasoning_details") or []
            self.finish = choice.get("finish_reason") or self.finish
            for piece in delta.get("tool_calls") or []:
                self._add_call(piece)

    def _add_call(self, piece: Json) -> None:
        function, key = piece.get("function") or {}, piece.get("index")
        if key is None:
            key = object() if function.get("name") or not self.calls else [*self.calls][-1]
        call = self.calls.setdefault(key, {"id": "", "name": "", "arguments": ""})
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
        for call in self.calls.values():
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
            sent = sum(len(m["content"]) for m in body["messages"]) + len(
                as_json(body.get("tools"))
            )
            written = len(self.text) + sum(len(call["arguments"]) for call in self.calls.values())
            return Tokens(sent // CHARS_PER_TOKEN, written // CHARS_PER_TOKEN)
        cached = (self.usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        read = self.usage.get("prompt_tokens") or 0
        return Tokens(max(0, read - cached), self.usage.get("completion_tokens") or 0, cached)


def _parsed(arguments: str) -> object:
    """Invalid JSON stays text, which the tool refuses in a result that the model can read."""
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return arguments


def _refuse_disguised(answer: Json) -> None:
    """MiniMax reports errors with HTTP 200."""
    status = answer.get("base_resp") or {}
    if code := status.get("status_code"):
        raise ModelError(MINIMAX.get(code, "busy"), f"{status.get('status_msg')} ({code})")


def failure(error: openai.APIError) -> ModelError:
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    body = body.get("error", body) if isinstance(body, dict) else body
    said = str(body.get("message", body) if isinstance(body, dict) else body or error.message)[:300]
    if not isinstance(error, openai.APIStatusError):
        return ModelError("stale" if TOO_LONG.search(said.lower()) else "busy", said)
    wait = error.response.headers.get("retry-after", "").partition(".")[0]
    kind = _kind(error.status_code, f"{error.code} {said}".lower())
    return ModelError(kind, said, float(wait) if wait.isdecimal() else 0)


def _kind(status: int, said: str) -> Failure:
    if status == 402 or "insufficient_quota" in said:
        return "quota"
    if status in (401, 403, 404) or "valid api key" in said or "api key not valid" in said:
        return "auth"
    if status == 413 or (status == 400 and (TOO_LONG.search(said) or "signature" in said)):
        return "stale"
    # Groq's answer to a malformed call. Another sample is usually well formed.
    passing = status in (408, 409, 429) or status >= 500 or "tool_use_failed" in said
    return "busy" if passing else "rejected"
