"""`/run` and `/rerun`."""

import re

from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.i18n import CannotStartError
from bot.home.text import as_data
from bot.team import pipelines
from bot.work.pipeline import starting

TYPED = re.compile(r"\s*([^\s:：]*)[\s:：]*(?:[@＠](\S+)(?:\s+|$))?(.*)", re.DOTALL)


async def run(invocation: Invocation) -> None:
    """Handle `/run NAME [@PROJECT] REQUEST`. In a reply, the quoted text follows the request."""
    home, event = invocation.home, invocation.event
    [(typed, project, words), *_] = TYPED.findall(invocation.argument)
    quote = event.extra.get("quote")
    request = "\n\n".join(filter(None, [words, quote and as_data("the chat", quote)]))
    if not typed or (not request and pipelines.named(home, typed)):
        listed = [f"{name}: {plan.description}" for name, plan in home.pipelines.items()]
        invocation.say_lines([home.say("pipeline.usage"), *listed])
        return
    given = {"typed": typed, "request": request, "project": project, "asked": event.persona}
    try:
        await starting.run(invocation.tx, home, event.place, **given)
    except CannotStartError as error:
        invocation.say(error.why)


async def rerun(invocation: Invocation) -> None:
    """Handle `/rerun NUMBER [STAGE]`."""
    typed, stage = invocation.split_argument()
    if not (number := invocation.number(typed)):
        invocation.say("pipeline.rerun_usage")
        return
    await start_again(invocation, number, stage)


async def start_again(invocation: Invocation, number: int, stage: str) -> None:
    """Start a run again from a stage, or say why it cannot be."""
    try:
        await starting.rerun(
            invocation.tx, invocation.home, invocation.event.place, number=number, stage=stage
        )
    except CannotStartError as error:
        invocation.say(error.why)


COMMANDS = (ChatCommand("run", run), ChatCommand("rerun", rerun))
