"""Work as it happened: pipeline runs stage by stage, and chains as trees."""

from aiohttp import web

from bot.channels.web.pages.browsing import listings, named, number, show
from bot.channels.web.view import runtime
from bot.home.output_schema import written
from bot.store.kinds import RunState, StageState
from bot.store.listings import Listings, page_of
from bot.team import overview
from bot.work.pipeline.run import Run

routes = web.RouteTableDef()


@routes.get("/work/runs")
async def all_runs(request: web.Request) -> web.Response:
    return await show(request, "runs.html", page=await listings(request).runs())


@routes.get("/work/runs/{number}")
async def one_run(request: web.Request) -> web.Response:
    rt = runtime(request)
    tx = rt.journal.read
    if (row := await named(request, tx.conversations)).kind != RunState.kind:
        raise web.HTTPNotFound
    run = await Run.load(tx, rt.home, row.id)
    inherited = [step for step in run.steps.values() if step.parent != row.id]
    tries = [*inherited, *await run.history()]
    page = page_of(tries, number(request, "page", 1))
    return await show(
        request,
        "run.html",
        run=run.row,
        stages={name: run.steps.get(name) for name in run.plan.named} if run.state.plan else {},
        asking=await run.stages_asking(),
        order=[(step.brief, step.id) for step in tries],
        page=page,
        outputs={step.id: written(step.state_as(StageState).output) for step in page.rows},
        spends=await Listings(tx.session).spend_by_conversation(run.chain.id),
    )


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
        tree=await overview.tree(tx, chain),
        runs=(await Listings(tx.session).runs_in(chain.id)).rows,
        page=await listings(request).calls(chain.id),
    )
