"""Runs that the owner starts, from a chat or the command line. `Unfit` says why one cannot be."""

from dataclasses import replace

from bot.agent import runs
from bot.home.home import Home
from bot.home.words import Phrase, Unfit
from bot.store.journal import Tx
from bot.store.rows import Chain, Conversation
from bot.work.pipeline.run import Run

CARRIED = ("pipeline", "text", "request", "sources", "amendments")


async def run(
    tx: Tx, home: Home, place: str, *, typed: str, request: str, project: str, asked: str
) -> Conversation:
    name, request = _known(home, typed), tx.session.redact(request)
    if not (persona := home.find(project or runs.host(home, name, asked))):
        raise Unfit(Phrase("pipeline.no_persona", name=project))
    chain = Chain(place=place, persona=persona.name, task=f"{name}: {request}")
    return await runs.start(tx, await tx.chains.add(chain), name, request)


async def rerun(tx: Tx, home: Home, place: str, *, number: int, stage: str) -> Conversation:
    """A new run that keeps what came before the stage, under the file as it is now."""
    row = await tx.conversations.find(number)
    if not row or row.kind != runs.KIND or row.ended is None:
        raise Unfit(Phrase("pipeline.no_run", id=number))
    old = await Run.load(tx, home, number)
    plan = home.pipelines[name := _known(home, old.name)]
    if stage and stage not in plan.named:
        raise Unfit(Phrase("pipeline.no_stage", name=stage, known=", ".join(plan.named)))
    again = plan.onward(stage, *(one for one in plan.named if not old.over(one)))
    kept = {one: old.steps[one].id for one in plan.named if again and one not in again}
    state = {key: row.state[key] for key in CARRIED if key in row.state}
    chain = await tx.chains.add(
        Chain(place=place, persona=row.persona, task=f"{name}: {row.brief}")
    )
    fresh = replace(row, at=0, chain=chain.id, parent=None, outcome=None, ended=None)
    return await runs.begin(tx, replace(fresh, state=state | {"pipeline": name, "current": kept}))


def _known(home: Home, typed: str) -> str:
    if not (name := runs.named(home, typed)):
        raise Unfit(runs.unknown(home, typed))
    return name
