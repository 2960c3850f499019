"""The kinds of conversation, and the state that each keeps between its turns.

A class's `kind` is stored beside its fields, and picks the class when the row is read. A new field
needs a default or a migration, because older rows lack it.
"""

from dataclasses import dataclass, field, replace
from typing import Literal, NotRequired, Self

from typing_extensions import TypedDict

from bot.store.actions import Spend
from bot.store.results import Evidence
from bot.store.rows import File, Json, Output, State

# Parts that several kinds share


@dataclass(frozen=True, kw_only=True)
class Question:
    text: str
    to: Literal["requester", "owner"]
    options: list[str] = field(default_factory=list)
    letter: int | None = None  # the letter that carries it to the requester


@dataclass(frozen=True, kw_only=True)
class AskingState(State):
    """Work that may pause with a question."""

    question: Question | None = None  # the one that it is waiting on
    questions_asked: int = 0


@dataclass(frozen=True, kw_only=True)
class HandOffState(State):
    """Work that a persona can hand over, and that gives one result back."""

    text: str = ""  # what its doer is told
    sources: list[str] = field(default_factory=list)  # outside origins of that text
    counted: bool = False  # whether loop limits count it, as they do whatever a model began
    calling_turn: int | None = None  # the turn whose call began it
    files_digest: str = ""  # of the files that came with it, to recognise a repeat


@dataclass(frozen=True, kw_only=True)
class RevisableState(State):
    """Work whose reply is checked, and is sent back if it fails."""

    text: str = ""  # its first letter
    tries: int = 1


@dataclass(frozen=True, kw_only=True)
class RetryingState(State):
    """Work that is tried again after a failure."""

    failures: int = 0


@dataclass(frozen=True, kw_only=True)
class Firing:
    """One occasion on which a schedule came due."""

    schedule: int
    name: str
    repeats: bool
    late: str = ""  # when it was due, if that was a while before it began


# Chats and memory


@dataclass(frozen=True, kw_only=True)
class SentReport:
    """What a schedule or the digest told the owner."""

    at: float
    title: str
    text: str
    sources: list[str]  # outside origins of its text
    shown_in: int | None = None  # the last window that was given it


@dataclass(frozen=True, kw_only=True)
class ChatState(State):
    """The owner talking with a persona. It never ends."""

    kind = "chat"
    reports: list[SentReport] = field(default_factory=list)  # see agent/reports.py


@dataclass(frozen=True, kw_only=True)
class WriteBackState(RetryingState):
    """Saving to memory what a closed window held."""

    kind = "writeback"
    divided: bool = False  # it is a piece of a write-back that was too large


@dataclass(frozen=True, kw_only=True)
class TidyState(State):
    """`/memory tidy`."""

    kind = "tidy"


# The owner's buttons


@dataclass(frozen=True, kw_only=True)
class OperationState(State):
    """A slow effect that the owner asked for, such as Undo."""

    kind = "operation"
    begun: bool = False  # until then it waits for earlier operations
    queues: list[str] = field(default_factory=lambda: ["quick"])  # it waits only within these


@dataclass(frozen=True, kw_only=True)
class DeferredState(State):
    """Calls that wait on a card or for a workspace, while their conversation goes on."""

    kind = "deferred"


# Hand-offs


@dataclass(frozen=True, kw_only=True)
class DelegationState(HandOffState, AskingState, RevisableState):
    """Work given to a teammate."""

    kind = "task"
    checked: bool = False  # whether its result must pass the output checks
    criteria: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class OneShotState(HandOffState):
    """Work given to a throwaway agent that can only read."""

    kind = "oneshot"


# Pipelines

Recipient = Literal["owner", "requester", "board"] | Firing
"""Who gets a run's result. A schedule's goes to the owner, and the schedule reports a failure."""


@dataclass(frozen=True, kw_only=True)
class RunState(HandOffState):
    """One run of a pipeline. It takes no turns: its stages do."""

    kind = "run"
    pipeline: str
    trusted: bool  # whether its text is the owner's own word
    recipient: Recipient
    request: str | None = None  # the request alone, where its text has more than that
    amendments: list[str] = field(default_factory=list)  # what the owner has added since
    steering: list[str] = field(default_factory=list)  # of those, what every stage is told
    plan: Json | None = None  # the pipeline as it stood at the start, so no edit can derail it
    grants: list[int] = field(default_factory=list)  # those that end with it
    current: dict[str, int] = field(default_factory=dict)  # by stage, the try that counts
    notes: dict[str, str] = field(default_factory=dict)  # by stage, what its next try is told
    returns: dict[str, int] = field(default_factory=dict)  # how often each way back was taken
    resuming: dict[str, int] = field(default_factory=dict)  # by stage, calls its next try skips
    post: int | None = None  # the message that shows its progress
    shown: list[str] | None = None  # that message's lines
    result: str = ""
    markdown: str | None = None  # the result as the board shows it
    spend: Spend | None = None  # known once it is over

    def amended(self, words: str) -> Self:
        """Return a copy with the owner's words added to the request, for the stages to come."""
        return replace(self, amendments=[*self.amendments, words])


@dataclass(frozen=True, kw_only=True)
class RefusedReply:
    reply: str
    why: list[str]


@dataclass(frozen=True, kw_only=True)
class StageState(RevisableState):
    """One try of a pipeline's stage."""

    kind = "stage"
    output: Json | None = None
    exact: Output | None = None  # what its last call produced, for files and commands
    sources: list[str] = field(default_factory=list)  # outside origins of its calls' results
    files: list[File] = field(default_factory=list)  # pictures and PDFs in the owner's answer
    refused: list[RefusedReply] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # why it failed
    caught: bool = False  # it failed a check or a review, and did not merely break
    route: int | None = None  # which of the stage's ways back applies
    resume_at: int = 0  # how many of its calls are done, and must not be made again


# The board


@dataclass(frozen=True, kw_only=True)
class BoardState(RevisableState, RetryingState):
    """Any conversation about a board task."""

    task: int


@dataclass(frozen=True, kw_only=True)
class BoardPlanState(BoardState):
    """The secretary deciding who does a task."""

    kind = "board_plan"


@dataclass(frozen=True, kw_only=True)
class BoardWorkState(BoardState, AskingState):
    """The assignee doing a task."""

    kind = "board"


@dataclass(frozen=True, kw_only=True)
class BoardReviewState(BoardState):
    """An evaluator checking the work."""

    kind = "board_review"
    asked_for_grants: bool = False


# Isolated work


@dataclass(frozen=True, kw_only=True)
class BranchCheckState(State):
    """Committing a branch's work and running its tests. It lasts until the verdict."""

    kind = "branch_check"
    result: int
    evidence: Evidence | None = None


@dataclass(frozen=True, kw_only=True)
class BranchReviewState(RevisableState, RetryingState):
    """An evaluator checking a branch's diff."""

    kind = "branch_review"


@dataclass(frozen=True, kw_only=True)
class BranchRepairState(State):
    """A persona putting right a pipeline's work that failed its check, since a run cannot."""

    kind = "branch_repair"


# Schedules and the digest


@dataclass(frozen=True, kw_only=True)
class ScheduledState(State):
    """A schedule's prompt or command, run once."""

    kind = "schedule"
    firing: Firing


class Facts(TypedDict):
    held: list[str]  # news that the owner has not heard, so no model may drop it
    news: list[str]
    due: list[str]
    looping: NotRequired[list[int]]  # chains in which a loop limit refused a hand-off


@dataclass(frozen=True, kw_only=True)
class DigestState(State):
    """The secretary wording the morning digest."""

    kind = "digest"
    facts: Facts


@dataclass(frozen=True, kw_only=True)
class CouncilState(State):
    """One persona's say at the morning council."""

    kind = "council"
    said: str = ""


# Lessons


@dataclass(frozen=True, kw_only=True)
class LessonState(State):
    """Asking a model what one of the owner's corrections teaches."""

    kind = "lesson"
    lesson: int
    rules: list[tuple[str, str]] = field(default_factory=list)  # each file and entry, as numbered


STATES: tuple[type[State], ...] = (
    ChatState,
    WriteBackState,
    TidyState,
    DeferredState,
    OperationState,
    DelegationState,
    OneShotState,
    RunState,
    StageState,
    BoardPlanState,
    BoardWorkState,
    BoardReviewState,
    BranchCheckState,
    BranchReviewState,
    BranchRepairState,
    ScheduledState,
    DigestState,
    CouncilState,
    LessonState,
)
STATE_OF_KIND = {state.kind: state for state in STATES}
