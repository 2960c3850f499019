"""The Memory page."""

from aiohttp import web

from bot.channels.web.view import render

routes = web.RouteTableDef()


@routes.get("/memory")
async def page(request: web.Request) -> web.Response:
    return await render(request, "memory.html")
