"""The Work page: the board, schedules and past digests."""

import asyncio
from pathlib import Path

from aiohttp import web

from bot.agent import pauses
from bot.channels.web import traffic, wording
from bot.channels.web.pages import progress
from bot.channels.web.pages.browsing import bad, choice, listings, named, number, show
from bot.channels.web.view import field, runtime
from bot.home.encoding import decode_text
from bot.home.home import Home
from bot.store.actions import summed
from bot.store.board import STATES, Task
from bot.store.branches import BranchStatus
from bot.store.journal import Tx
from bot.store.listings import Listings, Page, page_of
from bot.store.payloads import OfferPayload
from bot.store.rows import Form
from bot.team import activity
from bot.work.board import briefs, tasks, waiting

routes = web.RouteTableDef()
COLUMNS, DIGESTS = (*STATES, "cancelled"), 7


@routes.get("/work")
async def board(request: web.Request) -> web.Response:
    tx = runtime(request).journal.read
    columns = {state: await Listings(tx.session).tasks(state) for state in COLUMNS}
    paused = await pauses.board_is_paused(tx)
    ready = {result.task for result in await tx.results.having(BranchStatus.READY)}
    asking = {card.chain for card in await tx.cards.waiting() if card.kind != OfferPayload.kind}
    return await show(
        request, "work.html", columns=columns, paused=paused, ready=ready, asking=asking
    )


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
    home, tx = runtime(request).home, runtime(request).journal.read
    task = await named(request, tx.tasks)
    result = await tx.results.of_task(task.id)
    chains = [*task.flow.earlier_chains, *filter(None, [task.chain])]
    rounds = {number: await tx.usage.of_chain(number) for number in chains}
    return await show(
        request,
        "task.html",
        task=task,
        doing=await _doing(tx, home, task),
        progress=await _progress(tx, home, task),
        criteria=await briefs.criteria(tx, task),
        parts=await tasks.parts(tx, task),
        parent=await tx.tasks.find(task.parent or 0),
        result=result,
        branch=await tx.branches.get(result.branch) if result else None,
        rounds=rounds,
        spend=summed(rounds.values()),
        page=await listings(request).comments(task.id),
    )


async def _doing(tx: Tx, home: Home, task: Task) -> str:
    if task.over:
        return ""
    busy = await waiting.busy(tx, await tx.tasks.unfinished())
    found = await waiting.activities(tx, home, task, busy)
    return activity.joined(home, [wording.reworded(each) for each in found])


async def _progress(tx: Tx, home: Home, task: Task) -> progress.WorkProgress:
    if not task.chain:
        return progress.WorkProgress()
    if not task.parent:
        return await progress.of_chain(tx, home, task.chain)
    own = [*await tasks.family(tx, task.worker), *await tasks.family(tx, task.reviewer)]
    return await progress.of_chain(tx, home, task.chain, only=[row.id for row in own])


@routes.get("/work/schedules")
async def schedules(request: web.Request) -> web.Response:
    asking = {card.chain: card.id for card in await runtime(request).journal.read.cards.waiting()}
    page = await listings(request).schedules()
    return await show(request, "schedules.html", page=page, asking=asking)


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
