"""The Work page: the board, schedules and past digests."""

import asyncio
from pathlib import Path

from aiohttp import web

from bot.agent import pauses
from bot.channels.web import traffic
from bot.channels.web.pages.browsing import bad, choice, listings, named, number, show
from bot.channels.web.view import field, runtime
from bot.home.encoding import decode_text
from bot.store.board import STATES
from bot.store.listings import Listings, Page, page_of
from bot.store.rows import Form
from bot.work.board import briefs, tasks

routes = web.RouteTableDef()
COLUMNS, DIGESTS = (*STATES, "cancelled"), 7


@routes.get("/work")
async def board(request: web.Request) -> web.Response:
    tx = runtime(request).journal.read
    columns = {state: await Listings(tx.session).tasks(state) for state in COLUMNS}
    paused = await pauses.board_is_paused(tx)
    return await show(request, "work.html", columns=columns, paused=paused)


@routes.get("/work/tasks")
async def column(request: web.Request) -> web.Response:
    state = choice(request, "state", COLUMNS, "todo")
    return await show(request, "tasks.html", state=state, page=await listings(request).tasks(state))


@routes.post("/work/tasks")
async def post(request: web.Request) -> web.StreamResponse:
    return await _submit(request, Form(operation="post_task", target=0))


@routes.post("/work/tasks/{number}/comments")
async def comment(request: web.Request) -> web.StreamResponse:
    task = await named(request, runtime(request).journal.read.tasks)
    return await _submit(request, Form(operation="comment_on_task", target=task.id))


async def _submit(request: web.Request, form: Form) -> web.StreamResponse:
    if not (await field(request, "text")).strip():
        raise bad(request, "pages.no_text")
    return await traffic.submit(request, form)


@routes.get("/work/tasks/{number}")
async def one_task(request: web.Request) -> web.Response:
    tx = runtime(request).journal.read
    task = await named(request, tx.tasks)
    return await show(
        request,
        "task.html",
        task=task,
        criteria=await briefs.criteria(tx, task),
        parts=await tasks.parts(tx, task),
        spend=task.chain and await tx.usage.of_chain(task.chain),
        page=await listings(request).comments(task.id),
    )


@routes.get("/work/schedules")
async def schedules(request: web.Request) -> web.Response:
    return await show(request, "schedules.html", page=await listings(request).schedules())


@routes.get("/work/digests")
async def digests(request: web.Request) -> web.Response:
    folder = runtime(request).home.root / "digests"
    page = await asyncio.to_thread(_digests, folder, number(request, "page", 1))
    return await show(request, "digests.html", page=page)


def _digests(folder: Path, wanted: int) -> Page[tuple[str, str]]:
    files = page_of(sorted(folder.glob("????-??-??.md"), reverse=True), wanted, DIGESTS)
    return Page([(file.stem, _body(file)) for file in files.rows], wanted, files.total, DIGESTS)


def _body(file: Path) -> str:
    """Return a digest's text without its title, or else why it cannot be read."""
    try:
        text = decode_text(file.read_bytes(), errors="replace")
    except OSError as error:
        return f"digests/{file.name}: {error.strerror}"
    return (text.partition("\n")[2] if text.startswith("# ") else text).strip()
