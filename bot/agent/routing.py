"""Which model answers: the one that was named or, while that is down, the next on its list."""

from bot.agent.runtime import Job
from bot.home.text import clip
from bot.models.base import ModelError
from bot.store.journal import Tx
from bot.store.rows import Notice

DOWN = "down:"
REST_SECONDS = {"busy": 600, "quota": 3600, "auth": 600}
LONGEST_PARK = 8 * 86400


def _models(job: Job) -> list[str]:
    own = job.persona.profile.fallback
    spare = job.home.settings.fallback if own is None else own
    return list(dict.fromkeys([job.model, *map(job.home.settings.resolve, spare)]))


async def choose(tx: Tx, job: Job) -> str:
    """A turn stays with the model that it has reached, since changing costs a window."""
    if len(models := _models(job)) == 1:
        return job.model
    down = await tx.marks.under(DOWN)
    up = [model for model in models if down.get(model, 0) <= tx.now()]
    window = await tx.windows.latest(job.conversation.id) if job.turn.steps else None
    return window.model if window and window.model in up else [*up, job.model][0]


async def recovered(tx: Tx, job: Job, model: str) -> None:
    """Its next outage is news again."""
    if len(_models(job)) > 1:
        await tx.marks.remove(DOWN + model)


async def survives(tx: Tx, job: Job, model: str, error: ModelError) -> bool:
    """Whether the turn can go on: with another model, or when a spent quota is renewed."""
    if error.kind not in REST_SECONDS:
        return False
    return await _falls_back(tx, job, model, error) or await _parks(tx, job, model, error)


async def _falls_back(tx: Tx, job: Job, model: str, error: ModelError) -> bool:
    if len(models := _models(job)) == 1 or model not in models:
        return False
    down, now = await tx.marks.under(DOWN), tx.now()
    rests = {m: down[m] for m in models if m in down}
    # Failing can outlast a rest. Without this, a turn could go round the list for ever.
    for earlier in rests.keys() & models[: models.index(model)]:
        rests[earlier] = max(rests[earlier], now + REST_SECONDS["busy"])
    rests[model] = now + max(error.wait, REST_SECONDS[error.kind])
    spare = next((m for m in models if rests.get(m, 0) <= now), None)
    for resting, until in rests.items():  # when all are down, the next try asks them all again
        await tx.marks.set(DOWN + resting, until if spare else now)
    if spare:
        await tx.turns.change(job.turn, steps=job.turn.steps - 1)
        if model not in down:
            await _tell(tx, job, "fallback", model=model, spare=spare, error=clip(str(error), 200))
    return bool(spare)


async def _parks(tx: Tx, job: Job, model: str, error: ModelError) -> bool:
    renewed = error.kind == "quota" and 0 < error.wait < LONGEST_PARK
    if not renewed or "deadline" in job.conversation.setup:
        return False
    until = tx.now() + error.wait
    await tx.turns.change(job.turn, steps=job.turn.steps - 1, not_before=until)
    if job.chain.origin == "owner":
        await _tell(tx, job, "parked", model=model, until=f"{job.home.local(until):%a %H:%M}")
    return True


async def _tell(tx: Tx, job: Job, key: str, **values: object) -> None:
    text, asked = job.home.say(f"model.{key}", **values), job.chain.origin == "owner"
    await tx.notices.add(Notice(kind="model", persona=job.persona.name, text=text, sent=asked))
    if asked:
        await tx.outbox.say(job.chain.place, job.persona.name, text, tone="quiet")
