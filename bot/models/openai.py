"""The client for OpenAI, which gets the Responses API, and for providers of chat completions."""

import json
import logging
import os
import re
from typing import Any

import httpx2
import openai

from bot.home.providers import KEYLESS
from bot.models import chat_template, openai_chat, openai_chat_stream, openai_responses
from bot.models.base import ModelError, OnText, Reply, Request
from bot.models.openai_chat import Dialect, Opening
from bot.models.openai_errors import from_sdk, raise_if_refusal
from bot.store.rows import Json

log = logging.getLogger(__name__)

GARBLED = (httpx2.HTTPError, ValueError, TypeError, AttributeError, KeyError)
"""The SDK checks nothing that it receives, so an answer of the wrong shape fails in these ways."""
NO_SUCH_ROUTE = re.compile(
    r"not implemented|(unknown|unsupported|invalid) (url|route|path|endpoint)"
    r"|not support\w{0,3} (the )?\W?(v1/)?responses",
    re.IGNORECASE,
)
SILENT_SECONDS = 600


class _NoResponsesApi(Exception):
    """The server behind `providers.openai.base_url` has chat completions at most."""


class OpenAI:
    def __init__(self, provider: str, key: str, base_url: str) -> None:
        self._provider = provider
        self._key = key
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=base_url,
            max_retries=0,
            timeout=httpx2.Timeout(SILENT_SECONDS, connect=10),
            default_headers=_own_headers(key or "none"),
        )
        self._dialects: dict[str, Dialect] = {}
        """By model. An `openai` model is here only once chat completions have answered for it."""

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        if self._provider == "openai" and request.model_id not in self._dialects:
            try:
                return await self._respond(request, on_text)
            except _NoResponsesApi:
                log.info("%s has no Responses API; using chat completions", request.model)
        dialect = self._dialects.get(request.model_id) or await self._first_dialect(request)
        while True:
            try:
                reply = await self._complete(request, dialect, on_text)
            except ModelError as error:
                if not dialect.adapt(error):
                    raise
            else:
                self._dialects.setdefault(request.model_id, dialect)
                return reply

    async def _first_dialect(self, request: Request) -> Dialect:
        """What is known of a model before it has answered."""
        dialect, url = Dialect.of(self._provider), str(self._client.base_url)
        if await chat_template.opens_no_reasoning(self._provider, url, self._key, request.model_id):
            dialect.opening = Opening.PLAIN
        return dialect

    async def _respond(self, request: Request, on_text: OnText) -> Reply:
        body, collected = (
            openai_responses.request_body(request),
            openai_responses.ResponseStream(request),
        )
        try:
            async with await self._client.responses.create(stream=True, **body) as stream:
                if await _came_whole(stream):
                    raise _NoResponsesApi
                return await _read(stream, collected, on_text)
        except openai.APIError as error:
            if self._lacks_route(error):
                raise _NoResponsesApi from error
            raise from_sdk(error) from error
        except GARBLED as error:
            raise ModelError("busy", "the reply arrived garbled or cut off") from error

    def _lacks_route(self, error: openai.APIError) -> bool:
        at_openai = self._client.base_url.host.endswith("api.openai.com")
        if at_openai or not isinstance(error, openai.APIStatusError):
            return False
        if error.status_code in (405, 501) or NO_SUCH_ROUTE.search(error.message):
            return True
        # A server that has the route answers 404 too, for a model or an item that it lacks.
        lacks_other = re.search(r"(?i)\b(model|item|deployment)", error.message)
        return error.status_code == 404 and not lacks_other

    async def _complete(self, request: Request, dialect: Dialect, on_text: OnText) -> Reply:
        body = openai_chat.request_body(request, dialect)
        try:
            async with await self._client.chat.completions.create(stream=True, **body) as stream:
                if await _came_whole(stream):
                    raise ModelError("busy", "the server did not stream its reply")
                return await _read(stream, openai_chat_stream.ChatStream(request, dialect), on_text)
        except openai.APIError as error:
            raise from_sdk(error) from error
        except GARBLED as error:
            raise ModelError("busy", "the reply arrived garbled or cut off") from error

    async def verify(self, model_id: str) -> None:
        """Raise `ModelError` if the key fails, or if a complete list of models lacks this one.

        Some providers have no list of models, and a local server may take any name.
        """
        names = await self.names()
        listed = {self._stem(name) for name in names}
        whole = self._provider == "ollama" or (names and self._provider not in KEYLESS)
        if whole and self._stem(model_id) not in listed:
            raise ModelError("rejected", f"{self._provider} does not list the model {model_id}")

    def _stem(self, name: str) -> str:
        """Return a model's name without Ollama's default tag or OpenRouter's routing variant."""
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
            raise from_sdk(error) from error

    async def close(self) -> None:
        await self._client.close()


async def _came_whole(stream: openai.AsyncStream[Any]) -> bool:
    """Whether the server sent one JSON body in place of a stream. Raises if that is an error."""
    if "application/json" not in stream.response.headers.get("content-type", ""):
        return False
    raise_if_refusal(json.loads(await stream.response.aread()))
    return True


async def _read(
    stream: openai.AsyncStream[Any],
    collected: openai_responses.ResponseStream | openai_chat_stream.ChatStream,
    on_text: OnText,
) -> Reply:
    previewed = 0
    async for event in stream:
        collected.add(event.to_dict(warnings=False))
        if len(collected.text) > previewed:
            previewed = len(collected.text)
            on_text(collected.preview())
    return collected.reply()


def _own_headers(key: str) -> Json:
    """Return headers that carry our key and drop those set in the environment.

    The SDK would send what the environment holds for OpenAI to every provider.
    """
    ambient = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ["OpenAI-Organization", "OpenAI-Project", *(x.split(":")[0].strip() for x in ambient)]
    dropped = {name: openai.omit for name in names if name.lower() != "authorization"}
    return dropped | {"Authorization": f"Bearer {key}"}
