"""Running pipelines on the journal. No model decides the flow."""

from dataclasses import replace
from functools import partial

from bot.agent import stalls
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.gate.cards import CardKind
from bot.store.kinds import RunState, StageState
from bot.store.payloads import StagePayload
from bot.work.pipeline import events, report, starting, tool


def equip(rt: Runtime) -> None:
    rt.parts["Pipelines"] = tool.listing
    rt.kinds[RunState] = Kind(
        ending=None,
        on_failure=FailurePolicy(give_up=partial(events.run_failed, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
        start=starting.start,
    )
    rt.kinds[StageState] = Kind(
        ending=partial(events.stage_ended, rt),
        on_failure=FailurePolicy(give_up=partial(events.stage_failed, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=replace(stalls.end_the_work(rt), is_excused=events.stage_is_waiting),
    )
    rt.cards[StagePayload.kind] = CardKind(
        partial(events.decide, rt), takes_replies=True, takes_files=True
    )
    rt.ticks.append(partial(report.tick, rt))
