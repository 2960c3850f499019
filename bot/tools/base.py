"""What a tool is: it plans an action, the gate judges the plan, and only then does it run."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.store.journal import Journal, Tx
from bot.store.rows import Call, CallEnding, Conversation, Effect, File, Output, ToolSpec
from bot.store.table import as_json
from bot.tools.workspaces import Confinement, Workspace


class ToolError(Exception):
    """A failure that the model is told of.

    Becomes the call's result. Say what happened, and what the model can do next.
    """

    def __init__(self, *args: object, ending: CallEnding | None = None) -> None:
        super().__init__(*args)
        self.ending = ending  # for code that must know this failure from others


def one_line(text: str) -> str:
    """Spell out the line breaks in a text.

    A line break in a file's name must not pass for another line of a card or receipt.
    """
    return text.replace("\n", "⟨U+000A⟩")


class Args(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class Action:
    """What a call would do, as the gate judges it and a card shows it."""

    summary: str
    detail: str = ""  # the exact command, diff or arguments
    why: str = ""
    command: str | None = None
    reads: tuple[Path, ...] = ()
    writes: Mapping[Path, str] = field(default_factory=dict)  # each file's new text
    links: tuple[Path, ...] = ()  # the names under which it writes, if they lead elsewhere
    binding: str = ""  # a hash of whatever the detail was worked out from
    asks: tuple[Phrase, ...] = ()  # reasons to ask that no whitelist or grant answers
    denies: tuple[Phrase, ...] = ()  # the owner's rules against it that only the tool can apply
    notes: tuple[Phrase, ...] = ()  # more for the card
    futile: bool = False  # it will fail or change nothing, so `writes` has no real text
    temporary: bool = False  # it writes in /tmp, of which a sealed task has its own
    outside: bool = False  # its command must not run in the task's sandbox
    opaque: bool = False  # it may change things that the gate cannot see


@dataclass(frozen=True)
class Permit:
    """How the gate lets a command run."""

    script: str | None = None  # runs in place of the command as typed
    confinement: Confinement = "none"
    secrets: bool = False  # whether it gets the variables that its persona lists
    hidden: tuple[Path, ...] = ()
    network: bool = False  # a read-only command that reports on the network keeps it in view
    sealed: bool = False  # it runs in the task's sandbox
    standing: bool = False  # no card has named what Undo cannot restore, so that is protected


@dataclass(frozen=True)
class Context:
    home: Home
    journal: Journal
    persona: Persona
    conversation: Conversation
    call: Call
    workspace: Workspace
    sources: tuple[str, ...] = ()  # outside origins of what the model has read in this window
    drafts: Mapping[Path, str] = field(default_factory=dict)  # what earlier calls will write
    permit: Permit = Permit()
    readable: Callable[[Path], bool] = lambda path: True  # whether reading it needs no card
    sealed: bool = False  # whether the work is sealed, and so has its own /tmp

    @property
    def directory(self) -> Path:
        """The directory that the call works in."""
        return self.workspace.directory

    def path(self, typed: str) -> Path:
        """Return the file that a path means. Work in a copy sees it at the project's path."""
        given = Path(typed).expanduser() if typed.startswith("~/") else Path(typed)
        project = self.workspace.project
        if self.directory == project:
            return project / given
        named = Path(os.path.normpath(project / given))
        for root in (self.directory, project, project.resolve()):
            if named.is_relative_to(root):
                named = self.directory / named.relative_to(root)
                break
        real = Path(os.path.realpath(named))  # a link may lead to the project's own path
        if real.is_relative_to(project.resolve()) and not real.is_relative_to(self.directory):
            return self.directory / real.relative_to(project.resolve())
        return named

    def shown(self, path: Path) -> str:
        roots = (
            root for root in (self.directory, self.directory.resolve()) if root in path.parents
        )
        return one_line(str(next(map(path.relative_to, roots), path)))

    def require_workspace(self) -> None:
        """Make the workspace if it is inside the home. Raise ToolError if another is missing."""
        if self.directory.is_relative_to(self.home.root):
            self.directory.mkdir(parents=True, exist_ok=True)
        if not self.directory.is_dir():
            raise ToolError(f"The workspace {self.directory} does not exist. Tell the owner.")


@dataclass(frozen=True)
class Result:
    """What a call returns.

    `text` is for reading, and may be shortened or carry notes. Code uses `output`.
    """

    text: str
    failed: bool = False
    effect: Effect = field(default_factory=Effect)
    source: str = ""  # set when the text comes from outside, such as a web page
    later: Callable[[], Awaitable["Result"]] | None = None  # work that goes on in the background
    pictures: tuple[File, ...] = ()  # from `media.keep_picture`, for the model to look at
    output: Output | None = None  # None: the text is all of it
    ending: CallEnding | None = None


A = TypeVar("A", bound=Args)


class Tool(Generic[A]):
    name: str
    description: str
    args: type[A]
    traits = Trait.NONE
    free = False  # needs no card, unless a path, a hook or its own action asks
    owners_own = False  # the owner calls it with a button, so no rule for personas applies
    takes_lock = False  # it changes the workspace in ways that its plan does not list
    repeatable = False  # running it again after a crash does no harm
    spawns = False  # it starts processes, which must carry the call's marker
    kinds: tuple[str, ...] | None = None  # if set, only these kinds of conversation have it

    def offered(self, home: Home, persona: Persona) -> bool:
        """Whether a persona has it when its file lists no tools."""
        return True

    async def plan(self, args: A, context: Context) -> Action:
        """Describe what the call would do. It changes nothing, and may run many times."""
        detail = as_json(args.model_dump(exclude_defaults=True))
        return Action(clip(f"{self.name} {detail}", 200), detail)

    async def run(self, args: A, context: Context) -> Result:
        raise NotImplementedError

    async def clean_up(self, context: Context) -> None:
        """Remove the temporary files of a call that a crash interrupted."""

    def parse(self, given: Any) -> A:
        try:
            return self.args.model_validate(given)
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, e['loc'])) or 'input'}: {e['msg']}" for e in error.errors()
            )
            raise ToolError(f"Invalid arguments ({faults}). Correct them and call again.") from None

    @cached_property
    def spec(self) -> ToolSpec:
        schema = _compact(self.args.model_json_schema())
        return ToolSpec(name=self.name, description=self.description, input_schema=schema)


class JournalTool(Tool[A]):
    """A tool that only touches the journal, so its effect and its result commit together."""

    free = True

    async def apply(self, tx: Tx, args: A, context: Context) -> Result:
        raise NotImplementedError


def _compact(schema: Any, names: bool = False) -> Any:
    """A schema without the keywords that only add to every request's size."""
    if isinstance(schema, list):
        return [_compact(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _compact(value, key == "properties" and not names)
        for key, value in schema.items()
        if names or key not in ("title", "default", "additionalProperties")
    }
