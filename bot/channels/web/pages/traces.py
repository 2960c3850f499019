"""Work as it happened: chains as trees."""

from aiohttp import web

from bot.channels.web.pages import progress
from bot.channels.web.pages.browsing import listings, named, show
from bot.channels.web.view import runtime
from bot.store.listings import Listings
from bot.team import overview

routes = web.RouteTableDef()


@routes.get("/work/chains")
async def all_chains(request: web.Request) -> web.Response:
    tx, page = runtime(request).journal.read, await listings(request).chains()
    spends = {chain.id: await tx.usage.of_chain(chain.id) for chain in page.rows}
    live = [chain.id for chain in await tx.chains.live()]
    return await show(request, "chains.html", page=page, spends=spends, live=live)


@routes.get("/work/chains/{number}")
async def one_chain(request: web.Request) -> web.Response:
    tx = runtime(request).journal.read
    chain = await named(request, tx.chains)
    return await show(
        request,
        "chain.html",
        chain=chain,
        live=chain in await tx.chains.live(),
        spend=await tx.usage.of_chain(chain.id),
        progress=await progress.of_chain(tx, runtime(request).home, chain.id),
        tree=await overview.tree(tx, chain),
        runs=(await Listings(tx.session).runs_in(chain.id)).rows,
        page=await listings(request).calls(chain.id),
    )
