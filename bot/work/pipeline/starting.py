"""Starting a run. `CannotStartError` says why one that the owner asked for cannot be started."""

import asyncio
from dataclasses import replace

from bot.agent import isolation
from bot.agent.runtime import Runtime
from bot.gate.grants import give
from bot.home.home import Home
from bot.home.i18n import CannotStartError, Phrase
from bot.home.persona import fold
from bot.home.pipeline import Pipeline
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.rows import Chain, Conversation
from bot.team import handoffs, pipelines
from bot.team.notices import isolate_errors
from bot.tools import project_tests, workspaces
from bot.work.pipeline import flow, report
from bot.work.pipeline.run import Run, workspace_of


async def start(
    tx: Tx, home: Home, row: Conversation, *, task: int | None = None, after: int | None = None
) -> Conversation:
    """Store a run and begin its first stages. Every run starts here, whoever asked for it.

    `task` and `after` are a board task's, as for `isolation.isolate`.
    """
    state = row.state_as(RunState)
    plan, host = home.pipelines.get(state.pipeline), home.personas.get(row.persona)
    if plan and plan.workspace and host:
        row = replace(row, setup=workspace_of(plan, host, row).assign(row.setup))
    row = await tx.conversations.add(row)
    # One that only runs the owner's own commands, such as a deployment, is meant for the project.
    if plan and any("agent" in stage.kinds for stage in plan.stages):
        row = await isolation.isolate(tx, home, row, asked=state.text, task=task, after=after)
    if state.recipient == "requester":
        await handoffs.announce(tx, home, row)
    # No turn reads this letter. It puts the request on record, for recall and for quoting.
    await tx.letters.send(row, state.text, kind="owner" if state.trusted else "task", turn=0)
    run = await Run.load(tx, home, row.id)
    await _launch(run)
    return run.row


async def launch_waiting(rt: Runtime) -> None:
    """Begin each stored run that has no plan yet, as an upgrade can leave one."""
    for row in await rt.journal.read.conversations.unfinished():
        if isinstance(row.state, RunState) and row.state.plan is None:
            async with isolate_errors(rt, f"run {row.id}"), rt.journal.write() as tx:
                await _launch(await Run.load(tx, rt.home, row.id))


async def _launch(run: Run) -> None:
    """Fix the run's plan as its file stands now, give its grants, and begin what is ready."""
    home = run.home
    plan, host = home.pipelines.get(run.name), home.personas.get(run.row.persona)
    if not plan or not host:
        why = pipelines.unknown(home, run.name) if host else Phrase("turn.retired")
        await flow.finish(run, "failed", home.say(why))
        return
    setup, project = run.row.setup, workspaces.of_conversation(host, run.row).project
    if plan.tests and setup.directory:  # its branch will be judged by the project's command
        command = await asyncio.to_thread(project_tests.command_for, home, project)
        plan = plan.with_tests(command or plan.tests)
    await run.save(replace(run.state, plan=plan.model_dump(mode="json", exclude_defaults=True)))
    if not setup.read_only and not setup.asks_first and not setup.directory:
        before = await run.tx.grants.of_chain(run.chain.id)
        await give(run.tx, run.chain, plan.grants, "", project)
        after = await run.tx.grants.of_chain(run.chain.id)
        await run.save(replace(run.state, grants=[g.id for g in after if g not in before]))
    await report.begin(run)
    await flow.advance(run)


async def run(
    tx: Tx, home: Home, place: str, *, typed: str, request: str, project: str, asked: str
) -> Conversation:
    name, request = _known(home, typed), tx.session.redact(request)
    if not (persona := home.find(project or pipelines.host(home, name, asked))):
        raise CannotStartError(Phrase("pipeline.no_persona", name=project))
    chain = await tx.chains.add(Chain(place=place, persona=persona.name, task=f"{name}: {request}"))
    state = RunState(pipeline=name, text=request, trusted=True, recipient="owner")
    row = Conversation(persona=persona.name, chain=chain.id, brief=request, state=state)
    return await start(tx, home, row)


async def rerun(tx: Tx, home: Home, place: str, *, number: int, stage: str) -> Conversation:
    """Start a new run that keeps what came before the stage, under the file as it is now."""
    row = await tx.conversations.find(number)
    if not row or row.kind != RunState.kind or row.ended is None:
        raise CannotStartError(Phrase("pipeline.no_run", id=number))
    old = await Run.load(tx, home, number)
    plan = home.pipelines[name := _known(home, old.name)]
    stage = _known_stage(plan, stage) if stage else ""
    again = plan.onward(stage, *(one for one in plan.named if not old.over(one)))
    kept = {one: old.steps[one].id for one in plan.named if again and one not in again}
    state = RunState(
        pipeline=name,
        text=old.state.text,
        request=old.state.request,
        sources=old.state.sources,
        amendments=old.state.amendments,
        trusted=old.state.trusted,
        recipient="owner",
        current=kept,
    )
    chain = await tx.chains.add(
        Chain(place=place, persona=row.persona, task=f"{name}: {row.brief}")
    )
    fresh = replace(row, at=0, chain=chain.id, parent=None, outcome=None, ended=None)
    return await start(tx, home, replace(fresh, state=state))


def _known_stage(plan: Pipeline, typed: str) -> str:
    """Return the stage that was typed, by its name or as the progress message shows it."""
    if typed in plan.named:
        return typed
    for name in plan.named:
        if fold(typed) in (fold(name), fold(plan.title_of(name))):
            return name
    known = ", ".join(map(plan.title_of, plan.named))
    raise CannotStartError(Phrase("pipeline.no_stage", name=typed, known=known))


def _known(home: Home, typed: str) -> str:
    if not (name := pipelines.named(home, typed)):
        raise CannotStartError(pipelines.unknown(home, typed))
    return name
