"""`/doctor`."""

from bot.channels.commands.base import Ask, Command
from bot.channels.doctor import examine


async def doctor(ask: Ask) -> None:
    ask.lines([finding.line(ask.home) for finding in await examine(ask.home, ask.rt.providers)])


COMMANDS = (Command("doctor", doctor, slow=True),)
