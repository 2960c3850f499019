"""Another agent's command line as a model. Its tools are beyond the gate, so starting it asks."""

from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.store.rows import Effect
from bot.tools import process, shell
from bot.tools.base import Action, Args, Context, Permit, Result, Tool, ToolError


class AgentArgs(Args):
    name: str
    """The command's name under `providers.command`."""
    prompt: str
    """Its standard input."""


class RunAgent(Tool[AgentArgs]):
    name = "run_agent"
    traits = Trait.HANDS_OFF
    description = "Give a prompt to a command from `providers.command`."
    args = AgentArgs
    spawns = True
    kinds = ("oneshot", "stage")

    async def plan(self, args: AgentArgs, context: Context) -> Action:
        commands = context.home.settings.providers.command
        if args.name not in commands:
            raise ToolError(f"There is no command/{args.name} under providers in config.yaml.")
        context.require_workspace()
        line = commands[args.name]
        return Action(
            clip(f"command/{args.name}: {line}", 200),
            f"{line}\n\n{args.prompt}",
            binding=line,
            denies=_denials(context),
            notes=(Phrase("model.beyond_gate"),),
        )

    async def run(self, args: AgentArgs, context: Context) -> Result:
        home, line = context.home, context.call.binding
        done = await process.run(
            ["bash", "-c", line],
            cwd=context.directory,
            env=shell.environment_of(context, Permit(secrets=True)),
            seconds=home.settings.limits.agent_seconds,
            stdin=args.prompt.encode(),
            separate_errors=True,
            root=home.root,
        )
        ending = "timed out" if done.status is None else f"exit status {done.status}"
        text = done.output if done.status == 0 else f"{done.errors or done.output}\n[{ending}]"
        text = process.capped(text, 4 * home.settings.limits.output_chars, context.journal.redact)
        effect = Effect(command=line, exit=done.status)
        return Result(text, done.status != 0, effect, output=done.as_output())


def _denials(context: Context) -> tuple[Phrase, ...]:
    if context.persona.profile.sandbox != "off":
        return (Phrase("model.in_sandbox"),)
    requesters = map(context.home.find, context.conversation.setup.requesters)
    read_only = any(one and one.profile.sandbox == "read-only" for one in requesters)
    return (Phrase("model.may_write"),) if read_only else ()
