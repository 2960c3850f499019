"""The kinds of card, and what each must know to act on the owner's answer."""

from dataclasses import dataclass, field
from typing import Literal

from bot.store.rows import File, Payload, Reason

BudgetScope = Literal["day", "chain"]


@dataclass(frozen=True, kw_only=True)
class DependencyState:
    """What a card's commands depended on when it was raised. Paths are as the card shows them."""

    lines: list[str]  # the commands
    scripts: dict[str, str]  # a digest for each file that they run
    texts: dict[str, str]  # of the short scripts, for a diff
    files: dict[str, str]  # a digest for each other file that they may read
    revisions: dict[str, str]  # commits, by the name of their branch or tag
    excused: list[str] = field(default_factory=list)  # files whose changes were shown already
    asked_again: int = 0  # how many cards came before this one


@dataclass(frozen=True, kw_only=True)
class ActionPayload(Payload):
    """May these tool calls run?"""

    kind = "action"
    holds_calls = True
    workspace: str
    grants: list[str | None]  # what "Allow for this task" gives: command prefixes; None for edits
    sealed: bool = False  # it gives sealed work instead
    rules: list[str]  # what "Always" would add to the whitelist
    shown: bool = False  # whether the owner has seen those rules
    not_run: bool = False  # it was approved, but some or all of its calls did not run
    # None if the card has no command, or is from an earlier version.
    snapshot: DependencyState | None = None


@dataclass(frozen=True, kw_only=True)
class HostsPayload(Payload):
    """May sealed work connect to the hosts that a command was refused?"""

    kind = "hosts"
    holds_calls = True
    project: str
    hosts: list[str]
    command: str


@dataclass(frozen=True, kw_only=True)
class RetryPayload(Payload):
    """Should a chat's failed turn be tried again?"""

    kind = "retry"
    turn: int


@dataclass(frozen=True, kw_only=True)
class BudgetPayload(Payload):
    """Should a spent budget be raised?"""

    kind = "budget"
    scope: BudgetScope


@dataclass(frozen=True, kw_only=True)
class QuestionPayload(Payload):
    """A persona's own question."""

    kind = "question"
    options: list[str] = field(default_factory=list)  # each one's choice is its number, from 1


@dataclass(frozen=True, kw_only=True)
class OwnerReply:
    """What the owner wrote in reply to a message about some work."""

    persona: str  # whose chat gets it if the work cannot
    place: str
    text: str  # as a model reads it
    summary: str
    sources: list[str]
    files: list[File]


@dataclass(frozen=True, kw_only=True)
class WhichWorkPayload(Payload):
    """Which of the hand-offs that share a message is this reply for?"""

    kind = "which_work"
    work: list[int]
    reply: OwnerReply


@dataclass(frozen=True, kw_only=True)
class StagePayload(Payload):
    """A pipeline's question, sign-off or failed stage."""

    kind = "stage"
    stage: str
    step: int  # the conversation of the stage's try


@dataclass(frozen=True, kw_only=True)
class SchedulePayload(Payload):
    """May the command of a schedule in a persona's file run each time?"""

    kind = "schedule"
    schedule: int
    asks: list[Reason]


@dataclass(frozen=True, kw_only=True)
class OfferPayload(Payload):
    """May a board task have these grants?"""

    kind = "board"
    task: int
    grants: list[str | None]
    workspaces: list[str]
    sealed: bool = False


@dataclass(frozen=True, kw_only=True)
class AmbiguousPayload(Payload):
    """Is `/task 3 bugs to fix` a new task, or a comment on task 3?"""

    kind = "task_or_comment"
    task: int  # the task that the opening number names
    comment: str  # the words after that number
    title: str  # all of the words, for a new task
    body: str  # the message that they replied to, fenced


@dataclass(frozen=True, kw_only=True)
class RestoredPayload(Payload):
    """Should a turn that came back with a backup go on?"""

    kind = "restored"
    turn: int
    not_before: float


@dataclass(frozen=True, kw_only=True)
class LiveCheckPayload(Payload):
    """The doctor's test of whether a tap arrives."""

    kind = "doctor"


PAYLOADS: tuple[type[Payload], ...] = (
    ActionPayload,
    HostsPayload,
    RetryPayload,
    BudgetPayload,
    QuestionPayload,
    WhichWorkPayload,
    StagePayload,
    SchedulePayload,
    OfferPayload,
    AmbiguousPayload,
    RestoredPayload,
    LiveCheckPayload,
)
PAYLOAD_OF_KIND = {payload.kind: payload for payload in PAYLOADS}
