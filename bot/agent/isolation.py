"""Giving work its own copy of a project, and handing that work in to be checked.

A board task, a hand-off, a scheduled run and a pipeline all call `isolate` when they begin and
`hand_in` when they have their report. `work/results/` takes it from there.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bot.agent import lifecycle, pauses
from bot.agent.branches import copies, offers
from bot.agent.runtime import Runtime, TurnContext
from bot.gate import sealing
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.branches import Branch, BranchStatus
from bot.store.faults import FaultPolicy, Repeat
from bot.store.journal import Tx
from bot.store.kinds import BranchCheckState
from bot.store.results import WorkResult
from bot.store.rows import Conversation, Scripted, Setup
from bot.tools import workspaces
from bot.tools.copies import checkout, folders

CHECK_TOOL = "check_branch"
TITLE_CHARS = 120
UNAVAILABLE = FaultPolicy("no-isolation:", Repeat.DAILY)
IN_A_COPY = """\
You work in your own copy of the project, in a sandbox, so commands and edits need no approval. It \
holds what was committed, without the owner's uncommitted edits. Do not commit or push. When the \
task is reported done, code commits it to a branch and runs the project's tests, an evaluator \
reads the diff, and the owner decides whether to merge. Leave no scratch files in the project."""


async def isolate(
    tx: Tx,
    home: Home,
    work: Conversation,
    *,
    asked: str,
    criteria: Sequence[str] = (),
    task: int | None = None,
    after: int | None = None,
) -> Conversation:
    """Move a conversation that has just been stored into a copy, if it should have one.

    It shares the copy of the work that it is part of, or takes up the open branch of an earlier
    try, or gets a new branch, which starts from the branch `after`.
    """
    if not (persona := home.personas.get(work.persona)):
        return work
    workspace = workspaces.of_conversation(persona, work)
    if shared := await _copy_above(tx, work, workspace.project):
        return await _move(tx, work, workspace.project, shared)
    if work.setup.read_only:
        return work
    earlier = await tx.results.of_task(task) if task else await result_of(tx, work)
    if earlier and (branch := await tx.branches.get(earlier.branch)).is_open:
        await take_up(tx, home, earlier, work)
        return await _move(tx, work, Path(branch.project), earlier.directory)
    if work.setup.directory or work.setup.asks_first:  # both are an earlier try's
        afresh = replace(work.setup, directory="", asks_first=False)
        work = await tx.conversations.change(work, setup=afresh)
    if not workspaces.wants_copy(home, persona, work):
        return work
    chain = await tx.chains.get(work.own_chain)
    if why := await obstacle(home, workspace.project):
        if await UNAVAILABLE.record(tx, home, str(workspace.project)):
            text = home.say("result.not_isolated", persona=persona.name, why=why)
            await tx.outbox.say(chain.place, persona.name, visible(text))
        return await tx.conversations.change(work, setup=replace(work.setup, asks_first=True))
    title = clip(tx.session.redact(work.brief), TITLE_CHARS)
    branch = await tx.branches.add(
        Branch(project=str(workspace.project), title=title, persona=persona.name, parent=after)
    )
    result = WorkResult(
        branch=branch.id,
        directory=str(copies.workspace_of(home, branch).directory),
        task=task,
        place=chain.place,
        asked=tx.session.redact(asked),
        criteria=[tx.session.redact(criterion) for criterion in criteria],
        workers=[work.id],
    )
    await tx.results.add(result)
    return await _move(tx, work, workspace.project, result.directory)


async def obstacle(home: Home, project: Path) -> Phrase | None:
    """Say why work in a project cannot be isolated, if it cannot."""
    if why := await checkout.obstacle(home, project):
        return why
    workspace = workspaces.Workspace(project, project)
    if not await asyncio.to_thread(sealing.possible, workspace, home.root):
        return Phrase("result.no_sandbox")
    return None


async def result_of(tx: Tx, work: Conversation) -> WorkResult | None:
    """Return the record of the copy that a conversation works in, if it works in one."""
    return await tx.results.in_directory(work.setup.directory)


async def take_up(tx: Tx, home: Home, result: WorkResult, work: Conversation) -> None:
    """Give an open branch to a new worker, who has all of its rounds."""
    for row in await tx.conversations.unfinished():
        if row.setup.directory == result.directory and row.id != work.id:
            await lifecycle.end_conversation(tx, home, row, "stopped")
    await offers.reopen(tx, await tx.branches.get(result.branch))
    await tx.results.change(
        result, workers=[*result.workers, work.id], admitted=False, rejections=0, checking=None
    )


async def _copy_above(tx: Tx, work: Conversation, project: Path) -> str | None:
    """Return the copy of this project that a requester, however far up, is working in."""
    while work.parent is not None:
        work = await tx.conversations.get(work.parent)
        result = await result_of(tx, work)
        if result and work.ended is None and Path(work.setup.workspace) == project:
            return result.directory
    return None


async def _move(tx: Tx, work: Conversation, project: Path, directory: str) -> Conversation:
    setup = workspaces.Workspace(project, Path(directory)).assign(work.setup)
    return await tx.conversations.change(work, setup=setup)


async def prompt_section(ctx: TurnContext) -> str:
    return IN_A_COPY if ctx.conversation.setup.directory else ""


async def prepare(rt: Runtime, ctx: TurnContext) -> bool:
    """Get a turn's copy ready for its next step, or raise `CopyError`.

    Returns False if the turn must wait for a slot. Each tick then looks again.
    """
    read = rt.journal.read
    if not (result := await result_of(read, ctx.conversation)):
        return True
    if not result.admitted and not await _admit(rt, ctx, result):
        return False
    if ctx.conversation.id == result.worker and result.checking:
        async with rt.journal.write() as tx:  # it is back at work, so that check is out of date
            await end_check(tx, ctx.home, await tx.results.get(result.id))
    branch = await read.branches.get(result.branch)
    if not branch.base or not folders.is_built(Path(result.directory), branch.base):
        await copies.make(rt, branch)
    return True


async def _admit(rt: Runtime, ctx: TurnContext, result: WorkResult) -> bool:
    if ctx.turn.not_before and await waits_for_slot(rt.journal.read, ctx.home, ctx.conversation):
        return False
    async with rt.journal.write() as tx:
        if await waits_for_slot(tx, ctx.home, ctx.conversation):
            await tx.turns.change(ctx.turn, not_before=tx.now())
            return False
        await tx.turns.change(ctx.turn, not_before=0)
        await tx.results.change(result, admitted=True)
    return True


async def waits_for_slot(tx: Tx, home: Home, work: Conversation) -> bool:
    """Return whether work has yet to begin, and its project is running as much as it may."""
    result = await result_of(tx, work)
    if not result or result.admitted:
        return False
    running = set()
    for number in await tx.conversations.with_work():
        other = await tx.conversations.get(number)
        theirs = await result_of(tx, other)
        is_rival = theirs and theirs.admitted and other.setup.workspace == work.setup.workspace
        if is_rival and await _is_running(tx, other):
            running.add(other.setup.directory)
    return len(running) >= home.settings.isolation.at_once


async def _is_running(tx: Tx, work: Conversation) -> bool:
    """Return whether a conversation can go on now. One that waits for the owner holds no slot."""
    if await pauses.work_is_paused(tx, work) or await tx.cards.waiting_in(work.id):
        return False
    if turn := await tx.turns.open_in(work.id):
        calls = await tx.calls.unanswered(turn.id)
        return not turn.not_before and not (calls and calls[0].state == "asked")
    return any(letter.not_before <= tx.now() for letter in await tx.letters.unread(work.id))


async def hand_in(tx: Tx, home: Home, work: Conversation, report: str) -> Conversation | None:
    """Begin checking a worker's branch, and return that check. Its verdict will end the work.

    None means that the work has no branch of its own, and ends in its usual way.
    """
    result = await result_of(tx, work)
    if not result or result.worker != work.id:
        return None
    if (await tx.branches.get(result.branch)).status is not BranchStatus.WORKING:
        return None
    await end_check(tx, home, result)
    setup = Setup(
        system=work.brief,
        memory=False,
        forget=True,
        tools=[CHECK_TOOL],
        script=[Scripted(tool=CHECK_TOOL, input={}, approved=[])],
        workspace=work.setup.workspace,
        directory=work.setup.directory,
    )
    check = Conversation(
        persona=work.persona,
        chain=work.chain,
        parent=work.id,
        brief=home.say("result.checking"),
        setup=setup,
        state=BranchCheckState(result=result.id),
    )
    check = await lifecycle.begin(tx, check, check.brief)
    await tx.results.change(result, checking=check.id, report=tx.session.redact(report))
    return check


async def end_check(tx: Tx, home: Home, result: WorkResult) -> None:
    """End a branch's check and its evaluator, if they are under way."""
    if not result.checking:
        return
    check = await tx.conversations.get(result.checking)
    for row in await tx.conversations.family(check, check.own_chain):
        if row.ended is None:
            await lifecycle.end_conversation(tx, home, row, "done")
    await tx.results.change(result, checking=None)
