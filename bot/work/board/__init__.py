"""The board: tasks that are routed, worked on and checked without the owner."""

from functools import partial

from bot.agent.runtime import Runtime
from bot.gate.cards import CardKind
from bot.work.board import ambiguous, endings, flow, offers, tasks


def equip(rt: Runtime) -> None:
    rt.endings.update(dict.fromkeys([tasks.KIND, *endings.READERS], partial(endings.ending, rt)))
    rt.cards[tasks.KIND] = CardKind(lambda tx, card, said: offers.decide(tx, rt.home, card, said))
    rt.cards[ambiguous.KIND] = CardKind(
        lambda tx, card, said: ambiguous.decide(tx, rt.home, card, said)
    )
    rt.ticks.append(partial(flow.tick, rt))
