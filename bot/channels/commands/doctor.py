"""`/doctor`."""

from bot.channels.commands.base import ChatCommand, Invocation
from bot.channels.doctor import examine


async def doctor(invocation: Invocation) -> None:
    invocation.say_lines(
        [
            finding.line(invocation.home)
            for finding in await examine(invocation.home, invocation.rt.providers)
        ]
    )


COMMANDS = (ChatCommand("doctor", doctor, slow=True),)
