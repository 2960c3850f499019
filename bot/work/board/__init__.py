"""The board: tasks that are routed, worked on and checked without the owner."""

from bot.agent.runtime import Runtime


def equip(rt: Runtime) -> None:
    pass
