"""The Memory page: each file, its search, its editor and its history."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.channels.web.pages import reading
from bot.channels.web.pages.browsing import bad, listings, named, number, show
from bot.channels.web.pages.editing import LINES, Excerpt
from bot.channels.web.view import field, redirect, refusal, runtime, segment
from bot.memory import TEAM, HistoryError, memory_name, patch
from bot.memory.document import MemoryDocument
from bot.store.listings import page_of
from bot.store.memory import Revision
from bot.store.rows import OWNER

routes = web.RouteTableDef()
QUERY_CHARS, SAMPLE_LINES = 500, 8


def _of_one(handler: Callable[[web.Request, str], Awaitable[web.Response]]) -> Handler:
    """Wrap a handler, to give it the name of the memory in the path."""

    @wraps(handler)
    async def handle(request: web.Request) -> web.Response:
        home = runtime(request).home
        if not (name := memory_name(home, request.match_info.get("name", home.secretary.name))):
            raise web.HTTPNotFound
        try:
            return await handler(request, name)
        except HistoryError as error:
            return refusal(request, 409, error.phrase.key, **error.phrase.values)
        except OSError as error:
            return refusal(request, 503, "pages.file_trouble", name=name, why=error.strerror)

    return handle


async def _show(request: web.Request, template: str, name: str, **values: object) -> web.Response:
    names = [*sorted(runtime(request).home.personas), TEAM]
    return await show(request, template, name=name, names=names, base=_address(name), **values)


def _address(name: str) -> str:
    return f"/memory/{segment(name)}"


async def _current(request: web.Request, name: str) -> tuple[MemoryDocument, int]:
    file = runtime(request).memory.file(name)
    async with file.locked():
        return await file.catch_up()


def _excerpt(request: web.Request, document: MemoryDocument) -> Excerpt:
    start = (number(request, "page", 1) - 1) * LINES
    if start and start >= len(document.lines):
        raise web.HTTPNotFound
    end = min(start + LINES, len(document.lines))
    return Excerpt(document, start, end, runtime(request).journal.redact)


@routes.get("/memory")
@routes.get("/memory/{name}")
@_of_one
async def read(request: web.Request, name: str) -> web.Response:
    document, revision = await _current(request, name)
    excerpt = _excerpt(request, document)
    lines = [*await asyncio.to_thread(excerpt.parents), excerpt.text]
    blocks = await asyncio.to_thread(reading.blocks, "\n".join(lines))
    page = page_of(document.lines, number(request, "page", 1), LINES)
    return await _show(request, "memory.html", name, blocks=blocks, page=page, revision=revision)


@routes.get("/memory/{name}/search")
@_of_one
async def search(request: web.Request, name: str) -> web.Response:
    if len(query := request.query.get("q", "").strip()) > QUERY_CHARS:
        raise bad(request, "pages.long_query", limit=QUERY_CHARS)
    if not query:
        return redirect(_address(name))
    found = await runtime(request).memory.search(name, query)
    return await _show(request, "memory_search.html", name, query=query, found=found)


async def _opened(request: web.Request, name: str) -> Excerpt:
    """Return the page as it was when the editor opened.

    Revision 0 is the file before it existed.
    """
    try:
        revision = number(request, "revision", -1, least=0)
        then = (
            await runtime(request).memory.version(name, revision)
            if revision
            else MemoryDocument([])
        )
    except HistoryError:
        raise web.HTTPNotFound from None
    return _excerpt(request, then)


@routes.get("/memory/{name}/edit")
@_of_one
async def editor(request: web.Request, name: str) -> web.Response:
    """Show the editor.

    The address names a revision, so each refresh can show what has changed since.
    """
    now, latest = await _current(request, name)
    if "revision" not in request.query:
        return redirect(str(request.rel_url.update_query(revision=latest)))
    opened = await _opened(request, name)
    theirs = await asyncio.to_thread(opened.within, now)
    hunks = await asyncio.to_thread(patch.compare, *(e.text.split("\n") for e in (opened, theirs)))
    parents = await asyncio.to_thread(opened.parents)
    values = {"text": opened.text, "latest": latest, "clash": theirs.text != opened.text}
    changes = page_of([*patch.changed_lines(hunks)], 1, LINES)
    span = {"first": opened.start + 1, "last": opened.end, "count": len(opened.document.lines)}
    return await _show(
        request, "memory_edit.html", name, **values, changes=changes, span=span, parents=parents
    )


@routes.post("/memory/{name}/edit")
@_of_one
async def save(request: web.Request, name: str) -> web.Response:
    """Save an edited page.

    `over` is the later revision that the owner has seen and chosen to write over.
    """
    memory = runtime(request).memory
    typed, over = await field(request, "text"), await field(request, "over")
    if not isinstance((await request.post()).get("text"), str):
        raise bad(request, "pages.bad_query", name="text")
    opened = await _opened(request, name)
    emptying_agreed = bool(await field(request, "empty"))
    seen, latest = await _current(request, name)

    def edit(now: MemoryDocument) -> tuple[MemoryDocument, Revision]:
        theirs = opened.within(now)
        if not typed.strip() and theirs.text.strip() and not emptying_agreed:
            raise HistoryError("memory.empty_editor")
        after, agreed = theirs.rewritten(typed), over == str(latest) and now.lines == seen.lines
        if theirs.text != opened.text and after.lines != now.lines and not agreed:
            raise HistoryError("pages.conflict")
        return after, Revision(name=name, author=OWNER, kind="edited")

    await memory.change(name, edit)
    page = page_of((await memory.file(name).read()).lines, number(request, "page", 1), LINES)
    return redirect(f"{_address(name)}?page={min(page.number, page.last)}")


@routes.get("/memory/{name}/history")
@_of_one
async def history(request: web.Request, name: str) -> web.Response:
    await _current(request, name)
    memory, page = runtime(request).memory, await listings(request).revisions(name)
    changes = await memory.differences(name, [row.id for row in page.rows])
    samples = {number: page_of(lines, 1, SAMPLE_LINES) for number, lines in changes.items()}
    return await _show(request, "memory_history.html", name, page=page, samples=samples)


async def _revision(request: web.Request, name: str) -> Revision:
    if (row := await named(request, runtime(request).journal.read.revisions)).name != name:
        raise web.HTTPNotFound
    return row


@routes.get("/memory/{name}/history/{number}")
@_of_one
async def change(request: web.Request, name: str) -> web.Response:
    row = await _revision(request, name)
    lines = await runtime(request).memory.difference(name, row.id)
    page = page_of(lines, number(request, "page", 1), LINES)
    is_undone = bool(await runtime(request).journal.read.revisions.undoing(row))
    return await _show(request, "memory_change.html", name, row=row, page=page, is_undone=is_undone)


@routes.post("/memory/{name}/history/{number}")
@_of_one
async def restore(request: web.Request, name: str) -> web.Response:
    await runtime(request).memory.restore(name, (await _revision(request, name)).id)
    return redirect(_address(name))
