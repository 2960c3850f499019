"""The parts that every feature works with, and the points at which a feature joins the turn."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from bot.agent.branches.hooks import BranchHooks
from bot.agent.outcomes import Ended
from bot.agent.policies import FailurePolicy, OnTruncation, StallPolicy
from bot.gate.cards import CardKind
from bot.home.home import Home
from bot.home.loader import Loader
from bot.home.persona import Persona
from bot.home.tool_traits import Trait
from bot.memory import Memory
from bot.models.providers import Providers
from bot.store.journal import Journal, Tx
from bot.store.rows import Chain, Conversation, State, Turn
from bot.tools import mcp, workspaces
from bot.tools.base import Tool
from bot.tools.sealed.network import Network
from bot.tools.sealed.sandboxes import Sandboxes
from bot.tools.workspaces import Workspace


@dataclass(frozen=True)
class TurnContext:
    """One turn, with the home as it stood when this step began."""

    home: Home
    persona: Persona
    conversation: Conversation
    chain: Chain
    turn: Turn
    spare: str = ""  # the model that stands in while the named one is down

    @property
    def workspace(self) -> Workspace:
        return workspaces.of_conversation(self.persona, self.conversation)

    @property
    def model(self) -> str:
        return self.spare or self.home.model_of(self.persona, self.conversation.setup.model)


class Progress(NamedTuple):
    """A chat's reply so far: empty while work goes on unseen, and None when it has paused."""

    place: str
    persona: str
    text: str | None


Ending = Callable[[Tx, Ended], Awaitable[None]]
"""Runs in the transaction that ends a turn with a reply, and sends that wherever it belongs."""

Start = Callable[[Tx, Home, Conversation], Awaitable[Conversation]]
"""Stores a conversation and sets it going."""


@dataclass(frozen=True, kw_only=True)
class Kind:
    """How one kind of conversation behaves. What it stores is its class in `store/kinds.py`."""

    ending: Ending | None  # None for a kind that takes no turns
    on_failure: FailurePolicy
    on_truncation: OnTruncation
    on_stall: StallPolicy
    start: Start | None = None  # for a kind that other features start, with `Runtime.start`


PromptSection = Callable[[TurnContext], Awaitable[str]]
"""A section of the system prompt that may change. The model is told of changes in messages."""


@dataclass(frozen=True)
class Runtime:
    """The shared services, and the tools, kinds and cards that features have registered."""

    loader: Loader
    journal: Journal
    providers: Providers
    memory: Memory
    tools: dict[str, Tool[Any]] = field(default_factory=dict)
    kinds: dict[type[State], Kind] = field(default_factory=dict)  # by class of state
    # For a feature that waits on another feature's kind of work, as the board does on a run.
    extra_stall_policies: list[tuple[type[State], StallPolicy]] = field(default_factory=list)
    cards: dict[str, CardKind] = field(default_factory=dict)  # by kind of card
    parts: dict[str, PromptSection] = field(default_factory=dict)  # by heading
    ticks: list[Callable[[], Awaitable[None]]] = field(default_factory=list)  # every few seconds
    branches: BranchHooks = field(default_factory=BranchHooks)

    @property
    def home(self) -> Home:
        return self.loader.now

    @cached_property
    def servers(self) -> mcp.Servers:
        return mcp.Servers(self.loader, self.journal)

    @cached_property
    def network(self) -> Network:
        return Network(self.journal, lambda: self.home)

    @cached_property
    def sandboxes(self) -> Sandboxes:
        return Sandboxes(self.loader.root, self.network.serve)

    def kind_of(self, conversation: Conversation) -> Kind:
        return self.kinds[type(conversation.state)]

    async def start(self, tx: Tx, conversation: Conversation) -> Conversation:
        """Start a conversation in its kind's own way, which the caller need not import."""
        start = self.kind_of(conversation).start
        if start is None:
            raise TypeError(f"a {conversation.kind} is started only by its own feature")
        return await start(tx, self.home, conversation)

    def add_tools(self, *tools: Tool[Any]) -> None:
        self.tools.update({tool.name: tool for tool in tools})

    def tools_of(self, ctx: TurnContext) -> dict[str, Tool[Any]]:
        own = {name: tool for name, tool in self.tools.items() if _has(ctx, tool)}
        served = mcp.tools(self.servers, ctx.home, ctx.persona, ctx.conversation.setup)
        tools = own | {tool.name: tool for tool in served}
        if _can_raise_cards(ctx, tools.values()):
            tools |= {
                name: tool
                for name, tool in self.tools.items()
                if Trait.MANAGES_CARDS in tool.traits
            }
        return tools


def _can_raise_cards(ctx: TurnContext, tools: Iterable[Tool[Any]]) -> bool:
    if ctx.conversation.setup.unattended or ctx.conversation.setup.script:
        return False
    return any(not tool.free or Trait.EDITS_FILES in tool.traits for tool in tools)


def _has(ctx: TurnContext, tool: Tool[Any]) -> bool:
    setup, listed = ctx.conversation.setup, ctx.persona.profile.tools
    if Trait.MANAGES_CARDS in tool.traits:
        return False
    if tool.kinds is not None and ctx.conversation.kind not in tool.kinds:
        return False
    if setup.tools is not None and tool.name not in setup.tools:
        return False
    if tool.kinds is not None:
        return True
    if setup.system and setup.tools is not None:
        return tool.offered(ctx.home, ctx.persona)
    return tool.offered(ctx.home, ctx.persona) if listed is None else tool.name in listed
