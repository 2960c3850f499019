"""Operations: slow effects that the owner starts with a button, such as Undo.

A button is handled inside the one write transaction, where slow work would stall every persona
and a crash would repeat it. So the button only records an operation: a conversation whose one
scripted call does the work, at most once, like any other call.

To add one, subclass `OperationTool`, list it in `app.OPERATIONS`, and call `start`.
"""

from dataclasses import replace
from functools import partial

from bot.agent import lifecycle, script, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.kinds import OperationState
from bot.store.rows import CallEnding, Chain, Conversation, Scripted, Setup
from bot.tools.base import A, Action, Context, Tool
from bot.tools.workspaces import Workspace


class OperationTool(Tool[A]):
    """The work of an operation. No model has it, and its result's text goes to the owner."""

    kinds = (OperationState.kind,)
    owners_own = True
    after_interruption: Phrase  # what the owner can do if a crash cut it short

    async def plan(self, args: A, context: Context) -> Action:
        return Action(context.conversation.brief)


async def start(
    tx: Tx,
    tool: type[OperationTool[A]],
    args: A,
    *,
    title: str,
    persona: str,
    place: str,
    workspace: Workspace | None = None,
    queues: list[str] | None = None,
    at_once: bool = False,
) -> bool:
    """Record an operation. Returns False if the same one is already under way.

    A tool that `takes_lock` waits for the lock on `workspace`. A slow operation names `queues` of
    its own, so that it holds up only those that share one. `at_once` is for the second half of an
    operation, which takes the first half's place in its queues.
    """
    call = Scripted(tool=tool.name, input=args.model_dump(mode="json"), approved=[])
    if not at_once and any(row.setup.script == [call] for row in await _unfinished(tx)):
        return False
    chain = await tx.chains.add(
        Chain(place=place, persona=persona, task=title, origin=OperationState.kind)
    )
    setup = Setup(
        system=title,
        memory=False,
        house_rules=False,
        forget=True,
        tools=[tool.name],
        script=[call],
        receipt=False,
    )
    if workspace:
        setup = workspace.assign(setup)
    state = OperationState(queues=queues) if queues else OperationState()
    row = await tx.conversations.add(
        Conversation(persona=persona, chain=chain.id, brief=title, setup=setup, state=state)
    )
    if at_once:
        await _begin(tx, row)
    await _begin_next(tx)
    return True


async def any_unfinished_since(tx: Tx, moment: float) -> bool:
    """Return whether an operation that was asked for at or after a moment has yet to end."""
    return any(row.at >= moment for row in await _unfinished(tx))


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
    )


async def tick(rt: Runtime) -> None:
    """Begin an operation that was queued behind one that the owner has stopped."""
    if await _next_to_begin(rt.journal.read):
        async with rt.journal.write() as tx:
            await _begin_next(tx)


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    row = ended.conversation
    if text := (await script.output(tx, ended.turn))["text"]:
        await tx.outbox.say(ended.chain.place, row.persona, text)
    await lifecycle.end_conversation(tx, rt.home, row, "done")
    await _begin_next(tx)


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    """Tell the owner why it failed. The turn has reported an interruption, so add only advice."""
    row = aborted.conversation
    report = Phrase("turn.failed", persona=row.persona, why=aborted.why)
    for call in await tx.calls.of_turn(aborted.turn.id):
        tool = rt.tools.get(call.tool)
        if call.ending is CallEnding.INTERRUPTED and isinstance(tool, OperationTool):
            report = tool.after_interruption
    await tx.outbox.say(aborted.chain.place, row.persona, rt.home.say(report))
    await lifecycle.end_conversation(tx, rt.home, row, aborted.outcome.stored_as)
    await _begin_next(tx)


async def _unfinished(tx: Tx) -> list[Conversation]:
    rows = [row for row in await tx.conversations.unfinished() if row.kind == OperationState.kind]
    return sorted(rows, key=lambda row: row.id)


async def _next_to_begin(tx: Tx) -> list[Conversation]:
    """List the operations that are first in each of their queues, and have not begun.

    A queue runs one at a time in the order asked, because one may depend on the one before.
    """
    rows = [(row, row.state_as(OperationState)) for row in await _unfinished(tx)]
    taken = {queue for _, state in rows if state.begun for queue in state.queues}
    ready = []
    for row, state in rows:
        if taken.isdisjoint(state.queues):
            ready.append(row)
        taken.update(state.queues)
    return ready


async def _begin_next(tx: Tx) -> None:
    for row in await _next_to_begin(tx):
        await _begin(tx, row)


async def _begin(tx: Tx, row: Conversation) -> None:
    await tx.conversations.set_state(row, replace(row.state_as(OperationState), begun=True))
    await tx.letters.send(row, row.brief)
