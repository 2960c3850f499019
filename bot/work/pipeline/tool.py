"""`run_pipeline`: a persona starts a run, and gets its result as it would a delegate's."""

import asyncio
from dataclasses import replace

from bot.agent.runtime import TurnContext
from bot.gate import grants
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.rows import Conversation, Setup
from bot.team import pipelines
from bot.team.delegation import Brief, HandOff
from bot.tools.base import Action, Context, Result
from bot.work.pipeline import starting


class RunArgs(Brief):
    pipeline: str
    """The pipeline's name."""


class RunPipeline(HandOff[RunArgs]):
    name = "run_pipeline"
    traits = Trait.HANDS_OFF
    description = "Start one of the pipelines. The result comes later as a message."
    args = RunArgs

    def offered(self, home: Home, persona: Persona) -> bool:
        return bool(home.pipelines)

    async def plan(self, args: RunArgs, context: Context) -> Action:
        """Plan a run. One that carries grants asks first, since those are the owner's to give."""
        standing = context.home.pipelines[pipelines.required(context.home, args.pipeline)].grants
        notes = tuple(await asyncio.to_thread(grants.described, context.home, standing))
        return replace(
            await super().plan(args, context),
            summary=clip(f"run {args.pipeline}: {args.task}", 200),
            binding=standing.model_dump_json() if notes else "",
            asks=(Phrase("pipeline.asks_grants"),) if notes else (),
            notes=notes,
        )

    async def start(self, tx: Tx, home: Home, task: Conversation) -> None:
        await starting.start(tx, home, task)

    async def apply(self, tx: Tx, args: RunArgs, context: Context) -> Result:
        home, name = context.home, pipelines.required(context.home, args.pipeline)
        state = RunState(pipeline=name, text=args.task, trusted=False, recipient="requester")
        setup = context.workspace.assign(Setup())
        run = Conversation(persona=context.persona.name, setup=setup, state=state)
        if not args.project and (project := pipelines.host(home, name, "")):
            args = args.model_copy(update={"project": project})
        return await self.hand_over(tx, context, args, run)


async def listing(ctx: TurnContext) -> str:
    found = ctx.home.pipelines.items()
    return "\n".join(f"- {name}: {clip(plan.description, 80)}" for name, plan in found)
