"""The Search page: every memory and conversation at once, and each result in its place."""

from aiohttp import web

from bot.channels.web.pages.browsing import number, show
from bot.channels.web.pages.editing import LINES
from bot.channels.web.view import PREFIX, redirect, refusal, runtime, segment
from bot.memory import memory_name
from bot.search import finder, query

routes = web.RouteTableDef()
PAGE = 20
EXCERPT_CHARS = 280
NEIGHBOURS = 5


def _typed(request: web.Request) -> str:
    return runtime(request).journal.read.inbox.masked(request.query.get("q", "").strip())


@routes.get("/search")
async def results(request: web.Request) -> web.Response:
    rt, typed = runtime(request), _typed(request)
    if typed != request.query.get("q", "").strip():  # or the links to other pages would hold it
        return redirect(str(request.rel_url.update_query(q=typed)))
    if not typed:
        return await show(request, "search.html", typed="")
    try:
        wanted = query.parse(typed)
    except query.QueryError as error:
        return await show(request, "search.html", typed=typed, problem=rt.home.say(error.phrase))
    found = await finder.search(rt, wanted, PREFIX, number(request, "page", 1), PAGE)
    if found.page.number > found.page.last:
        return redirect(str(request.rel_url.update_query(page=found.page.last)))
    excerpts = [wanted.excerpt(hit.text, EXCERPT_CHARS) for hit in found.page.rows]
    return await show(request, "search.html", typed=typed, found=found, excerpts=excerpts)


@routes.get("/search/{key}")
async def source(request: web.Request) -> web.Response:
    rt = runtime(request)
    if not (found := await finder.source(rt, request.match_info["key"], PREFIX, NEIGHBOURS)):
        return refusal(request, 404, "search.gone")
    link = await _link(request, found)
    values = {"typed": _typed(request), "source": found, "link": link, "reach": NEIGHBOURS}
    return await show(request, "search_source.html", **values)


async def _link(request: web.Request, found: finder.Source) -> tuple[str, str] | None:
    """Return the catalogue key and address of the page that a hit belongs to, if there is one."""
    rt, name = runtime(request), found.hit.persona
    if found.conversation:
        conversation = await rt.journal.read.conversations.get(found.conversation)
        if conversation.chain:
            return "search.open_work", f"/work/chains/{conversation.chain}"
    if not memory_name(rt.home, name):  # a retired persona has no pages
        return None
    if found.line is None:
        return "search.open_chat", f"/chat/{segment(name)}"
    return "search.open_memory", f"/memory/{segment(name)}?page={found.line // LINES + 1}"
