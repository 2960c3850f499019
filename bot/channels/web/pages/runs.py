"""Pipeline runs, stage by stage, and running one again from a stage."""

from dataclasses import dataclass

from aiohttp import web

from bot.channels.web import traffic
from bot.channels.web.pages.browsing import listings, named, number, show
from bot.channels.web.view import redirect, runtime
from bot.store.kinds import RunState, StageState
from bot.store.listings import Listings, Page, page_of
from bot.store.rows import Conversation, Form
from bot.work.pipeline import wording
from bot.work.pipeline.run import Run

routes = web.RouteTableDef()


@dataclass(frozen=True)
class StageRow:
    """A stage in a run's overview."""

    name: str
    title: str
    state: str
    link: str  # to the try that counts, if it has begun
    can_rerun: bool


@routes.get("/work/runs")
async def all_runs(request: web.Request) -> web.Response:
    page = await listings(request).runs()
    titles = {run.id: wording.heading(run.state_as(RunState).pipeline) for run in page.rows}
    return await show(request, "runs.html", page=page, titles=titles)


@routes.get("/work/runs/{number}")
async def one_run(request: web.Request) -> web.Response:
    run = await _named_run(request)
    inherited = [step for step in run.steps.values() if step.parent != run.row.id]
    tries = [step for step in (*inherited, *await run.history()) if _has_content(step)]
    page = page_of(tries, number(request, "page", 1))
    outputs = {step.id: step.state_as(StageState).output for step in page.rows}
    has_plan = run.state.plan is not None
    return await show(
        request,
        "run.html",
        run=run.row,
        title=wording.heading(run.name),
        stages=await _stage_rows(run, tries, page) if has_plan else [],
        titles={step.id: wording.capitalised(run.plan.title_of(step.brief)) for step in page.rows},
        asking=await run.stages_asking(),
        order=[(step.brief, step.id) for step in tries],
        page=page,
        result=run.result_spans if has_plan and run.row.outcome == "done" else [],
        outputs={step: wording.readable(run.home, output) for step, output in outputs.items()},
        spends=await Listings(run.tx.session).spend_by_conversation(run.chain.id),
    )


@routes.post("/work/runs/{number}/rerun")
async def rerun(request: web.Request) -> web.Response:
    """Start a new run from the posted stage, and open it."""
    run = await _named_run(request)
    runs = Listings(run.tx.session).runs
    before = {row.id for row in (await runs()).rows}
    answer = await traffic.submit(request, Form(operation="rerun", target=run.row.id))
    for row in (await runs()).rows:
        if row.id not in before and row.brief == run.row.brief:
            return redirect(f"/work/runs/{row.id}")
    return answer


async def _named_run(request: web.Request) -> Run:
    rt = runtime(request)
    row = await named(request, rt.journal.read.conversations)
    if row.kind != RunState.kind:
        raise web.HTTPNotFound
    return await Run.load(rt.journal.read, rt.home, row.id)


def _has_content(step: Conversation) -> bool:
    return step.outcome != "skipped" or bool(step.state_as(StageState).reasons)


async def _stage_rows(
    run: Run, tries: list[Conversation], page: Page[Conversation]
) -> list[StageRow]:
    """List the stages. A rerun follows the file as it is now, so it needs the stage there too."""
    asking, current = await run.stages_asking(), run.home.pipelines.get(run.name)
    links = {step.id: f"?page={n // page.size + 1}#try-{step.id}" for n, step in enumerate(tries)}
    can_restart = current.named if current and run.row.ended is not None else {}
    rows = []
    for name in run.listed_stages:
        step = run.steps.get(name)
        state = (step.outcome or "going") if step else "ahead"
        rows.append(
            StageRow(
                name=name,
                title=wording.capitalised(run.plan.title_of(name)),
                state="asking" if name in asking else state,
                link=links.get(step.id, "") if step else "",
                can_rerun=name in can_restart,
            )
        )
    return rows
