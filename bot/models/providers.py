"""Finding the provider behind a model's name, and asking it with bounded retries."""

import asyncio
import importlib
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from bot.home.encoding import clean, clean_json
from bot.home.home import Home
from bot.home.providers import CLAUDE_CODE, AnthropicProvider
from bot.home.secrets import not_set
from bot.models.base import Model, ModelError, OnText, Reply, Request, Tokens
from bot.models.context import refuse_overflow
from bot.models.output_limit import OutputLimits
from bot.models.pictures import RefusedPictures
from bot.models.toolbox import OnLeftOut, ToolFitter

log = logging.getLogger(__name__)

BACK_ENDS = {"anthropic": ("anthropic", "Anthropic"), CLAUDE_CODE: ("claude_code", "ClaudeCode")}
RETRY_SECONDS = (0.5, 1.5, 4, 8)
LONGEST_WAIT = 60
LONGEST_STRUGGLE = 600
"""A provider that hangs until the timeout is not given as long again."""


class Providers:
    """The client of each provider, built on first use.

    `fixed` models answer for their provider's name, whatever the home says.
    """

    def __init__(self, fixed: Mapping[str, Model] | None = None) -> None:
        self._fixed = fixed or {}
        self._clients: dict[tuple[str, ...], Model] = {}
        self._building = asyncio.Lock()
        self._pictures = RefusedPictures()
        self._tools = ToolFitter()
        self._limits = OutputLimits()

    async def of(self, home: Home, model: str) -> Model:
        provider = model.partition("/")[0]
        if provider in self._fixed:
            return self._fixed[provider]
        access = provider, *_access(home, model)
        async with self._building:
            if access not in self._clients:
                # An SDK takes seconds to import, and polling must not wait for that.
                self._clients[access] = await asyncio.to_thread(_build, *access)
        return self._clients[access]

    async def ask(
        self,
        home: Home,
        request: Request,
        on_text: OnText,
        on_spend: Callable[[Tokens], None],
        on_left_out: OnLeftOut | None = None,
    ) -> Reply:
        """Ask the model, with the tools, pictures and output limit that its provider accepts."""
        await refuse_overflow(home, request)
        model = await self.of(home, request.model)
        section = home.settings.providers.of(request.model)
        streamed = partial(_ask_with_retries, model, on_text=on_text, on_spend=on_spend)
        silently = partial(_ask_with_retries, model, on_text=lambda text: None, on_spend=on_spend)
        send = partial(
            self._tools.ask,
            send=partial(self._limits.ask, section, streamed),
            probe=silently,
            on_left_out=on_left_out,
        )
        reply = await self._pictures.ask(request, send)
        return replace(
            reply,
            text=clean(reply.text),
            uses=clean_json(reply.uses),
            raw=clean_json(reply.raw),
            detail=clean(reply.detail),
        )

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()


def _access(home: Home, model: str) -> tuple[str, ...]:
    """Return the key, the address and, for Anthropic, the workspace.

    Claude Code is given no key or address unless the owner sets them.
    """
    section, provider = home.settings.providers.of(model), model.partition("/")[0]
    if section.key_env and section.key_env not in home.secrets:
        raise ModelError("auth", not_set(section.key_env))
    if not section.base_url and provider != CLAUDE_CODE:
        raise ModelError("auth", f"providers.{provider}.base_url is not set in config.yaml")
    access = home.secrets.get(section.key_env or "", ""), section.base_url or ""
    return (*access, section.workspace_id) if isinstance(section, AnthropicProvider) else access


def _build(provider: str, *access: str) -> Model:
    module, name = BACK_ENDS.get(provider, ("openai", "OpenAI"))
    model: Model = getattr(importlib.import_module(f"bot.models.{module}"), name)(provider, *access)
    return model


async def _ask_with_retries(
    model: Model, request: Request, on_text: OnText, on_spend: Callable[[Tokens], None]
) -> Reply:
    pauses, deadline = iter(RETRY_SECONDS), time.monotonic() + LONGEST_STRUGGLE
    while True:
        try:
            reply = await model.reply(request, on_text)
        except ModelError as error:
            if error.tokens:
                on_spend(error.tokens)
            pause = next(pauses, None) if time.monotonic() < deadline else None
            if error.kind != "busy" or pause is None or error.wait > LONGEST_WAIT:
                raise
            log.warning("%s failed (%s); trying again", request.model, error)
            await asyncio.sleep(max(pause, error.wait))
        else:
            on_spend(reply.tokens)
            return reply
