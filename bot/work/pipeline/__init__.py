"""Running pipelines on the journal. No model decides the flow."""

from functools import partial

from bot.agent import runs
from bot.agent.runtime import Runtime
from bot.gate.cards import CardKind
from bot.work.pipeline import events, report, tool
from bot.work.pipeline.run import STAGE


def equip(rt: Runtime) -> None:
    rt.parts["Pipelines"] = tool.listing
    rt.endings[runs.KIND] = partial(events.started, rt)
    rt.endings[STAGE] = partial(events.stage_ended, rt)
    rt.cards[STAGE] = CardKind(partial(events.decide, rt), takes_replies=True)
    rt.ticks.append(partial(report.tick, rt))
