"""How a turn or a conversation ends. Code reads these types, and never the words in them."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Literal

from bot.home.i18n import Phrase
from bot.models.base import ModelError
from bot.store.rows import Chain, Conversation, Turn


@dataclass(frozen=True)
class Done:
    """The work gave its whole reply."""

    text: str


@dataclass(frozen=True)
class Unfinished:
    """Any outcome other than `Done`."""

    stored_as: ClassVar[Literal["failed", "stalled"]] = "failed"  # in a conversation's row
    why: Phrase  # for people to read


class Cause(Enum):
    """Why work failed."""

    MODEL = auto()
    STEP_LIMIT = auto()
    REPETITION = auto()  # its steps had stopped getting anywhere
    DEADLINE = auto()
    BUDGET = auto()
    RETIRED = auto()  # its persona has left
    CALL = auto()  # a scripted call failed
    UNSAVED = auto()  # the memory file could not be written
    INTERNAL = auto()  # a fault of Retinue's own


@dataclass(frozen=True)
class Failed(Unfinished):
    cause: Cause
    error: ModelError | None = None  # what the provider said, if it said anything


@dataclass(frozen=True)
class Truncated(Unfinished):
    """The model's reply was cut off."""

    text: str  # as far as it got


@dataclass(frozen=True)
class Denied(Unfinished):
    """The gate or the owner refused a scripted call."""


@dataclass(frozen=True)
class Stopped(Unfinished):
    """The owner stopped it, and the rest of its chain goes on."""


@dataclass(frozen=True)
class Stalled(Unfinished):
    """It made no progress for too long."""

    stored_as = "stalled"


Outcome = Done | Unfinished


@dataclass(frozen=True)
class Ended:
    """A turn that is over, with its reply."""

    conversation: Conversation
    chain: Chain
    turn: Turn
    text: str


@dataclass(frozen=True)
class Aborted:
    """A turn that is over without a whole reply."""

    conversation: Conversation
    chain: Chain
    turn: Turn
    outcome: Unfinished
    partial_text: str = ""  # what it had answered by then, if its result is read as prose

    @property
    def why(self) -> Phrase:
        return self.outcome.why

    @property
    def cause(self) -> Cause | None:
        return self.outcome.cause if isinstance(self.outcome, Failed) else None

    @property
    def model_error(self) -> ModelError | None:
        return self.outcome.error if isinstance(self.outcome, Failed) else None
