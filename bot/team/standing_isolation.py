"""Offering a new persona `isolate: true`, and writing that in its file."""

import asyncio

from ruamel.yaml.error import YAMLError

from bot.agent import isolation, operations
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona_edits import write_setting
from bot.home.schema import HomeError
from bot.home.text import Span, visible
from bot.store.rows import Button, Post
from bot.tools.base import Args, Context, Result


class IsolateArgs(Args):
    persona: str


class SetIsolation(operations.OperationTool[IsolateArgs]):
    name = "set_isolation"
    description = "Set `isolate` in a persona's file."
    args = IsolateArgs
    after_interruption = Phrase("result.isolate_interrupted")

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    async def run(self, args: IsolateArgs, context: Context) -> Result:
        home = context.home
        persona = home.personas[args.persona]
        if why := await isolation.obstacle(home, persona.workspace):
            return Result(home.say(why))
        try:
            await asyncio.to_thread(write_setting, home.root, persona, ["isolate"], True)
        except (HomeError, OSError, YAMLError) as error:
            return Result(home.say("sealed.not_written", file=persona.document.file, error=error))
        await asyncio.to_thread(self._rt.loader.reload)
        text = home.say("result.now_isolated", persona=persona.name, folder=persona.workspace)
        return Result(text)


async def offer(home: Home, name: str, place: str) -> Post | None:
    """Return the message that offers a new persona isolation, if its project can be copied."""
    persona = home.personas.get(name)
    if not persona or await isolation.obstacle(home, persona.workspace):
        return None
    text = home.say("result.offer", persona=name, folder=persona.workspace)
    button = Button(label=home.say("result.isolate"), command=f"/grants isolate {name}")
    return Post(place=place, persona=name, body=[Span("plain", visible(text))], buttons=[button])
