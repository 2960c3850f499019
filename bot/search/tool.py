"""The tool with which a persona finds out whom to ask."""

from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.tool_traits import Trait
from bot.search.expertise import who_knows
from bot.tools.base import Args, Context, Result, Tool, ToolError

MAX_LOOKUPS = 10
"""In one chain, so that guessing word after word cannot map a memory."""


class WhoKnowsArgs(Args):
    subject: str
    """A few words that name the subject."""


class WhoKnows(Tool[WhoKnowsArgs]):
    name = "who_knows"
    traits = Trait.LOOKS_UP
    description = "Name teammates who remember a subject."
    args = WhoKnowsArgs
    free = repeatable = True

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    def offered(self, home: Home, persona: Persona) -> bool:
        return len(home.personas) > 1

    async def run(self, args: WhoKnowsArgs, context: Context) -> Result:
        calls = await context.journal.read.calls.of_chain(context.call.chain)
        if (
            sum(call.tool == self.name and call.id < context.call.id for call in calls)
            >= MAX_LOOKUPS
        ):
            raise ToolError(
                f"This task has had its {MAX_LOOKUPS} look-ups. Ask a teammate instead."
            )
        if not (found := await who_knows(self._rt, context.persona.name, args.subject)):
            return Result("No teammate's memory has those words. Numbers are not looked up.")
        lines = [f"- {name} knows {strength}" for name, strength in found.items()]
        return Result("\n".join([*lines, "Ask one of them for the details."]))
