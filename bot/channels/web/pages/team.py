"""The Team page: the organisation chart, hand-offs in flight, and the latest notices."""

from aiohttp import web

from bot.channels.web.view import render, runtime
from bot.team import overview

routes = web.RouteTableDef()
NOTICES = 5


@routes.get("/")
async def page(request: web.Request) -> web.Response:
    home, read = runtime(request).home, runtime(request).journal.read
    states = await overview.states(read, home)
    others = [persona for persona in home.personas.values() if persona is not home.secretary]
    return await render(
        request,
        "team.html",
        states=states,
        others=sorted(others, key=lambda persona: (persona.name not in states, persona.name)),
        handoffs=await overview.handoffs(read, home),
        notices=await read.outbox.latest_roving(NOTICES),
    )
