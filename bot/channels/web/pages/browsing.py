"""What the pages share: reading an address, and drawing rows without their secrets."""

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any

from aiohttp import web

from bot.channels.web.view import refusal, render, runtime
from bot.store.listings import Listings, Page
from bot.store.table import R, Table

DIGITS = 15


def bad(request: web.Request, key: str, **values: object) -> web.HTTPException:
    page = refusal(request, 400, key, **values)
    return web.HTTPBadRequest(text=page.text, content_type="text/html")


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) <= DIGITS


def number(request: web.Request, name: str, default: int, least: int = 1) -> int:
    typed = request.query.get(name, str(default))
    if not _is_number(typed) or int(typed) < least:
        raise bad(request, "pages.bad_query", name=name)
    return int(typed)


def choice(request: web.Request, name: str, choices: Collection[str], default: str) -> str:
    if (typed := request.query.get(name, default)) not in choices:
        raise bad(request, "pages.bad_query", name=name)
    return typed


async def named(request: web.Request, table: Table[R]) -> R:
    """Return the row whose number is in the path."""
    typed = request.match_info["number"]
    if not (_is_number(typed) and (row := await table.find(int(typed)))):
        raise web.HTTPNotFound
    return row


def listings(request: web.Request) -> Listings:
    return Listings(runtime(request).journal.read.session, number(request, "page", 1))


async def show(request: web.Request, template: str, /, **values: object) -> web.Response:
    """Render a page with its secrets removed.

    They go before a template can clip a text, which would leave half of one.
    """
    if isinstance(page := values.get("page"), Page) and page.number > page.last:
        raise web.HTTPNotFound
    shown = redacted(values, runtime(request).journal.redact)
    return await render(request, template, url=request.rel_url, **shown)


def redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {redacted(key, redact): redacted(each, redact) for key, each in value.items()}
    if isinstance(value, list | tuple):
        parts = [redacted(each, redact) for each in value]
        return value._make(parts) if hasattr(value, "_make") else parts
    if is_dataclass(value) and not isinstance(value, type):
        own = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
        return replace(value, **redacted(own, redact))
    return value
