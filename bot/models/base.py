"""What a model is: given a window, it streams one reply."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from bot.home.i18n import Phrase
from bot.store.rows import Json, Message, ToolSpec, ToolUse

Stop = Literal["end", "tools", "pause", "length", "full", "refusal", "other"]
"""`length`: the output limit cut it. `full`: the context did. `pause`: send it back to go on."""

Failure = Literal["busy", "quota", "auth", "stale", "rejected"]
"""Why a request failed.

`busy`: an outage or a rate limit, and the only kind that is retried. `quota`: the credit, a spend
limit or the plan's allowance. `auth`: the key, or the model's name. `stale`: a fresh window may
cure it. `rejected`: something else in the request.
"""

OnText = Callable[[str], None]
"""Receives the whole text so far. It must neither block nor raise."""


@dataclass(frozen=True)
class Request:
    model: str  # PROVIDER/MODEL
    system: str
    tools: list[ToolSpec]
    messages: list[Message]
    max_tokens: int = 16_000

    @property
    def model_id(self) -> str:
        return self.model.partition("/")[2]


class Tokens(NamedTuple):
    """The tokens of one call. `input` leaves out what was read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class Reply:
    text: str = ""
    uses: list[ToolUse] = field(default_factory=list)
    stop: Stop = "end"
    raw: list[Json] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    detail: str = ""  # the provider's account of an unusual stop


class ModelError(Exception):
    def __init__(
        self,
        kind: Failure,
        message: str,
        wait: float = 0,
        tokens: Tokens | None = None,
        remedy: Phrase | None = None,
        over_allowance: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait  # seconds, if the provider said
        self.tokens = tokens  # what the failed attempt is billed for, if known
        self.remedy = remedy  # what the owner can do, where the usual advice for `kind` is wrong
        self.over_allowance = over_allowance  # the key's plan takes no request of this size

    @property
    def too_large(self) -> bool:
        """Whether the request may have been past the model's context or the key's allowance."""
        return self.over_allowance or self.kind == "stale"


class Model(Protocol):
    async def reply(self, request: Request, on_text: OnText) -> Reply:
        """Make one attempt at a reply. Every failure is a `ModelError`."""

    async def verify(self, model_id: str) -> None:
        """Raise `ModelError` unless the key works and the model exists. Costs nothing."""

    async def close(self) -> None: ...


@runtime_checkable
class Listing(Protocol):
    async def names(self) -> list[str]:
        """The ids of its models, or none if it keeps no list. Raises `ModelError`."""
