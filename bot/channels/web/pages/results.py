"""Results of isolated work: each one's checks and diff, with Merge, Push and Discard."""

from dataclasses import dataclass

from aiohttp import web

from bot.agent.branches import offers
from bot.agent.runtime import Runtime
from bot.channels.web import diffs, traffic
from bot.channels.web.pages.browsing import bad, listings, named, number, show
from bot.channels.web.view import field, runtime
from bot.store.branches import Branch, BranchStatus
from bot.store.journal import Tx
from bot.store.listings import Listings, page_of
from bot.store.results import WorkResult
from bot.store.rows import Button, Form
from bot.team import result_messages
from bot.tools.copies.git import CopyError

routes = web.RouteTableDef()
FILES, PREVIEW_ROWS, PAGE_ROWS = 20, 60, 500
PREVIEWED_LINES = 2000
"""A file with more changed lines is read only when it is opened."""


@dataclass(frozen=True)
class Preview:
    file: diffs.ListedFile
    rows: list[diffs.Row]
    is_whole: bool


@dataclass(frozen=True)
class LastPress:
    """What came of the last Merge or Push of the round that is shown."""

    text: str
    is_under_way: bool = False
    clashed: bool = False


@routes.get("/work/results")
async def all_results(request: web.Request) -> web.Response:
    tx, page = runtime(request).journal.read, await listings(request).offered_branches()
    results = {branch.id: await tx.results.of_branch(branch.id) for branch in page.rows}
    return await show(request, "results.html", page=page, results=results)


@routes.get("/work/results/{number}")
async def one_result(request: web.Request) -> web.Response:
    rt, (branch, result) = runtime(request), await _named(request)
    tx, wanted = rt.journal.read, number(request, "page", 1)
    try:
        page = page_of(await diffs.files(rt, branch) if _has_diff(branch) else [], wanted, FILES)
        previews, trouble = [await _preview(rt, branch, file) for file in page.rows], ""
    except CopyError as error:
        page, previews, trouble = page_of([], 1), [], rt.home.say(error.why)
    pressed = await _last_press(tx, branch)
    return await show(
        request,
        "result.html",
        branch=branch,
        result=result,
        page=page if page.total else page_of([], 1),  # a later page outlives the merge
        previews=previews,
        trouble=trouble,
        pressed=pressed,
        buttons=_buttons(rt, branch, result, pressed),
        spend=await result_messages.spend(tx, result),
        chain=(await tx.conversations.get(result.worker)).chain,
    )


@routes.get("/work/results/{number}/diff")
async def one_file(request: web.Request) -> web.Response:
    rt, (branch, _) = runtime(request), await _named(request)
    wanted = number(request, "file", 1)
    if not _has_diff(branch) or number(request, "round", branch.round) != branch.round:
        raise web.HTTPSeeOther(f"/work/results/{branch.id}")
    try:
        files = await diffs.files(rt, branch)
        if wanted > len(files):
            raise web.HTTPNotFound
        rows = await diffs.rows(rt, branch, files[wanted - 1].change.path)
    except CopyError:
        raise web.HTTPSeeOther(f"/work/results/{branch.id}") from None  # which says why
    return await show(
        request,
        "result_file.html",
        branch=branch,
        file=files[wanted - 1],
        listed_on=(wanted - 1) // FILES + 1,
        page=page_of(rows, number(request, "page", 1), PAGE_ROWS),
    )


@routes.post("/work/results/{number}/changes")
async def ask_for_changes(request: web.Request) -> web.StreamResponse:
    branch, _ = await _named(request)
    if not (await field(request, "text")).strip():
        raise bad(request, "pages.no_text")
    return await traffic.submit(request, Form(operation="revise_result", target=branch.id))


async def _named(request: web.Request) -> tuple[Branch, WorkResult]:
    tx = runtime(request).journal.read
    branch = await named(request, tx.branches)
    if not branch.round or not (result := await tx.results.of_branch(branch.id)):
        raise web.HTTPNotFound
    return branch, result


def _has_diff(branch: Branch) -> bool:
    return branch.status in (BranchStatus.READY, BranchStatus.DISCARDED)


async def _preview(rt: Runtime, branch: Branch, file: diffs.ListedFile) -> Preview:
    if (file.change.added or 0) + (file.change.removed or 0) > PREVIEWED_LINES:
        return Preview(file, [], is_whole=False)
    rows = await diffs.rows(rt, branch, file.change.path)
    return Preview(file, rows[:PREVIEW_ROWS], is_whole=len(rows) <= PREVIEW_ROWS)


async def _last_press(tx: Tx, branch: Branch) -> LastPress | None:
    found = Listings(tx.session)
    operation = await found.last_operation_on(branch)
    if operation is None or branch.status not in (BranchStatus.READY, BranchStatus.MERGED):
        return None
    if operation.ended is None:
        return LastPress(operation.brief, is_under_way=True)
    for call in await tx.calls.of_chain(operation.own_chain):
        if call.failed or (call.output and call.output["text"]):
            return LastPress(call.result)
    # A clash is told in a message of its own, which has the button that resolves it.
    resolve = f"/branch resolve {branch.id} {branch.round}"
    if operation.outcome == "done" and (post := await found.last_post_offering(resolve)):
        return LastPress("".join(span.text for span in post.body), clashed=True)
    return None


def _buttons(
    rt: Runtime, branch: Branch, result: WorkResult, pressed: LastPress | None
) -> list[Button]:
    if branch.status is BranchStatus.DISCARDED:
        return [offers.button(rt.home, branch, "recover")]
    if branch.status is not BranchStatus.READY:
        return []
    buttons = result_messages.buttons(rt.home, branch, result.verdict)
    if pressed and pressed.clashed:
        buttons.insert(0, offers.button(rt.home, branch, "resolve"))
    return buttons
