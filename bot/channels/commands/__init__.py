"""The commands that every channel shares. A button carries one of them."""

from bot.channels.commands import (
    approvals,
    board,
    branches,
    chat,
    doctor,
    lessons,
    memory,
    models,
    pipelines,
    schedules,
    search,
    secret,
    signin,
    status,
    stop,
    team,
    web,
)
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.home import Home


async def help_(invocation: Invocation) -> None:
    invocation.say_lines([f"/{name} {line}" for name, line in menu(invocation.home).items()])


COMMANDS = {
    command.name: command
    for module in (
        stop,
        status,
        chat,
        approvals,
        team,
        memory,
        search,
        lessons,
        board,
        branches,
        pipelines,
        schedules,
        models,
        secret,
        web,
        signin,
        doctor,
    )
    for command in module.COMMANDS
} | {"help": ChatCommand("help", help_)}


def menu(home: Home) -> dict[str, str]:
    return {name: home.say(f"menu.{name}") for name, c in COMMANDS.items() if c.listed}
