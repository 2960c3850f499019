"""Skills: listed by name in the prompt, loaded on demand, and saved through a card."""

import asyncio
import difflib
import json
import re

from pydantic import Field

from bot.home.files import read_text, write_atomically
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.schema import HomeError
from bot.home.secrets import holds_secret
from bot.home.skills import Skill, parse_skill
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.tools import settings_skill
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.files import diff, digest

LISTING_CHARS = 4000
MAX_DESCRIPTION = 1024
MAX_BODY = 40_000
PART_NOTE_CHARS = 80
SHORTEST_PART = 200
NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")


def available(home: Home) -> dict[str, Skill]:
    """Return the built-in skill and the home's own, which may replace it."""
    return {settings_skill.NAME: settings_skill.build(home), **home.skills}


def listing(home: Home) -> str:
    """One line for each skill. With many skills descriptions shrink, and then the list is cut."""
    skills = available(home).values()
    head = "Skills (call use_skill before doing what one covers):"
    for width in (MAX_DESCRIPTION, 300, 150, 80):
        lines = [f"- {skill.name}: {clip(skill.description, width)}" for skill in skills]
        if len(text := "\n".join([head, *lines])) <= LISTING_CHARS:
            return text
    more = "\n[There are more: use_skill with a keyword for a name lists those that match.]"
    return text[: LISTING_CHARS - len(more)].rpartition("\n")[0] + more


class UseArgs(Args):
    name: str
    """The skill's name."""
    part: int = Field(1, ge=1)
    """Which part of a long skill to load."""


class UseSkill(Tool[UseArgs]):
    name = "use_skill"
    traits = Trait.LOOKS_UP
    description = "Load a skill's instructions."
    args = UseArgs
    free = repeatable = True

    async def run(self, args: UseArgs, context: Context) -> Result:
        """Return a skill's text, in numbered parts if it is longer than `limits.output_chars`."""
        skill = _find(args.name.strip(), context.home)
        body = skill.body
        if skill.name not in context.home.skills:  # the built-in one
            body = await asyncio.to_thread(settings_skill.in_full, context.home, context.persona)
        head = (
            f"Skill {skill.name}. Its paths are relative to {skill.folder}: read its files with "
            "read_file and run its scripts with shell, by their full paths.\n\n"
        )
        room = context.home.settings.limits.output_chars - len(head) - PART_NOTE_CHARS
        # Redacted first, or a secret that a cut divides would no longer be recognised.
        parts = _parts(context.journal.redact(body), max(room, SHORTEST_PART))
        if args.part > len(parts):
            raise ToolError(f"The last part of {skill.name} is part {len(parts)}.")
        text = head + parts[args.part - 1]
        if args.part < len(parts):
            text += (
                f"\n[Part {args.part} of {len(parts)}. "
                f"To read on, call use_skill with part={args.part + 1}.]"
            )
        return Result(text)


def _find(name: str, home: Home) -> Skill:
    """The skill in the folder of this name or, failing that, the one that calls itself so."""
    skills = available(home)
    if name in skills:
        return skills[name]
    for skill in skills.values():
        if name and name.casefold() in (skill.name.casefold(), skill.declared_name.casefold()):
            return skill
    raise ToolError(_unknown(name, home))


def _parts(text: str, room: int) -> list[str]:
    """Cut text into pieces of at most `room` characters, at a line's end where one is near."""
    parts = []
    while len(text) > room:
        end = text.rfind("\n", room // 2, room) + 1 or room
        parts.append(text[:end])
        text = text[end:]
    return [*parts, text]


class SaveArgs(Args):
    name: str
    """The skill's name, which becomes its folder's."""
    description: str
    """When to use it."""
    body: str
    """Its steps, in Markdown."""


class SaveSkill(Tool[SaveArgs]):
    name = "save_skill"
    traits = Trait.RECORDS
    description = (
        "Save a proven procedure for all personas (asks the owner). "
        "name: like-this; description: when to use it; body: Markdown steps."
    )
    args = SaveArgs
    free = repeatable = True

    async def plan(self, args: SaveArgs, context: Context) -> Action:
        file, old, new = _draft(args, context)
        if old == new:
            return Action(f"leave {file} as it is")
        source = clip(", ".join(context.sources), 200)
        return Action(
            f"save the skill {args.name}",
            diff(file, old or None, new),
            binding=digest(old),
            asks=(Phrase("skills.ask_replace" if old else "skills.ask_save", name=args.name),),
            notes=(Phrase("memory.after_reading", source=source),) if source else (),
        )

    async def run(self, args: SaveArgs, context: Context) -> Result:
        file, _, new = _draft(args, context)
        await asyncio.to_thread(write_atomically, context.home.root / file, new.encode())
        return Result(f"Saved {file}. Every persona can use it.")


def _unknown(name: str, home: Home) -> str:
    skills = available(home)
    near = [n for n, skill in skills.items() if name.lower() in f"{n} {skill.description}".lower()]
    near = near or difflib.get_close_matches(name, skills) or list(skills)
    lines = (f"\n- {n}: {clip(skills[n].description, 150)}" for n in near[:20])
    return f"No skill is called {clip(name, 64)}. Nearest:{''.join(lines)}"


def _draft(args: SaveArgs, context: Context) -> tuple[str, str, str]:
    """The skill's file, its text now, and the text to save."""
    description, body = " ".join(args.description.split()), args.body.strip()
    if not NAME.fullmatch(args.name):
        raise ToolError("Not saved: a name is up to 64 lowercase letters, digits and single -.")
    if not 0 < len(description) <= MAX_DESCRIPTION or not 0 < len(body) <= MAX_BODY:
        limits = f"a description of 1 to {MAX_DESCRIPTION:,} characters and a body of 1 to"
        raise ToolError(f"Not saved: a skill has {limits} {MAX_BODY:,}.")
    if holds_secret(f"{description}\n{body}", context.journal.redact):
        raise ToolError("Not saved: the text holds a secret. Name its variable instead.")
    root, file = context.home.root, f"skills/{args.name}/SKILL.md"
    quoted = json.dumps(description, ensure_ascii=False)  # JSON strings are YAML too
    new = f"---\nname: {args.name}\ndescription: {quoted}\n---\n\n{body}\n"
    try:
        parse_skill(root, file, new)
        return file, read_text(root, file), new
    except HomeError as error:
        raise ToolError(f"Not saved: {error}") from None
