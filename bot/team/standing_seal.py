"""Turning a persona's standing sealed grant on or off, in its file."""

import asyncio

from ruamel.yaml.error import YAMLError

from bot.agent import operations
from bot.agent.runtime import Runtime
from bot.gate import sealing
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.persona_edits import write_setting
from bot.home.schema import HomeError
from bot.home.text import Span, visible
from bot.snapshots import coverage
from bot.store.rows import Button, Post
from bot.tools import workspaces
from bot.tools.base import Args, Context, Result

SETTING = ["grants", "sealed"]


class SealArgs(Args):
    persona: str
    sealed: bool


class SetStandingSeal(operations.OperationTool[SealArgs]):
    name = "set_standing_seal"
    description = "Set `grants.sealed` in a persona's file."
    args = SealArgs
    after_interruption = Phrase("sealed.interrupted")

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    async def run(self, args: SealArgs, context: Context) -> Result:
        home = context.home
        persona = home.personas[args.persona]
        try:
            await asyncio.to_thread(write_setting, home.root, persona, SETTING, args.sealed)
        except (HomeError, OSError, YAMLError) as error:
            return Result(home.say("sealed.not_written", file=persona.document.file, error=error))
        await asyncio.to_thread(self._rt.loader.reload)
        key = "sealed.now_standing" if args.sealed else "sealed.not_standing"
        text = home.say(key, persona=persona.name, folder=persona.workspace)
        return Result(f"{text}\n{await _limits(home, persona)}" if args.sealed else text)


async def _limits(home: Home, persona: Persona) -> str:
    """Say what Undo will not restore, since no card will name it."""
    directory = workspaces.of_persona(persona).directory
    notes = await asyncio.to_thread(coverage.standing_notes, directory, home.root)
    return "\n".join(home.say(note) for note in (Phrase("sealed.standing_limits"), *notes))


def button(home: Home, persona: str, *, sealed: bool) -> Button:
    verb = "seal" if sealed else "unseal"
    label = home.say(f"sealed.{verb}", persona=persona)
    return Button(label=label, command=f"/grants {verb} {persona}")


async def offer(home: Home, name: str, place: str) -> Post | None:
    """Return the message that offers a new persona the standing grant, if it could use it."""
    if not (persona := home.personas.get(name)):
        return None
    if not await asyncio.to_thread(sealing.possible, workspaces.of_persona(persona), home.root):
        return None
    what = Phrase("sealed.grant")
    text = home.say("sealed.offer", persona=name, folder=persona.workspace, what=what)
    text += f"\n{await _limits(home, persona)}"
    buttons = [button(home, name, sealed=True)]
    return Post(place=place, persona=name, body=[Span("plain", visible(text))], buttons=buttons)
