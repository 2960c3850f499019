"""Which model answers: the one that was named or, while that is down, the next on its list."""

from dataclasses import replace

from bot.agent.runtime import TurnContext
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.models.base import ModelError
from bot.models.providers import LONGEST_WAIT
from bot.models.toolbox import LeftOut
from bot.store.faults import FaultPolicy
from bot.store.journal import Tx
from bot.store.rows import Notice, Park

DOWN = "down:"
LEFT_OUT = FaultPolicy("left-out:")
REST_SECONDS = 600
QUOTA_REST_SECONDS = 3600
LONGEST_REST = 86400
"""A limit that resets next month may be raised by the owner long before that."""
LONGEST_PARK = 8 * 86400
MOST_PARKS = 3
"""A provider may name a short wait again and again for a quota that will not come back."""


def _models(ctx: TurnContext) -> list[str]:
    own = ctx.persona.profile.fallback
    spare = ctx.home.settings.fallback if own is None else own
    return list(dict.fromkeys([ctx.model, *map(ctx.home.settings.resolve, spare)]))


async def choose(tx: Tx, ctx: TurnContext) -> str:
    """Return the model for the next request: the first that is not down.

    A turn stays with the model that it has reached, since changing costs a window.
    """
    if len(models := _models(ctx)) == 1:
        return ctx.model
    down = await tx.key_values.under(DOWN)
    up = [model for model in models if down.get(model, 0) <= tx.now()]
    window = await tx.windows.latest(ctx.conversation.id) if ctx.turn.steps else None
    if window and window.model in up:
        return window.model
    return up[0] if up else ctx.model


async def recovered(tx: Tx, ctx: TurnContext, model: str) -> None:
    """Clear the model's outage flag and the turn's count of waits, after a good reply."""
    if len(_models(ctx)) > 1:
        await tx.key_values.remove(DOWN + model)
    if ctx.turn.id in ctx.chain.state.parks:
        await _note_parks(tx, ctx, count=0, until=0)


def explain(model: str, error: ModelError) -> Phrase:
    """Say what failed, with the provider's own reason and what the owner can do about it."""
    remedy = error.remedy or Phrase(f"remedy.{error.kind}")
    reason = clip(str(error), 500)
    return Phrase(f"turn.model_{error.kind}", model=model, error=reason, remedy=remedy)


async def survives(tx: Tx, ctx: TurnContext, model: str, error: ModelError) -> bool:
    """Whether the turn can go on: with another model, or after a wait that the provider named."""
    usual = QUOTA_REST_SECONDS if error.kind == "quota" else REST_SECONDS
    rest = max(usual, min(error.wait, LONGEST_REST))
    if await falls_back(tx, ctx, model, explain(model, error), rest):
        return True
    return await _parks(tx, ctx, model, error)


async def falls_back(
    tx: Tx, ctx: TurnContext, model: str, why: Phrase, rest: float = REST_SECONDS
) -> bool:
    """Mark a model as down for `rest` seconds. Return whether another can take the turn."""
    if len(models := _models(ctx)) == 1 or model not in models:
        return False
    down, now = await tx.key_values.under(DOWN), tx.now()
    rests = {m: down[m] for m in models if m in down}
    # Failing can outlast a rest. Without this, a turn could go round the list for ever.
    for earlier in rests.keys() & models[: models.index(model)]:
        rests[earlier] = max(rests[earlier], now + REST_SECONDS)
    rests[model] = now + rest
    spare = next((m for m in models if rests.get(m, 0) <= now), None)
    for resting, until in rests.items():  # when all are down, the next try asks them all again
        await tx.key_values.set(DOWN + resting, until if spare else now)
    if spare:
        await tx.turns.change(ctx.turn, steps=ctx.turn.steps - 1)
        if model not in down:
            await _tell(tx, ctx, "fallback", spare=spare, why=why)
    return bool(spare)


async def _parks(tx: Tx, ctx: TurnContext, model: str, error: ModelError) -> bool:
    """Hold the turn for the named wait. A rate limit's short waits were kept between retries."""
    curable = error.kind == "quota" or (error.kind == "busy" and error.wait > LONGEST_WAIT)
    if not curable or not 0 < error.wait < LONGEST_PARK or ctx.conversation.setup.deadline:
        return False
    count, promised = ctx.chain.state.parks.get(ctx.turn.id, Park())
    if tx.now() >= promised:  # otherwise the owner woke it early
        count += 1
    if count > MOST_PARKS:
        await _note_parks(tx, ctx, count=0, until=0)
        return False
    until = tx.now() + error.wait
    await _note_parks(tx, ctx, count, until)
    await tx.turns.change(ctx.turn, steps=ctx.turn.steps - 1, not_before=until)
    if ctx.chain.origin == "owner":
        when = f"{ctx.home.local(until):%a %H:%M}"
        await _tell(tx, ctx, "parked", until=when, why=explain(model, error))
    return True


async def _note_parks(tx: Tx, ctx: TurnContext, count: int, until: float) -> None:
    chain = await tx.chains.get(ctx.chain.id)
    parks = chain.state.parks | {ctx.turn.id: Park(count, until)}
    if not count:
        del parks[ctx.turn.id]
    await tx.chains.set_state(chain, replace(chain.state, parks=parks))


async def report_left_out(tx: Tx, ctx: TurnContext, model: str, tools: list[LeftOut]) -> None:
    """Tell the owner, once for each tool and model, that the model is not offered the tool."""
    names_by_reason: dict[str, list[str]] = {}
    for tool in tools:
        if await LEFT_OUT.record(tx, ctx.home, tool.key):
            names_by_reason.setdefault(tool.reason, []).append(tool.tool)
    for reason, names in names_by_reason.items():
        listed = clip(", ".join(names), 600)
        await _tell(tx, ctx, "left_out", model=model, tools=listed, error=clip(reason, 300))


async def _tell(tx: Tx, ctx: TurnContext, key: str, **values: object) -> None:
    text, asked = ctx.home.say(f"model.{key}", **values), ctx.chain.origin == "owner"
    await tx.notices.add(Notice(kind="model", persona=ctx.persona.name, text=text, sent=asked))
    if asked:
        await tx.outbox.say(ctx.chain.place, ctx.persona.name, text, tone="quiet")
