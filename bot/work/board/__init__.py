"""The board: tasks that are routed, worked on and checked without the owner."""

from functools import partial

from bot.agent.runtime import Runtime
from bot.gate.cards import CardKind
from bot.store.kinds import BoardPlanState, BoardReviewState, BoardWorkState, RunState
from bot.store.payloads import AmbiguousPayload
from bot.work.board import ambiguous, endings, flow, offers, stalls, tasks


def equip(rt: Runtime) -> None:
    for state in (BoardPlanState, BoardWorkState, BoardReviewState):
        rt.kinds[state] = endings.kind(rt)
    rt.extra_stall_policies.append((RunState, stalls.policy(rt)))
    rt.cards[tasks.KIND] = CardKind(lambda tx, card, said: offers.decide(tx, rt.home, card, said))
    rt.cards[AmbiguousPayload.kind] = CardKind(
        lambda tx, card, said: ambiguous.decide(tx, rt.home, card, said)
    )
    rt.ticks.append(partial(flow.tick, rt))
