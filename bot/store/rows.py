"""The journal's rows. `id` and `at` are filled in when a row is added."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple, NotRequired, TypeVar

from typing_extensions import TypedDict  # pydantic reads typing's own only from Python 3.12

from bot.home.text import Span

Json = dict[str, Any]

FOREVER = 1e18
"""The `not_before` of a turn that waits for a decision and not for a time."""

OWNER = "owner"
"""The place that means "wherever the first owner can be reached".

Any other place is a channel's name, a colon, and that channel's own address for a chat.
"""


@dataclass(frozen=True, kw_only=True)
class Row:
    id: int = 0
    at: float = 0


class File(TypedDict):
    """A file that a model sees or an owner is sent. What is at `path` never changes."""

    path: str
    name: str
    mime: str


class Upload(TypedDict):
    """A file that an owner sent. Its channel fetches it, and adds one of the last three."""

    kind: str  # photo, document, audio, video; or the sender's own speech: voice, video_note
    name: str
    id: str  # the channel's handle for fetching it
    unique: str  # equal for the same file
    path: NotRequired[str]
    error: NotRequired[str]
    megabytes: NotRequired[int]  # the limit that it is over


class Form(TypedDict):
    """The dashboard form that an event's text was typed in."""

    operation: Literal[
        "post_task", "comment_on_task", "revise_result", "reply_to_card", "deny_card", "rerun"
    ]
    target: int  # the number of that task, branch, card or run, or 0 for a new task


class Extra(TypedDict, total=False):
    form: Form
    shown: float  # when the pressed button or the form was shown; see channels/buttons.py
    tap: int  # the outbox row whose button was pressed
    query: str  # the channel's id for that press, if it can show a passing answer
    post: int  # the outbox row that this message replies to
    card: int  # the card that this message replies to
    quote: str  # the text that it replies to
    quoted: str  # who wrote that text, if an outsider
    quoted_owner: str  # who wrote that text, if an owner in a group that has several
    speaker: str  # the sender's name, in a group that has several owners
    comment: int  # the event that was sent ahead of this forward, as a comment on it
    forwarded: str  # who wrote it, if not the owner
    withheld: str  # the file with its real text, which holds a secret; see typed_secrets.py
    edited: bool  # it corrects an earlier message
    shared: bool  # any persona can be addressed from this chat
    rooms: str  # with a persona's name added, the place of its own topic
    replied: str  # the persona whose message it replies to
    unreadable: bool  # it is of a kind that the channel does not know
    description: str  # what it holds besides words, such as a place or a poll
    upload: Upload
    more_uploads: list[Upload]  # after the first
    message: int  # the channel's id for the message, which its edits share
    fingerprint: str  # of what an edit can change besides the words
    album: str  # equal for the pieces of one album
    sent: int  # when, by the channel's clock


@dataclass(frozen=True, kw_only=True)
class Event(Row):
    """Something an owner said. A button press is the command that the button carries."""

    place: str
    persona: str
    sender: str
    text: str
    key: str | None = None  # the channel's own id, so that a repeat is stored once
    extra: Extra = field(default_factory=Extra)
    handled: bool = False


class Reason(TypedDict):
    """Why the gate asked, as an approval stores it. It holds no wording, which may change."""

    code: str  # the catalogue's key. Renaming one, or one of its values, takes a migration.
    values: dict[str, "str | Reason"]


class Scripted(TypedDict):
    """A call that code makes in a model's place. It passes the gate like any other."""

    tool: str
    input: Json
    approved: list[Reason]  # the gate's asks that the owner has answered already


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How a conversation's turns run. The defaults are those of a persona's chat."""

    system: str = ""  # a prompt that replaces the creed and the roster
    memory: bool = True  # whether it has its persona's memory, in the prompt and as a file
    house_rules: bool = True  # whether its prompt has `memory/team.md`, with or without the memory
    forget: bool = False  # its windows owe no write-back
    model: str = ""  # instead of its persona's
    workspace: str = ""  # the project, instead of its persona's. See tools/workspaces.py.
    directory: str = ""  # a copy of the project to work in, instead of the project itself
    asks_first: bool = False  # it could not have its copy, so no grant given ahead applies
    tools: list[str] | None = None  # None: all of its persona's
    steps: int | None = None
    deadline: float | None = None
    unattended: bool = False  # what would need a card is refused instead
    read_only: bool = False  # whatever could change anything is refused, grants or no grants
    reviewing: bool = False  # of the grants, only those for tests, builds and linters count
    script: list[Scripted] = field(default_factory=list)  # calls made instead of asking a model
    receipt: bool = True  # whether its turns post one
    requesters: list[str] = field(default_factory=list)  # on whose behalf, the first one first


ConversationKind = Literal[
    "chat",
    "writeback",
    "tidy",
    "operation",
    "task",
    "oneshot",
    "deferred",
    "run",
    "stage",
    "board_plan",
    "board",
    "board_review",
    "branch_check",
    "branch_review",
    "branch_repair",
    "schedule",
    "digest",
    "council",
    "lesson",
]


@dataclass(frozen=True, kw_only=True)
class State:
    """What a conversation keeps between its turns. `kinds.py` has a subclass for each kind."""

    kind: ClassVar[ConversationKind]
    asides: list[str] = field(default_factory=list)  # notes for its next turn
    overdue: float = 0  # when it was last let off a stall because its turn was running


S = TypeVar("S", bound=State)

StageOutcome = Literal["passed", "skipped", "accepted", "returned", "dropped"]
ConversationOutcome = Literal["done", "failed", "stopped", "stalled"] | StageOutcome
"""How a row records its end. `agent/outcomes.py` has the types that code decides by."""


@dataclass(frozen=True, kw_only=True)
class Conversation(Row):
    persona: str
    state: State
    kind: ConversationKind = field(init=False)  # its state's
    thread: str | None = None  # with the persona, what identifies a chat; see threads.py
    place: str = OWNER  # where a chat was last written to. Other work speaks at its chain's place.
    chain: int | None = None  # a chat outlives its chains, and has none
    parent: int | None = None
    brief: str = ""
    setup: Setup = field(default_factory=Setup)
    outcome: ConversationOutcome | None = None
    ended: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.state.kind)

    def state_as(self, expected: type[S]) -> S:
        """Return its state, which the caller knows to be of this class."""
        if not isinstance(self.state, expected):
            raise TypeError(f"conversation {self.id} is a {self.kind}, with no {expected.__name__}")
        return self.state

    @property
    def own_chain(self) -> int:
        """The chain of any conversation other than a chat."""
        if self.chain is None:
            raise TypeError(f"conversation {self.id} is a {self.kind}, with no chain")
        return self.chain


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """What the owner has been told, and has answered, about one budget."""

    period: str = ""  # the date that a daily budget's ledger is for
    allowed: float = 1  # how many budgets' worth may be spent
    warned: float | None = None  # the allowance at which the warning went out
    card: int | None = None
    declined: float | None = None  # when the owner chose to wait


class Park(NamedTuple):
    """A turn's wait for a model's quota."""

    times: int = 0  # in a row
    until: float = 0


@dataclass(frozen=True, kw_only=True)
class ChainState:
    watches: bool = False  # it reads the team's record or is a watch's check, so is not in it
    budget: Ledger = field(default_factory=Ledger)
    parks: dict[int, Park] = field(default_factory=dict)  # by turn
    refused: Conversation | None = None  # the hand-off that a loop limit stopped; not yet a row
    continued_after: int = 0  # loop limits count only the conversations after this one
    continued_at: float = 0


@dataclass(frozen=True, kw_only=True)
class Chain(Row):
    place: str
    persona: str
    task: str
    origin: str = "owner"
    stopped: bool = False
    state: ChainState = field(default_factory=ChainState)

    @property
    def housekeeping(self) -> bool:
        """The service's own work, which is owed whatever becomes of the rest."""
        return self.origin in ("writeback", "digest", "lesson")


@dataclass(frozen=True, kw_only=True)
class Letter(Row):
    """A message to a conversation. `turn` is the turn that read it, or 0 if none will."""

    conversation: int
    chain: int
    kind: Literal["owner", "task", "result", "new"]  # "new" is `/new`, waiting its turn
    text: str
    sources: list[str] = field(default_factory=list)  # outside origins of its text
    files: list[File] = field(default_factory=list)
    reply_to: str | None = None  # the place that an owner's message to a chat came from
    not_before: float = 0
    turn: int | None = None


@dataclass(frozen=True, kw_only=True)
class Turn(Row):
    conversation: int
    chain: int
    steps: int = 0
    not_before: float = 0
    outcome: Literal["done", "failed", "stopped"] | None = None
    ended: float | None = None


class ToolSpec(TypedDict):
    name: str
    description: str
    input_schema: Json


Closing = Literal["full", "idle", "new", "changed", "refused", "ended"]


@dataclass(frozen=True, kw_only=True)
class Window(Row):
    conversation: int
    model: str
    system: str
    tools: list[ToolSpec]
    basis: str  # a hash of what the prompt was built from
    seen: dict[str, str]  # each changing part of the prompt, as the model last saw it
    touched: float
    tokens: int = 0
    closed: Closing | None = None


class ToolUse(TypedDict):
    id: str
    name: str
    input: Any


class ToolResult(TypedDict):
    id: str
    text: str
    failed: bool
    pictures: NotRequired[list[File]]  # PNG or JPEG, shown to the model after the text


@dataclass(frozen=True, kw_only=True)
class Message(Row):
    window: int
    turn: int
    role: Literal["user", "assistant"]
    text: str = ""
    said: str = ""  # the text without what code added: what a transcript shows
    uses: list[ToolUse] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)
    raw: list[Json] = field(default_factory=list)  # the provider's own form, replayed unchanged
    files: list[File] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


class Effect(TypedDict, total=False):
    """What a call changed, for the receipt and for Undo."""

    path: str
    before: str | None  # None: the file did not exist
    after: str  # a hash
    undone: bool
    command: str
    exit: int | None  # None: it did not finish


Flaw = Literal["cut", "not_text", "failed", "no_value"]
"""Why an output must not be saved in a file or put into a command."""


class Output(TypedDict):
    """What a call produced, exactly: with no notes added, and empty if there was nothing."""

    text: str
    errors: NotRequired[str]  # a command's standard error
    status: NotRequired[int]  # a command's exit status, if it ended by itself
    flaw: NotRequired[Flaw]


class Judge(StrEnum):
    """Who or what gave a call its verdict."""

    DEFAULT = "default"  # the tool needs no rule
    WHITELIST = "whitelist"
    GRANT = "grant"
    GATE = "gate"  # it refused the call without a card
    OWNER = "owner"  # on the call's own card
    STANDING_APPROVAL = "standing_approval"  # an owner approved the schedule that made the call


class CallEnding(StrEnum):
    """Why a call that was let through did not run to its end."""

    INTERRUPTED = "interrupted"  # by a crash, so its effect is unknown
    STOPPED = "stopped"  # its turn was ended first
    STALE = "stale"  # its file changed after it was judged
    UNWRITABLE = "unwritable"  # the memory file could not be written


@dataclass(frozen=True, kw_only=True)
class Call(Row):
    chain: int
    turn: int
    message: int
    persona: str
    use_id: str
    tool: str
    input: Any
    state: Literal["new", "asked", "approved", "started", "done"] = "new"
    summary: str = ""
    fingerprint: str = ""  # equal for the same action
    subject: str = ""  # equal for similar actions
    card: int | None = None
    shown: list[Reason] = field(default_factory=list)  # the asks that its card showed
    binding: str = ""  # the state of the world that its card showed
    verdict: Literal["", "allowed", "granted", "approved", "denied", "skipped"] = ""
    judge: Judge | None = None
    owner: str = ""  # the id of the owner who decided its card
    reason: str = ""
    sticks: bool = False  # a denial that answers the same call for the rest of the chain
    repeatable: bool = False
    marker: str | None = None  # set while processes that carry it may be alive
    result: str = ""  # worded for a model or a person: masked, shortened, with notes
    output: Output | None = None  # for code to use. Only a scripted call keeps it.
    pictures: list[File] = field(default_factory=list)  # part of its result
    failed: bool = False
    ending: CallEnding | None = None  # None: it was refused, or ran to its end
    effect: Effect = field(default_factory=Effect)
    source: str = ""  # the outside origin of its result

    @property
    def scripted(self) -> bool:
        """Whether code made it, and no model."""
        return not self.use_id

    @property
    def judged_by(self) -> str:
        """Name the judge, for the log."""
        if self.judge is Judge.OWNER:
            return f"owner {self.owner}"
        if self.judge is Judge.STANDING_APPROVAL:
            return "the owner, ahead"
        return str(self.judge or "")


class Attachment(TypedDict):
    name: str
    text: str


class Button(TypedDict):
    """Pressing a button is the same as typing its command."""

    label: str
    command: str
    wide: NotRequired[bool]  # it has a row to itself


@dataclass(frozen=True, kw_only=True)
class Payload:
    """What a card must know to act on its answer. `payloads.py` has a subclass for each kind."""

    kind: ClassVar[str]
    holds_calls: ClassVar[bool] = False  # calls wait on it, and a reply goes to their work


P = TypeVar("P", bound=Payload)


@dataclass(frozen=True, kw_only=True)
class Card(Row):
    payload: Payload
    kind: str = field(init=False)  # its payload's
    persona: str
    chain: int
    conversation: int | None = None  # the one that waits for it, if any does
    summary: str
    body: list[Span]
    choices: dict[str, str]  # each button's label, by the choice that it makes
    attachment: Attachment | None = None
    choice: str | None = None
    verdict: str = ""
    decided: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.payload.kind)

    def payload_as(self, expected: type[P]) -> P:
        """Return its payload, which the caller knows to be of this class."""
        if not isinstance(self.payload, expected):
            raise TypeError(f"card {self.id} is of kind {self.kind}, with no {expected.__name__}")
        return self.payload

    @property
    def own_conversation(self) -> int:
        """The conversation of a kind of card that always holds one up."""
        if self.conversation is None:
            raise TypeError(f"card {self.id} is of kind {self.kind}, with no conversation")
        return self.conversation


Tone = Literal["normal", "quiet", "line", "urgent", "emergency"]
"""A `line` is quiet, and may share a message with the lines that follow it.

An `urgent` post is a notice that did not wait for the digest. Only an `emergency` makes a sound in
quiet hours.
"""


@dataclass(frozen=True, kw_only=True)
class Post(Row):
    """A message to an owner, or with `replaces`, a new text for one that was sent before."""

    place: str
    persona: str
    body: list[Span]
    buttons: list[Button] = field(default_factory=list)
    attachment: Attachment | None = None
    file: File | None = None
    tone: Tone = "normal"
    card: int | None = None
    work: list[int] = field(default_factory=list)  # the hand-offs or run that a reply steers
    task: int | None = None  # the board task that a reply steers
    replaces: int | None = None
    roving: bool = False  # addressed to OWNER, so any bot may carry it
    parts: int = 0  # how many have gone out
    state: Literal["waiting", "sent", "failed"] = "waiting"


@dataclass(frozen=True, kw_only=True)
class Usage(Row):
    persona: str
    model: str
    chain: int
    turn: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float | None  # None: the price is unknown


@dataclass(frozen=True, kw_only=True)
class Grant(Row):
    chain: int
    persona: str
    workspace: str  # the project, whichever copy of it the work is in
    command: str | None  # a command prefix, or None for edits inside the workspace
    revoked: bool = False
    sealed: bool = False  # instead of `command`: anything, inside the task's sandbox


@dataclass(frozen=True, kw_only=True)
class HostGrant(Row):
    """The owner's leave for sealed work in a project to connect to a host."""

    project: str
    host: str  # with its port
    chain: int | None  # None: every task
    command: str | None  # None: any command
    revoked: bool = False


@dataclass(frozen=True, kw_only=True)
class Notice(Row):
    """Something for the digest. Unless `sent`, the owner has not heard of it yet."""

    kind: str
    persona: str
    text: str
    sent: bool = False
