"""Detecting a turn that repeats itself or keeps failing, so that it can be ended."""

from collections.abc import Hashable, Iterable
from itertools import groupby, takewhile

from bot.agent.outcomes import Cause, Failed
from bot.agent.runtime import TurnContext
from bot.home.i18n import Phrase
from bot.models import cost
from bot.store.journal import Tx
from bot.store.rows import Call
from bot.store.table import as_json

CHECK_EVERY = 5
SAME_RESULTS = 45
"""Steps in a row that only repeat earlier calls of the turn, with the same results."""
SAME_CALLS = 100
"""The same, whatever the results. A clock in the output makes each result differ."""
FRUITLESS = 50
"""Steps in a row in which every call failed, or steps in all that made no call."""
UNMETERED = 500
"""Steps of a model that no budget would ever stop."""


async def why_stop(read: Tx, ctx: TurnContext) -> Failed | None:
    """Return the failure that should end a turn before its next step, if any."""
    taken = ctx.turn.steps
    limit = ctx.conversation.setup.steps or ctx.home.settings.limits.steps
    if limit and taken >= limit:
        return Failed(Phrase("turn.steps", steps=limit), Cause.STEP_LIMIT)
    if not taken or taken % CHECK_EVERY:
        return None
    if why := circling(await read.calls.of_turn(ctx.turn.id), taken):
        return Failed(why, Cause.REPETITION)
    if not limit and taken >= UNMETERED and not await _is_metered(read, ctx):
        return Failed(Phrase("progress.unmetered", steps=taken), Cause.STEP_LIMIT)
    return None


def circling(calls: list[Call], taken: int) -> Phrase | None:
    """Say how a turn's last `taken` steps go nowhere, if they do. Retry starts that count anew."""
    steps = [list(step) for _, step in groupby(calls, lambda call: call.message)][-taken:]
    if _repeats([(_request(c), c.result) for c in step] for step in steps) >= SAME_RESULTS:
        return Phrase("progress.repeating", steps=SAME_RESULTS)
    if _repeats([_request(call) for call in step] for step in steps) >= SAME_CALLS:
        return Phrase("progress.repeating", steps=SAME_CALLS)
    failing = takewhile(lambda step: all(call.failed for call in step), reversed(steps))
    if len(list(failing)) >= FRUITLESS or taken - len(steps) >= FRUITLESS:
        return Phrase("progress.fruitless", steps=FRUITLESS)
    return None


def _request(call: Call) -> str:
    """Return what a call asks for. A new explanation does not make it a new call."""
    given = call.input
    if isinstance(given, dict):
        given = {name: value for name, value in sorted(given.items()) if name != "why"}
    return as_json([call.tool, given])


def _repeats(steps: Iterable[list[Hashable]]) -> int:
    """Count the steps at the end that hold nothing which an earlier step did not."""
    seen: set[Hashable] = set()
    count = 0
    for step in steps:
        count = count + 1 if seen.issuperset(step) else 0
        seen.update(step)
    return count


async def _is_metered(read: Tx, ctx: TurnContext) -> bool:
    """Whether the work's spending counts against a budget."""
    if cost.is_free(ctx.home.settings, ctx.model):
        return False
    spend, budget = await read.usage.of_chain(ctx.chain.id), ctx.home.settings.budget
    if spend.dollars and (budget.chain or budget.daily):
        return True
    return bool(spend.tokens and (budget.chain_tokens or budget.daily_tokens))
