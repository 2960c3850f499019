"""The Team page: the organisation chart, waiting results, hand-offs and the latest notices."""

from aiohttp import web

from bot.channels.web.pages.browsing import redacted
from bot.channels.web.view import render, runtime
from bot.team import overview, result_messages

routes = web.RouteTableDef()
NOTICES = 5


@routes.get("/")
async def page(request: web.Request) -> web.Response:
    home, read = runtime(request).home, runtime(request).journal.read
    redact = runtime(request).journal.redact
    states = await overview.states(read, home)
    others = [persona for persona in home.personas.values() if persona is not home.secretary]
    return await render(
        request,
        "team.html",
        states=states,
        others=sorted(others, key=lambda persona: (persona.name not in states, persona.name)),
        handoffs=redacted(await overview.handoffs(read, home), redact),
        results=redacted(await result_messages.waiting(read, home), redact),
        notices=await read.outbox.latest_roving(NOTICES),
    )
