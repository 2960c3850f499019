"""`/run` and `/rerun`."""

import re

from bot.channels.commands.base import Ask, Command
from bot.home.text import as_data
from bot.home.words import Unfit
from bot.team import pipelines
from bot.work.pipeline import starting

TYPED = re.compile(r"\s*([^\s:：]*)[\s:：]*(?:[@＠](\S+)(?:\s+|$))?(.*)", re.DOTALL)


async def run(ask: Ask) -> None:
    """`/run NAME [@PROJECT] REQUEST`. In a reply, the quoted text follows the request."""
    home, event = ask.home, ask.event
    [(typed, project, words), *_] = TYPED.findall(ask.argument)
    quote = event.extra.get("quote")
    request = "\n\n".join(filter(None, [words, quote and as_data("the chat", quote)]))
    if not typed or (not request and pipelines.named(home, typed)):
        listed = [f"{name}: {plan.description}" for name, plan in home.pipelines.items()]
        ask.lines([home.say("pipeline.usage"), *listed])
        return
    given = {"typed": typed, "request": request, "project": project, "asked": event.persona}
    try:
        await starting.run(ask.tx, home, event.place, **given)
    except Unfit as error:
        ask.say(error.why)


async def rerun(ask: Ask) -> None:
    """`/rerun NUMBER [STAGE]`."""
    typed, stage = ask.split()
    if not (number := ask.number(typed)):
        ask.say("pipeline.rerun_usage")
        return
    try:
        await starting.rerun(ask.tx, ask.home, ask.event.place, number=number, stage=stage)
    except Unfit as error:
        ask.say(error.why)


COMMANDS = (Command("run", run), Command("rerun", rerun))
