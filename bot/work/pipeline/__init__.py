"""Running pipelines on the journal. No model decides the flow."""

from functools import partial

from bot.agent.runtime import Kind, Runtime
from bot.gate.cards import CardKind
from bot.store.kinds import RunState, StageState
from bot.store.payloads import StagePayload
from bot.work.pipeline import events, report, starting, tool


def equip(rt: Runtime) -> None:
    rt.parts["Pipelines"] = tool.listing
    rt.kinds[RunState] = Kind(ending=None, start=starting.start)
    rt.kinds[StageState] = Kind(ending=partial(events.stage_ended, rt))
    rt.cards[StagePayload.kind] = CardKind(partial(events.decide, rt), takes_replies=True)
    rt.ticks.append(partial(report.tick, rt))
