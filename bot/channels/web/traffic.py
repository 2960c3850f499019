"""What passes between the browser and the journal: inbox rows in, and files out."""

import asyncio
import contextlib
import secrets
from pathlib import Path

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web.view import PREFIX, field, redirect, refusal, runtime, segment
from bot.channels.web.wording import clip_lines
from bot.gate.approvals import is_rule_offer
from bot.home.text import flatten
from bot.models import media
from bot.store import locks
from bot.store.journal import Tx
from bot.store.rows import FOREVER, Event, Extra, Form, Upload

routes = web.RouteTableDef()
MAX_CHARS = 100_000
ANSWER_SECONDS, POLL_SECONDS = 1.5, 0.05


@routes.post("/say")
async def say(request: web.Request) -> web.Response:
    """Take a message, a command or a button's command from the browser."""
    return await submit(request, None)


async def submit(request: web.Request, form: Form | None) -> web.Response:
    """Put what was posted in the inbox, and give any prompt answer."""
    rt, text = runtime(request), (await field(request, "text")).strip()
    name = await field(request, "persona")
    if len(text) > MAX_CHARS:
        return refusal(request, 413, "dashboard.too_large")
    if not (persona := rt.home.find(name) if name else rt.home.secretary):
        return refusal(request, 404, "team.unknown", name=name)
    if not form and text.lower().startswith("/to ") and (other := rt.home.find(text[4:])):
        return redirect(f"/chat/{segment(other.name)}")
    extra = await _extra(request, form)
    is_denial = form is not None and form["operation"] == "deny_card"
    if not text and "upload" not in extra and not is_denial:
        return web.Response()
    key = PREFIX + (await field(request, "once") or secrets.token_hex())[:64]
    place, began = PREFIX + persona.name, rt.journal.now()
    event = Event(place=place, persona=persona.name, sender="web", text=text, key=key, extra=extra)
    async with rt.journal.write() as tx:
        await tx.inbox.receive(event)
    locks.ring(rt.loader.root)
    watching = await field(request, "watching")
    return web.Response(text="" if watching else await _answer(rt, event, began))


async def _extra(request: web.Request, form: Form | None) -> Extra:
    extra = Extra(form=form) if form else Extra(shared=True, rooms=PREFIX)
    if shown := await field(request, "shown"):
        try:
            extra["shown"] = float(shown)
        except ValueError:
            raise web.HTTPBadRequest from None
    if isinstance(sent := (await request.post()).get("file"), web.FileField):
        root = runtime(request).loader.root
        file = await asyncio.to_thread(lambda: media.keep(root, sent.filename, sent.file.read()))
        kind = "audio" if sent.content_type.startswith("audio/") else "document"
        extra["upload"] = Upload(kind=kind, name=file["name"], id="", unique="", path=file["path"])
    return extra


async def _answer(rt: Runtime, event: Event, began: float) -> str:
    """Wait briefly for an event's answer, for a page that has no chat to show it in."""
    read = rt.journal.read
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(ANSWER_SECONDS):
            while await read.inbox.is_waiting(event.key or "") or await _operates(read, began):
                await asyncio.sleep(POLL_SECONDS)
    posts = await read.outbox.latest_with("", event.place, FOREVER, 3)
    said = [post for post in posts if post.at >= began and not (post.card or is_rule_offer(post))]
    return "\n".join(clip_lines(flatten(post.body), 300) for post in reversed(said))


async def _operates(read: Tx, since: float) -> bool:
    """Return whether an operation that a button has just begun, such as Undo, has yet to answer."""
    rows = await read.conversations.unfinished()
    return any(row.kind == "operation" and row.at >= since for row in rows)


@routes.get("/file/{number:[0-9]{1,15}}")
async def download(request: web.Request) -> web.Response:
    """Send a post's file as a download.

    It is never shown, since a page that a persona wrote would run as this one.
    """
    post = await runtime(request).journal.read.outbox.find(int(request.match_info["number"]))
    if post and post.file and (path := Path(post.file["path"])).is_file():
        return saved(post.file["name"], await asyncio.to_thread(path.read_bytes))
    if post and post.attachment:
        return saved(post.attachment["name"], post.attachment["text"].encode())
    raise web.HTTPNotFound


def saved(name: str, data: bytes) -> web.Response:
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{segment(name)}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return web.Response(body=data, content_type="application/octet-stream", headers=headers)
