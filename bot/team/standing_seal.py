"""Turning a persona's standing sealed grant on or off, in its file."""

import asyncio
import io

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from bot.agent import operations
from bot.agent.runtime import Runtime
from bot.gate import sealing
from bot.home.files import read_text, write_atomically
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona, parse_persona
from bot.home.schema import HomeError
from bot.home.text import Span, visible
from bot.snapshots import coverage
from bot.store.rows import Button, Post
from bot.tools import workspaces
from bot.tools.base import Args, Context, Result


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
            await asyncio.to_thread(_rewrite, home, persona, args.sealed)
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


def _rewrite(home: Home, persona: Persona, sealed: bool) -> None:
    file = persona.document.file
    text = with_grant(read_text(home.root, file), sealed)
    parse_persona(home.root, file, text)
    write_atomically(home.root / file, text.encode())


def with_grant(text: str, sealed: bool) -> str:
    """Return a persona's file with `grants.sealed` set."""
    return with_setting(text, ["grants", "sealed"], sealed)


def with_setting(text: str, keys: list[str], value: bool) -> str:
    """Return a persona's file with one setting changed. Its comments and its creed are kept."""
    lines = text.lstrip().splitlines(keepends=True)
    fences = [number for number, line in enumerate(lines) if line.rstrip() in ("---", "...")]
    head, creed = "", text
    if len(fences) > 1 and fences[0] == 0:
        head, creed = "".join(lines[1 : fences[1]]), "".join(lines[fences[1] + 1 :])
    yaml, written = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    settings = yaml.load(head)
    if settings is None:  # it is empty, or all comments
        settings = {}
        written.write(head)
    section = settings
    for key in keys[:-1]:
        if not section.get(key):
            section[key] = {}
        section = section[key]
    section[keys[-1]] = value
    yaml.dump(settings, written)
    return f"---\n{written.getvalue()}---\n{creed}"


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
