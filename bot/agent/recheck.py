"""Checking, just before an approved command runs, that its script and project are as they were."""

import asyncio
from dataclasses import replace
from enum import Enum

from bot.gate import snapshot
from bot.gate.gate import Planned
from bot.gate.snapshot import DependencyChanges
from bot.gate.verdict import Decision, Ruling
from bot.home.i18n import Phrase
from bot.store.journal import Tx
from bot.store.payloads import ActionPayload, DependencyState


class Staleness(Enum):
    """Whether an approved card still shows what its calls would do."""

    FRESH = "fresh"
    OUTDATED = "outdated"  # a new card can show what they would do now
    VOID = "void"  # they no longer fit, so the model must make them anew


def can_ask_again(planned: Planned | str) -> bool:
    """Whether a call whose target has changed is still a write or a command that can work."""
    if isinstance(planned, str) or planned.action.futile:
        return False
    if planned.verdict.decision is Decision.DENY:
        return False
    return bool(planned.action.writes or planned.action.command)


async def state_for(
    asks: list[Planned], changes: DependencyChanges | None
) -> DependencyState | None:
    """Return the state to bind a new card to, or None if it has no command."""
    lines = [ask.action.command for ask in asks if ask.action.command]
    if not lines:
        return None
    if changes and changes.after.lines == lines:  # so that nothing slips in between two looks
        return changes.carried_into(changes.after)
    state = await _take(lines, asks[0])
    return changes.carried_into(state) if changes else state


async def changes_since_card(read: Tx, planned: Planned) -> DependencyChanges | None:
    """Return what has changed under an approved call's card, or None if nothing that matters has.

    Once a call of the card has changed something itself, the rest run on what it left.
    """
    call = planned.context.call
    if call.state != "approved" or not call.card:
        return None
    before = (await read.cards.get(call.card)).payload_as(ActionPayload).snapshot
    if before is None:
        return None
    first = (await read.calls.on_card(call.card))[0]
    steps = await read.calls.of_reply(await read.messages.get(call.message))
    if any(step.effect for step in steps if first.id <= step.id < call.id):
        return None
    return snapshot.compare(before, await _take(before.lines, planned)) or None


def asking_again(planned: Planned) -> Planned:
    """Return a call of the old card with an ask that its approval, and any grant, leave open."""
    if planned.verdict.decision is Decision.DENY:
        return planned
    ruling = Ruling(Decision.ASK, Phrase("card.changed_reason"))
    action, context = planned.action, planned.context
    if action.binding != context.call.binding:
        notes = [Phrase("card.rewrites_changed", path=context.shown(one)) for one in action.writes]
        action = replace(action, notes=(*action.notes, *notes))
    return replace(planned, action=action, verdict=planned.verdict.adding(ruling))


async def _take(lines: list[str], planned: Planned) -> DependencyState:
    redact = planned.context.journal.redact
    return await asyncio.to_thread(snapshot.take, lines, planned.bounds, redact)
