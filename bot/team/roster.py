"""Who is on the team. The prompt lists as many as fit, and a tool finds the rest."""

import difflib
from functools import lru_cache

from bot.agent.runtime import TurnContext
from bot.home.home import Home
from bot.home.persona import Persona, fold
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.tools.base import Args, Context, Result, Tool, ToolError

ROSTER_CHARS = 2400


def line(persona: Persona) -> str:
    return _line(persona.name, persona.profile.aliases, persona.profile.role)


@lru_cache(1024)  # every request words the whole roster twice
def _line(name: str, aliases: tuple[str, ...], role: str) -> str:
    others = f" ({clip(', '.join(aliases), 40)})" if aliases else ""
    return f"- {name}{others}: {clip(role, 120)}".removesuffix(": ")


def _fitting(home: Home, reader: str) -> tuple[list[str], int]:
    """Return the roster's lines that fit, and how many personas are left out."""
    lines, room = [], ROSTER_CHARS
    for persona in home.personas.values():
        if persona.name != reader:
            entry = line(persona)
            room -= len(entry)
            if room < 0:
                break
            lines.append(entry)
    return lines, len(home.personas) - 1 - len(lines)


async def roster(ctx: TurnContext) -> str:
    lines, more = _fitting(ctx.home, ctx.persona.name)
    if more:
        lines.append(f"({more} more; look them up with find_teammate)")
    return "\n".join(lines)


def teammate(home: Home, name: str) -> Persona:
    if persona := home.find(name):
        return persona
    near = difflib.get_close_matches(fold(name), home.personas, n=3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise ToolError(f"Nobody on the team is called {clip(name, 80)}.{hint}")


class FindArgs(Args):
    query: str
    """Words from a name or a role."""


class FindTeammate(Tool[FindArgs]):
    name = "find_teammate"
    traits = Trait.LOOKS_UP
    description = "Search the whole team by name or role. An empty query lists every name."
    args = FindArgs
    free = repeatable = True

    def offered(self, home: Home, persona: Persona) -> bool:
        return _fitting(home, persona.name)[1] > 0

    async def run(self, args: FindArgs, context: Context) -> Result:
        personas, words = context.home.personas, fold(args.query).split()
        if not words:
            return Result(clip(", ".join(personas), context.home.settings.limits.output_chars))
        scored = [
            (sum(word in fold(f"{line(p)} {p.profile.aliases}") for word in words), line(p))
            for p in personas.values()
        ]
        best = [entry for score, entry in sorted(scored, key=lambda pair: -pair[0]) if score]
        return Result("\n".join(best[:30]) or "Nobody matches.")
