"""What Stop in a persona's chat ends, shown before it is done when that is more than the chat."""

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web.pages.browsing import show
from bot.channels.web.view import runtime
from bot.store.kinds import HandOffState
from bot.work import stopping
from bot.work.stopping import Scope

routes = web.RouteTableDef()


async def _scope(rt: Runtime, name: str) -> Scope:
    """Return what `/stop NAME` ends."""
    tx = rt.journal.read
    return await stopping.widen(tx, await stopping.of_persona(tx, rt.home, name))


async def ends_more(rt: Runtime, name: str) -> bool:
    """Return whether stopping a persona ends anything besides its answer to one message."""
    scope = await _scope(rt, name)
    if scope.tasks or scope.parts or len(scope.chains) > 1:
        return True
    for chain in scope.chains:
        rows = await rt.journal.read.conversations.of_chain(chain.id)
        if chain.origin != "owner" or chain.persona != name:
            return True
        if any(isinstance(row.state, HandOffState) and row.ended is None for row in rows):
            return True
    return False


@routes.get("/chat/{name}/stop")
async def page(request: web.Request) -> web.Response:
    rt = runtime(request)
    if not (persona := rt.home.find(request.match_info["name"])):
        raise web.HTTPNotFound
    scope = await _scope(rt, persona.name)
    ended = await stopping.describe(rt.journal.read, rt.home, scope)
    own = [c for c in scope.chains if c.origin == "owner" and c.persona == persona.name]
    return await show(request, "stopping.html", name=persona.name, ended=ended, own=own)
