"""Taking a reply's tool calls, in order, through the gate. Every call gets one truthful result."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bot.agent import home_edits, recheck, recording, sequence, workspace_lock
from bot.agent.background import Background
from bot.agent.call_results import (
    CHANGED,
    REFUSED,
    attempt,
    explained,
    failure,
    finish,
    settle,
    unfinished,
)
from bot.agent.recheck import Staleness
from bot.agent.runtime import Runtime, TurnContext
from bot.gate import approvals, cards, denials, gate, hooks
from bot.gate.gate import Planned
from bot.gate.paths import Bounds
from bot.gate.request import request_card
from bot.gate.snapshot import DependencyChanges
from bot.gate.verdict import Decision, as_reason
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.home.tool_traits import Trait
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Call, CallEnding, Effect, Judge, Reason
from bot.tools import process
from bot.tools.base import Context, JournalTool, Result, ToolError
from bot.tools.files import STALE

log = logging.getLogger(__name__)

INTERRUPTED = (
    "Interrupted, outcome unknown: the service stopped while this was running. It was not run "
    "again. Check what happened before you repeat it."
)
MAX_READS_AT_ONCE = 16
Drafts = Mapping[Path, str]


class CallRunner:
    """Plans, judges and runs the calls of a turn, one step at a time."""

    def __init__(self, rt: Runtime, background: Background) -> None:
        self._rt = rt
        self._journal = rt.journal
        self._background = background

    async def advance(self, ctx: TurnContext, calls: list[Call]) -> bool:
        """Take the first unanswered call one step on. False means that it waits."""
        call = calls[0]
        if call.state == "asked" or await self._still_queued(ctx):
            return False
        if call.state == "started" and not call.repeatable:
            return await self._interrupted(ctx, call)
        planned = await self._plan(ctx, call, {})
        held_back = await sequence.held_back(self._journal.read, call, planned)
        staleness = Staleness.FRESH
        if call.state == "approved":
            if held_back:
                return await self._answer(call, Result(held_back, failed=True))
            staleness = await self._staleness(ctx, planned, calls)
            if staleness is Staleness.VOID:
                return await self._cancel_card(ctx, calls)
        if isinstance(planned, str):
            return await self._answer(call, Result(planned, failed=True))
        denied = await self._journal.read.calls.denied_by_owner(ctx.chain.id)
        deferred = await self._deferred_elsewhere(ctx, planned)
        if refusal := _refusal(planned, denied) or _repeat_of(planned, deferred):
            result = Result(refusal, failed=True)
            judged = {"verdict": "denied", "judge": Judge.GATE}
            return await self._answer(call, result, **_described(planned), **judged, reason=refusal)
        if held_back:
            return await self._answer(call, Result(held_back, failed=True), **_described(planned))
        if planned.changes_files and await self._queue(ctx):
            return False
        changes = await recheck.changes_since_card(self._journal.read, planned)
        outdated = bool(changes) or staleness is Staleness.OUTDATED
        if outdated or _unanswered(planned):
            return await self._ask(ctx, planned, calls[1:], denied, changes, outdated=outdated)
        if _is_plain_read(planned):
            return await self._run_reads(await self._with_next_reads(ctx, planned, calls, denied))
        return await self._run(ctx, planned)

    async def _plan(
        self, ctx: TurnContext, call: Call, drafts: Drafts, bounds: Bounds | None = None
    ) -> Planned | str:
        """Return the judged call, or why it cannot be made."""
        tools = self._rt.tools_of(ctx)
        if call.tool not in tools:
            return f"Denied: you have no tool {call.tool}. Yours are: {', '.join(tools) or 'none'}."
        read = self._journal.read
        sources = await read.messages.sources((await read.messages.get(call.message)).window)
        people = ctx.persona, ctx.conversation
        context = Context(
            ctx.home, self._journal, *people, call, ctx.workspace, (*sources,), drafts
        )
        try:
            return await gate.plan(tools[call.tool], context, bounds)
        except StoreError:
            raise
        except Exception as error:
            return explained(error)

    async def _plan_ahead(
        self, ctx: TurnContext, first: Planned, rest: list[Call]
    ) -> list[Planned | str]:
        """Plan the later calls, each as if the writes before it had been made."""
        drafts, plans = dict(first.action.writes), []
        for call in rest:
            planned = await self._plan(ctx, call, dict(drafts))
            plans.append(planned)
            if isinstance(planned, Planned) and planned.verdict.decision is not Decision.DENY:
                drafts |= planned.action.writes
        return plans

    async def _deferred_elsewhere(self, ctx: TurnContext, planned: Planned) -> list[Call]:
        """List the calls of earlier replies that still wait, or are running just now."""
        deferred = await self._journal.read.calls.deferred_by(ctx.conversation.id)
        own_reply = planned.context.call.message
        return [call for call in deferred if call.message < own_reply and call.card]

    async def _ask(
        self,
        ctx: TurnContext,
        first: Planned,
        rest: list[Call],
        denied: list[Call],
        changes: DependencyChanges | None,
        *,
        outdated: bool,
    ) -> bool:
        """Raise one card for a reply's asks. If `outdated`, it replaces an approved one."""
        plans = [first, *await self._plan_ahead(ctx, first, rest)]
        deferred = await self._deferred_elsewhere(ctx, first)
        asks = []
        for planned in plans:
            if isinstance(planned, str):
                continue
            is_outdated = outdated and planned.context.call.card == first.context.call.card
            ask = recheck.asking_again(planned) if is_outdated else planned
            is_refused = _refusal(ask, denied) or _repeat_of(ask, deferred)
            if (is_outdated or _unanswered(ask)) and not is_refused:
                asks.append(ask)
        asked = [ask.context.call for ask in asks]
        if problem := await home_edits.refusal(self._rt, asks):
            async with self._journal.write() as tx:
                await approvals.note_not_run(tx, ctx.home, asked, REFUSED)
                for ask in asks:
                    result = Result(problem, failed=True)
                    await settle(tx, ask.context.call, result, **_described(ask))
            return True
        state = await recheck.state_for(asks, changes)
        card = await asyncio.to_thread(request_card, asks, ctx.chain, denied, state, changes)
        async with self._journal.write() as tx:
            await approvals.note_not_run(tx, ctx.home, asked, Phrase("card.because_asked_again"))
            card = await cards.raise_card(tx, card)
            await workspace_lock.wake_waiters(tx)
            for ask in asks:
                waiting = {"state": "asked", "card": card.id, "shown": _shown(ask), "verdict": ""}
                await tx.calls.change(ask.context.call, **waiting, **_described(ask))
        return True

    async def _staleness(
        self, ctx: TurnContext, first: Planned | str, calls: list[Call]
    ) -> Staleness:
        """Say whether the world differs from what the card showed.

        Before a card's first call runs, all of its calls are checked, so that none runs.
        """
        call = calls[0]
        if isinstance(first, str):
            return Staleness.VOID if call.binding else Staleness.FRESH
        card_calls = await self._journal.read.calls.on_card(call.card or 0)
        last = card_calls[-1].id if card_calls[0].id == call.id else call.id
        ahead = [later for later in calls[1:] if later.id <= last]
        plans = [first, *await self._plan_ahead(ctx, first, ahead)]
        on_card = [p for p in plans if isinstance(p, Planned) and p.context.call.card == call.card]
        if card_calls[0].id == call.id and await home_edits.refusal(self._rt, on_card):
            return Staleness.VOID  # another file of the home has changed, and the edits do not fit
        changed = [
            planned
            for shown, planned in zip([call, *ahead], plans, strict=True)
            if shown.card == call.card
            and shown.binding != (planned.action.binding if isinstance(planned, Planned) else "")
        ]
        if not changed:
            return Staleness.FRESH
        if card_calls[0].id == call.id and all(map(recheck.can_ask_again, changed)):
            return Staleness.OUTDATED
        return Staleness.VOID

    async def _cancel_card(self, ctx: TurnContext, calls: list[Call]) -> bool:
        void = [call for call in calls if call.card == calls[0].card]
        async with self._journal.write() as tx:
            await approvals.note_not_run(tx, ctx.home, void, CHANGED)
            left = "; ".join(call.summary for call in void)
            text = ctx.home.say("card.void", action=visible(clip(left, 300)))
            await tx.outbox.say(ctx.chain.place, calls[0].persona, text)
            for call in void:
                await settle(tx, call, Result(STALE, True, ending=CallEnding.STALE))
        return True

    async def _run(self, ctx: TurnContext, planned: Planned) -> bool:
        tool, call, verdict = planned.tool, planned.context.call, planned.verdict
        noted = _at_start(planned)
        if tool.spawns:
            noted["marker"] = process.marker(ctx.home.root, call.chain, call.id)
        context = replace(planned.context, call=replace(call, **noted), permit=verdict.permit)
        if isinstance(tool, JournalTool):
            result = await self._apply(tool, planned.args, context, noted)
            await self._add_hook_remarks(context, result)
            return True
        if planned.changes_files:
            noted["effect"] = Effect(command=noted["summary"], exit=None)
        async with self._journal.write() as tx:
            if planned.changes_files and not await workspace_lock.claim(tx, ctx):
                return True
            call = await tx.calls.change(call, state="started", **noted)
        run = partial(tool.run, planned.args, context)
        work = partial(recording.run, ctx, planned, run, self._rt.sandboxes)
        result = await attempt(work, context)
        call = await self._journal.write_with_retry(lambda tx: finish(tx, context, call, result))
        await home_edits.apply(self._rt, planned)
        if result.later:
            self._background.follow(call, partial(attempt, result.later, context))
        return True

    async def _with_next_reads(
        self, ctx: TurnContext, first: Planned, calls: list[Call], denied: list[Call]
    ) -> list[Planned]:
        """Return `first` and the plain reads that directly follow it, each judged by the gate."""
        reads = [first]
        for call in calls[1:MAX_READS_AT_ONCE]:
            if call.tool != first.tool.name or call.card:
                break
            planned = await self._plan(ctx, call, {}, first.bounds)
            if isinstance(planned, str) or not _is_plain_read(planned) or _refusal(planned, denied):
                break
            reads.append(planned)
        return reads

    async def _run_reads(self, reads: list[Planned]) -> bool:
        """Run reads in order, with one commit for their starts and one for their results."""
        async with self._journal.write() as tx:
            started = [
                await tx.calls.change(read.context.call, state="started", **_at_start(read))
                for read in reads
            ]
        results = []
        for read, call in zip(reads, started, strict=True):
            context = replace(read.context, call=call, permit=read.verdict.permit)
            result = await attempt(partial(read.tool.run, read.args, context), context)
            results.append(replace(result, output=None))  # a whole file, which only scripts use

        async def store(tx: Tx) -> None:
            for call, result in zip(started, results, strict=True):
                await settle(tx, call, result)

        await self._journal.write_with_retry(store)
        return True

    async def _add_hook_remarks(self, context: Context, result: Result) -> None:
        """Run the `post_tool` hooks, and add their remarks to a journal tool's stored result."""
        if (remarked := await hooks.after(context, result)) != result:
            async with self._journal.write() as tx:
                await settle(tx, await tx.calls.get(context.call.id), remarked)

    async def _apply(
        self, tool: JournalTool[Any], args: Any, context: Context, noted: dict[str, Any]
    ) -> Result:
        try:
            async with self._journal.write() as tx:
                result = await tool.apply(tx, args, context)
                await settle(tx, context.call, result, **noted)
        except (ToolError, OSError) as error:
            result = failure(error)
            await self._answer(context.call, result, **noted)
        return result

    async def _interrupted(self, ctx: TurnContext, call: Call) -> bool:
        if call.marker:
            await asyncio.to_thread(process.kill_marked, call.marker, ctx.home.root)
        await self._clean_up(ctx, call)
        async with self._journal.write() as tx:
            result = Result(INTERRUPTED, True, unfinished(call), ending=CallEnding.INTERRUPTED)
            await settle(tx, call, result)
            text = ctx.home.say("turn.interrupted", persona=call.persona, action=call.summary)
            await tx.outbox.say(ctx.chain.place, call.persona, text)
        return True

    async def _clean_up(self, ctx: TurnContext, call: Call) -> None:
        """Let a tool tidy up after an interrupted call. A failure must not hold up recovery."""
        if not (tool := self._rt.tools_of(ctx).get(call.tool)):
            return
        people = ctx.persona, ctx.conversation
        try:
            await tool.clean_up(Context(ctx.home, self._journal, *people, call, ctx.workspace))
        except Exception:
            log.exception("Could not clean up after call %s", call.id)

    async def _answer(self, call: Call, result: Result, **noted: Any) -> bool:
        """Store the result of a call that did nothing."""
        async with self._journal.write() as tx:
            await approvals.note_not_run(tx, self._rt.home, [call], REFUSED)
            await settle(tx, call, result, **noted)
        return True

    async def _queue(self, ctx: TurnContext) -> bool:
        """Park the turn if other work is writing to its workspace. Each tick looks again."""
        if not (holder := await workspace_lock.holder(self._journal.read, ctx)):
            return False
        async with self._journal.write() as tx:
            await tx.turns.change(ctx.turn, not_before=tx.now())
            await workspace_lock.announce_wait(tx, ctx, holder)
        return True

    async def _still_queued(self, ctx: TurnContext) -> bool:
        if not ctx.turn.not_before:
            return False
        if await workspace_lock.holder(self._journal.read, ctx):
            return True
        async with self._journal.write() as tx:
            await tx.turns.change(ctx.turn, not_before=0)
        return False


def _is_plain_read(planned: Planned) -> bool:
    """Whether a model's call only reads a file, and needs no card."""
    tool, call = planned.tool, planned.context.call
    if call.scripted or call.card or planned.verdict.decision is not Decision.ALLOW:
        return False
    return tool.repeatable and Trait.READS_WORKSPACE in tool.traits


def _at_start(planned: Planned) -> dict[str, Any]:
    """Return what a call's row records when the call starts."""
    noted = _described(planned) | {"repeatable": planned.tool.repeatable}
    if planned.context.call.verdict != "approved":
        judge = planned.verdict.judge
        noted |= {"verdict": "granted" if judge is Judge.GRANT else "allowed", "judge": judge}
    return noted


def _described(planned: Planned) -> dict[str, Any]:
    return {
        "summary": planned.context.journal.redact(planned.action.summary),
        "binding": planned.action.binding,
        "fingerprint": denials.fingerprint(planned),
        "subject": denials.subject(planned),
    }


def _refusal(planned: Planned, denied: list[Call]) -> str | None:
    """Return why a call is refused, if the gate or an earlier denial forbids it."""
    if planned.verdict.decision is Decision.DENY:
        reasons = "; ".join(map(str, planned.verdict.reasons))
        return f"This was denied, and did not run: {reasons}"
    if denials.sticking(planned, denied):
        return "The owner has already denied this same call in this task. Do not try it again."
    return None


def _repeat_of(planned: Planned, deferred: list[Call]) -> str | None:
    """Return why a call is refused, if the same one is already on a card."""
    same = denials.fingerprint(planned) if deferred else None
    for call in deferred:
        if call.fingerprint == same:
            return (
                f"Not run: this is the same as request {call.id}, which already has its card. "
                "Its outcome will come as a message."
            )
    return None


def _shown(planned: Planned) -> list[Reason]:
    """List the asks that approving this call's card will answer.

    A hook may word its ask anew each time, so a second card answers it whatever it says next.
    """
    asks = [as_reason(reason) for reason in planned.verdict.reasons]
    if planned.context.call.verdict != "approved":
        return asks
    return [*asks, *filter(None, map(hooks.any_ask_by_same_hook, asks))]


def _unanswered(planned: Planned) -> bool:
    """Whether the gate asks something that no approved card of this call showed."""
    if planned.verdict.decision is not Decision.ASK:
        return False
    call = planned.context.call
    answered = call.shown if call.verdict == "approved" else []
    return any(
        ask not in answered and hooks.any_ask_by_same_hook(ask) not in answered
        for ask in map(as_reason, planned.verdict.reasons)
    )
