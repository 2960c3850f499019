"""`/run` and `/rerun`."""

import re
from dataclasses import replace

from bot.agent import runs
from bot.channels.commands.base import Ask, Command
from bot.home.persona import fold
from bot.home.text import as_data
from bot.store.rows import Chain
from bot.work.pipeline.run import Run

TYPED = re.compile(r"\s*([^\s:：]*)[\s:：]*(?:[@＠](\S+)\s+)?(.*)", re.DOTALL)


async def run(ask: Ask) -> None:
    """`/run NAME [@PROJECT] REQUEST`. In a reply, the quoted text follows the request."""
    home, event = ask.home, ask.event
    [(typed, project, words), *_] = TYPED.findall(ask.argument)
    name = next((name for name in home.pipelines if fold(name) == fold(typed)), "")
    quote = event.extra.get("quote")
    request = "\n\n".join(filter(None, [words, quote and as_data("the chat", quote)]))
    persona = home.find(project) if project else home.personas[runs.host(home, name, event.persona)]
    if typed and not name:
        ask.say("pipeline.unknown", name=typed, known=", ".join(home.pipelines))
    elif not request:
        listed = [f"{name}: {plan.description}" for name, plan in home.pipelines.items()]
        ask.lines([home.say("pipeline.usage"), *listed])
    elif not persona:
        ask.say("pipeline.no_persona", name=project)
    else:
        chain = Chain(place=event.place, persona=persona.name, task=f"{name}: {request}")
        await runs.start(ask.tx, await ask.tx.chains.add(chain), name, request)


async def rerun(ask: Ask) -> None:
    """`/rerun NUMBER [STAGE]`: a new run that keeps what came before, under the file as it is."""
    tx, (number, _, stage) = ask.tx, ask.argument.strip().partition(" ")
    row = await tx.conversations.find(replace(ask, argument=number).number() or 0)
    if not row or row.kind != runs.KIND or row.ended is None:
        ask.say("pipeline.rerun_usage")
        return
    old, stage = await Run.load(tx, ask.home, row.id), stage.strip()
    if not (plan := ask.home.pipelines.get(old.name)):
        ask.say("pipeline.unknown", name=old.name, known=", ".join(ask.home.pipelines))
    elif stage and stage not in plan.named:
        ask.say("pipeline.no_stage", name=stage, known=", ".join(plan.named))
    else:
        again = plan.onward(stage, *(name for name in plan.named if not old.over(name)))
        kept = {name: old.steps[name].id for name in plan.named if again and name not in again}
        carried = ("pipeline", "text", "sources", "amendments")
        state = {key: row.state[key] for key in carried if key in row.state} | {"current": kept}
        chain = Chain(place=ask.event.place, persona=row.persona, task=old.chain.task)
        fresh = replace(row, at=0, parent=None, outcome=None, ended=None, state=state)
        await runs.begin(tx, replace(fresh, chain=(await tx.chains.add(chain)).id))


COMMANDS = (Command("run", run), Command("rerun", rerun))
