"""Asking a server of the owner's own how many tokens of context it gives a model."""

import httpx
from pydantic import BaseModel, ValidationError

from bot.home.home import Home
from bot.home.providers import LOCAL
from bot.models.base import ModelError, Request
from bot.store.table import as_json

SECONDS = 3
CHARS_PER_TOKEN = 4


class _LoadedModel(BaseModel):
    name: str
    context_length: int = 0


class _OllamaProcesses(BaseModel):
    models: list[_LoadedModel]


class _SlotSettings(BaseModel):
    n_ctx: int


class _LlamaProperties(BaseModel):
    default_generation_settings: _SlotSettings


def is_local(model: str) -> bool:
    return model.partition("/")[0] in LOCAL


async def served_context(home: Home, model: str) -> int | None:
    """The context in tokens, or None if the server does not say.

    Ollama says so only while the model is loaded, which it is for some minutes after a request.
    """
    provider, _, name = model.partition("/")
    section = home.settings.providers.of(model)
    if not is_local(model) or not section.base_url:
        return None
    root = section.base_url.rstrip("/").removesuffix("/v1")
    key = home.secrets.get(section.key_env or "")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with httpx.AsyncClient(headers=headers, timeout=SECONDS) as client:
            if provider == "ollama":
                return await _ask_ollama(client, root, name)
            return await _ask_llama_cpp(client, root, name)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, ValidationError):
        return None


async def refuse_overflow(home: Home, request: Request) -> None:
    """Raise if the messages alone are past an Ollama model's context.

    Other servers refuse such a request, but Ollama drops part of it and answers all the same.
    """
    if request.model.partition("/")[0] != "ollama":
        return
    messages = request.messages
    chars = sum(len(m.text) + len(as_json(m.uses)) + len(as_json(m.results)) for m in messages)
    tokens = chars // CHARS_PER_TOKEN
    context = await served_context(home, request.model)
    if context and tokens > context:
        raise ModelError(
            "stale",
            f"the messages have about {tokens:,} tokens, and Ollama keeps only {context:,}; "
            "raise OLLAMA_CONTEXT_LENGTH or send less",
        )


async def _ask_ollama(client: httpx.AsyncClient, root: str, name: str) -> int | None:
    response = await client.get(f"{root}/api/ps")
    for loaded in _OllamaProcesses.model_validate_json(response.content).models:
        if loaded.name.lower().removesuffix(":latest") == name.lower().removesuffix(":latest"):
            return loaded.context_length or None
    return None


async def _ask_llama_cpp(client: httpx.AsyncClient, root: str, name: str) -> int | None:
    """Return the context that a llama.cpp server gives each request.

    `n_ctx` is one slot's share. Only a server that routes between models reads `model`.
    """
    response = await client.get(f"{root}/props", params={"model": name})
    properties = _LlamaProperties.model_validate_json(response.content)
    return properties.default_generation_settings.n_ctx or None
