"""Setting aside calls that wait, so that their conversation can go on.

Nothing happens until a message arrives for a turn that waits on a card or for its workspace. The
turn's open calls then move to a child conversation, which has no model. It takes them through the
gate on its parent's behalf, and sends their results to the parent as one letter.
"""

from dataclasses import replace
from functools import partial

from bot.agent import lifecycle, receipts, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.home import Home
from bot.home.text import as_data, clip
from bot.store.journal import Tx
from bot.store.kinds import DeferredState
from bot.store.rows import FOREVER, Call, Conversation, Judge, Letter, Turn

RESUMABLE = (
    "chat",
    "task",
    "oneshot",
    "stage",
    "board_plan",
    "board",
    "board_review",
    "branch_review",
    "branch_repair",
    "schedule",
)
"""Kinds of conversation that stay open for a result that comes after their turn has ended."""


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_report, rt),
        on_failure=FailurePolicy(give_up=partial(_report, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=replace(stalls.end_the_work(rt), is_excused=_is_excused),
    )


def can_defer(work: Conversation) -> bool:
    """Return whether a conversation has a model that can go on while its calls wait."""
    return work.kind in RESUMABLE and not work.setup.script


async def held_calls(tx: Tx, turn: Turn) -> list[Call]:
    """Return a turn's open calls if they wait on a card or for the workspace, or else none."""
    calls = await tx.calls.unanswered(turn.id)
    if not calls or calls[0].state == "started":
        return []
    is_queued = 0 < turn.not_before < FOREVER
    return calls if calls[0].state == "asked" or is_queued else []


async def step_aside(rt: Runtime, work: Conversation) -> bool:
    """Defer a conversation's waiting calls if it has a message to read. Return whether it did."""
    if not can_defer(work) or not await _pressing_letters(rt.journal.read, work):
        return False
    async with rt.journal.write() as tx:
        # A tap or a `/stop` may have come first.
        turn, letters = await tx.turns.open_in(work.id), await _pressing_letters(tx, work)
        if not turn or not letters or not (calls := await held_calls(tx, turn)):
            return False
        await _move(tx, work, turn, calls)
        if any(letter.kind == "owner" and letter.chain == turn.chain for letter in letters):
            await tx.turns.change(turn, not_before=0)  # those letters join this turn
        else:
            turn = await tx.turns.change(turn, not_before=0, outcome="done", ended=tx.now())
            await receipts.post(tx, rt.home, await tx.chains.get(turn.chain), turn)
    return True


async def _pressing_letters(tx: Tx, work: Conversation) -> list[Letter]:
    """List the letters that must not wait: the owner's and, in a chat, results too."""
    kinds = ("owner", "result") if work.kind == "chat" else ("owner",)
    unread = await tx.letters.unread(work.id)
    return [letter for letter in unread if letter.kind in kinds and letter.not_before <= tx.now()]


async def _move(tx: Tx, work: Conversation, turn: Turn, calls: list[Call]) -> None:
    child = await tx.conversations.add(
        Conversation(
            persona=work.persona,
            state=DeferredState(),
            chain=turn.chain,
            parent=work.id,
            brief=clip(calls[0].summary or calls[0].tool, 200),
            setup=replace(work.setup, system="", requesters=[]),
        )
    )
    own = await tx.turns.add(
        Turn(conversation=child.id, chain=turn.chain, not_before=turn.not_before)
    )
    for call in calls:
        await tx.calls.change(call, turn=own.id)


async def still_waiting(tx: Tx, work: Conversation) -> list[Conversation]:
    """List a conversation's deferred children whose calls have not been let through yet."""
    waiting = []
    for child in await tx.conversations.deferred_by(work.id):
        turn = await tx.turns.open_in(child.id)
        if turn and await held_calls(tx, turn):
            waiting.append(child)
    return waiting


async def _report(rt: Runtime, tx: Tx, ended: Ended | Aborted) -> None:
    """End a deferred child, and tell its parent what became of each call."""
    child, calls = ended.conversation, await tx.calls.of_turn(ended.turn.id)
    outcome = ended.outcome.stored_as if isinstance(ended, Aborted) else "done"
    await lifecycle.end_conversation(tx, rt.home, child, outcome)
    lines = ["[Your calls that were waiting have their outcome. Go on from here.]"]
    if isinstance(ended, Aborted):
        lines.append(as_data("the service", str(ended.why)))
    lines += map(_outcome, calls)
    parent = await tx.conversations.parent_of(child)
    if await _has_forgotten(tx, parent, calls[0]):
        lines.insert(1, as_data("the task that they were for", clip(ended.chain.task, 600)))
    await tx.letters.send(
        parent,
        "\n".join(lines),
        chain=child.own_chain,
        kind="result",
        sources=list(dict.fromkeys(call.source for call in calls if call.source)),
        files=[picture for call in calls for picture in call.pictures],
    )


async def _has_forgotten(tx: Tx, work: Conversation, call: Call) -> bool:
    """Return whether the window in which a call was made has closed."""
    window = await tx.windows.get((await tx.messages.get(call.message)).window)
    return work.kind == "chat" and window.closed is not None


def _outcome(call: Call) -> str:
    """Word one call's result. Only the owner's own decision goes outside a fence."""
    action = call.summary or call.tool
    if call.verdict == "denied" and call.judge is Judge.OWNER:
        return f"[Request {call.id}: {call.result}]\n{as_data('the request', action)}"
    status = "did not succeed" if call.failed else "ran"
    result = as_data(call.source or call.tool, f"{action}\n\n{call.result}")
    return f"[Request {call.id} {status}:]\n{result}"


async def _is_excused(tx: Tx, home: Home, child: Conversation) -> bool:
    """Only a wait for the workspace can stall. A card has no expiry, and a command has a limit."""
    turn = await tx.turns.open_in(child.id)
    if turn and not turn.not_before:
        return True
    return await stalls.is_waiting(tx, home, child)
