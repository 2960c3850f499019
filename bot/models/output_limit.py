"""How many output tokens to ask for: the provider's setting, lowered to what the model takes."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from bot.home.i18n import Phrase
from bot.home.providers import Provider
from bot.models.base import ModelError, Reply, Request

DEFAULT = 16_000
DEFAULTS = {"groq": 2_048}
"""Groq counts the limit, used or not, against the minute's allowance: 8,000 on its free plan."""
RAISED = 64_000
LEAST = 256
"""A limit below this leaves no room for a useful reply."""
MARGIN = 32
MOST_LOWERINGS = 5
READ_CHARS = 2000

# These are matched against the provider's reason, in lower case and without thousands separators.
LIMIT_NAMED = re.compile(r"max_?(\w+_|output)?tokens|(output|completion) tokens")
NUMBER = re.compile(r"(?<![\w.-])\d{3,7}(?![\w-])")
ALLOWANCE = re.compile(r"limit:? (\d+), requested:? (\d+)")
CREDIT = re.compile(r"can only afford (\d+)")
CONTEXT = re.compile(
    r"(?:context (?:length|window|size)(?: is| of)?(?: only)? \(?|\d \+ \d+ > |` must be <= )(\d+)"
)
TOTAL = re.compile(r"requested (?:about |a total of )?(\d+) tokens")
INPUT = re.compile(r"(\d+) (?:`?inputs?`? tokens|\+ \d+ >)")

Ask = Callable[[Request], Awaitable[Reply]]


class Room(NamedTuple):
    """The output that a refusal says would fit."""

    tokens: int
    lasting: bool  # it is the model's own limit, not what this request's input leaves over


class OutputLimits:
    """Asks within each model's limit, and remembers the limits that models have named."""

    def __init__(self) -> None:
        self._named: dict[tuple[str | None, str], int] = {}

    async def ask(self, section: Provider, ask: Ask, request: Request) -> Reply:
        """Send a request within the model's output limit.

        A reply that a default limit cut short is asked for once more, with a higher one.
        """
        default = DEFAULTS.get(request.model.partition("/")[0], DEFAULT)
        wanted = section.max_output_tokens or default
        reply, used = await self._fitted(section, replace(request, max_tokens=wanted), ask)
        if reply.stop != "length" or section.max_output_tokens or used < wanted:
            return reply
        try:
            return (await self._fitted(section, replace(request, max_tokens=RAISED), ask))[0]
        except ModelError:
            return reply

    async def _fitted(self, section: Provider, request: Request, ask: Ask) -> tuple[Reply, int]:
        """Return the reply and the limit that the model accepted."""
        key = section.base_url, request.model
        limit = min(request.max_tokens, self._named.get(key, request.max_tokens))
        room, lowerings = None, 0
        while True:
            try:
                reply = await ask(replace(request, max_tokens=limit))
            except ModelError as error:
                room = room_named(error, limit)
                if room is None:
                    raise
                if room.tokens < LEAST or lowerings == MOST_LOWERINGS:
                    _explain(error, request)
                    raise
                limit, lowerings = room.tokens, lowerings + 1
            else:
                if room and room.lasting:
                    self._named[key] = limit
                return reply, limit


def room_named(error: ModelError, asked: int) -> Room | None:
    """Read from a refusal how much output would fit. None if it is about something else."""
    if error.kind == "busy":
        return None
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", str(error)[:READ_CHARS].lower())
    if found := CREDIT.search(said):
        room = Room(int(found[1]) - MARGIN, lasting=False)
    elif found := ALLOWANCE.search(said):
        room = Room(asked - (int(found[2]) - int(found[1])) - MARGIN, lasting=False)
    elif (found := CONTEXT.search(said)) and (read := _input_tokens(said, asked)):
        room = Room(int(found[1]) - read - MARGIN, lasting=False)
    elif error.kind != "quota" and LIMIT_NAMED.search(said):
        lower = [number for number in map(int, NUMBER.findall(said)) if 512 <= number < asked]
        room = Room(max(lower, default=asked // 2), lasting=bool(lower))
    else:
        return None
    return room if room.tokens < asked else None


def _input_tokens(said: str, asked: int) -> int | None:
    if found := INPUT.search(said):
        return int(found[1])
    total = TOTAL.search(said)
    return int(total[1]) - asked if total and int(total[1]) > asked else None


def _explain(error: ModelError, request: Request) -> None:
    """Amend a refusal that no lower limit cures."""
    if len(request.messages) > 1 and ALLOWANCE.search(str(error).lower()):
        error.kind = "stale"  # the window has outgrown the allowance, and a fresh one may fit
    elif error.kind == "rejected":
        error.remedy = Phrase("provider.output_limit", provider=request.model.partition("/")[0])
