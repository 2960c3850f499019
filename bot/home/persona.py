"""`personas/NAME.md`: front matter, then the creed."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from bot.home.field_types import Variable, keyword
from bot.home.providers import ModelName
from bot.home.schema import Document, Fault, HomeError, Many, Strict
from bot.home.timetable import ScheduleSpec, StandingGrants, distinct
from bot.home.typo_hints import UNFENCE

MAX_NAME = 64


class Profile(Strict):
    role: str = ""
    """One line that tells teammates what this persona is for."""
    title: str = ""
    """The name of its Telegram topic, and how it introduces itself. The default is its name."""
    aliases: Many[str] = ()
    """Other names that it answers to."""
    token_env: Variable | None = None
    """The variable in `.env` that holds the token of its own Telegram bot. Without it, the persona
    uses the shared bot."""
    workspace: str | None = None
    """The folder that it works in. The default is `workspaces/NAME` in the home."""
    model: ModelName | None = None
    """`PROVIDER/MODEL`, or the alias `strong`, `middle` or `cheap`. The default is `model` in
    `config.yaml`."""
    fallback: Many[ModelName] | None = None
    """Replaces `fallback` in `config.yaml`. Write `[]` to keep its text on its own model."""
    mcp: Many[str] = ()
    """The MCP servers whose tools it has."""
    tools: Many[str] | None = None
    """The only tools that it has. By default it has all of them, except that only the secretary has
    `hire`."""
    env: Many[Variable] = ()
    """Variables from `.env` that its commands get. Commands that only read never get them."""
    sandbox: Annotated[Literal["off", "workspace", "read-only"], BeforeValidator(keyword)] = "off"
    """With `workspace`, even a command that you approve can write only in the workspace.
    `read-only` refuses every change, also in the tasks that it hands on."""
    projects: Many[str] = ()
    """Other personas in whose workspaces it may have work done."""
    grants: StandingGrants = StandingGrants()
    """What it may do in its own workspace without asking."""
    isolate: bool = False
    """Whether work other than a chat is done in a copy of the project, and offered as a branch. See
    docs/night-shift.md."""
    tests: str = ""
    """The command that checks work done in a copy, or `off`. By default it is found from the
    project's files."""
    substitute: str = ""
    """The persona that takes over its board task after `board.rejections` rejections."""
    council: str = ""
    """A question that it answers for each morning's digest."""
    schedules: Annotated[tuple[ScheduleSpec, ...], AfterValidator(distinct)] = ()
    """Its recurring tasks, commands and reminders. See docs/schedules.md."""


KEYS = "|".join(Profile.model_fields)
MISPLACED_SETTING = re.compile(
    rf"[-–—\s]*+({KEYS})[:：]|(.*\n){{0,4}}?[^\S\n]*+[-–—]++\s*+(?<=\n)(?i:{KEYS})[:：]"
)
"""A setting at the start of the prose, or under a line of dashes near it."""


@dataclass(frozen=True)
class Persona:
    name: str
    profile: Profile
    creed: str
    workspace: Path
    document: Document

    @property
    def names(self) -> list[str]:
        """Every spelling that addresses it, folded."""
        return [fold(name) for name in (self.name, *self.profile.aliases)]


def fold(name: str) -> str:
    """Normalise a name for comparison: its width, its case and a leading `@`."""
    return unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("@")


def name_problem(name: str) -> str | None:
    if fold(name) == "team":
        return "the name team is kept for memory/team.md; choose another"
    marks_aside = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if len(name) > MAX_NAME or not re.fullmatch(r"\w[\w.-]*", marks_aside):
        return f"a name is up to {MAX_NAME} letters, digits, - and _, without spaces; rename it"
    return None


def split_front_matter(file: str, text: str) -> tuple[Document, str]:
    """A Markdown file's YAML head, which may be absent, and its body."""
    opening = re.match(r"[\s\ufeff]*+---[^\S\n]*\n", text)
    if not opening:
        return Document(file, ""), _body(file, text, 0)
    rest = text[opening.end() :]
    closing = re.search(r"^(---|\.\.\.)[^\S\n]*$", rest, re.MULTILINE)
    if not closing:
        raise HomeError(Fault(file, 1, "", "the settings have no end; close them with a --- line"))
    head = Document(file, rest[: closing.start()], opening[0].count("\n") + 1)
    return head, _body(file, text, opening.end() + closing.end())


def _body(file: str, text: str, start: int) -> str:
    """Return the prose from `start` on. Raise HomeError if it begins with settings.

    Settings that are taken for prose would be lost silently, a sandbox among them.
    """
    body = text[start:].strip()
    if found := MISPLACED_SETTING.match(body[:1000]):
        line = text.count("\n", 0, text.index(body, start) + found.end()) + 1
        problem = "put a line of --- (three hyphens) above and below the settings, once, at the top"
        raise HomeError(Fault(file, line, "", UNFENCE if body.startswith("```") else problem))
    return body


def parse_persona(root: Path, file: str, text: str) -> Persona:
    name = Path(file).stem
    if problem := name_problem(name):
        raise HomeError(Fault(file, 1, "", problem))
    if not text.strip():
        raise HomeError(Fault(file, 1, "", "is empty; write a creed or delete the file"))
    head, creed = split_front_matter(file, text)
    profile = head.read(Profile)
    try:
        workspace = root / Path(profile.workspace or f"workspaces/{name}").expanduser()
    except RuntimeError:
        raise HomeError(head.fault(["workspace"], "write ~/folder, with the slash")) from None
    return Persona(name, profile, creed, workspace, head)
