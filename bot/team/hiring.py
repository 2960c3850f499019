"""Taking a project onto the team, and retiring a persona."""

import asyncio
import json
import os
import re
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import Field

from bot.agent import lifecycle
from bot.agent.runtime import Runtime
from bot.home.files import write_atomically
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona, name_problem
from bot.home.text import visible
from bot.home.tool_traits import Trait
from bot.memory import HistoryError
from bot.store.kinds import DelegationState
from bot.store.rows import Chain, Conversation
from bot.team import standing_isolation, standing_seal
from bot.tools import environment, process
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError

GIT_URL = re.compile(r"(https?|ssh|git|file)://\S+|\w[\w.-]*@\w[\w.-]*:\S+")
CLONE_SECONDS = 600
GUIDES = ("CLAUDE.md", "AGENTS.md")

CREED = """\
You look after the {name} project, and you are the one who knows it. Read before you change \
anything, make the smallest change that works, and check it before you say that it is done. Keep \
what you learn about the project in your memory, so that nobody has to explain it twice."""

STUDY = """\
[You have just been hired for the project in your workspace.] Get to know it, by reading only: \
what it is for, its layout, how it is built, tested and deployed, and what is in progress. Use the \
skill for getting to know a project if you have it. `remember` what you will need again. Then \
introduce yourself to the owner in a few lines, with anything that you need to ask."""


class HiringError(ToolError):
    def __init__(self, phrase: Phrase) -> None:
        super().__init__(str(phrase))
        self.phrase = phrase


@dataclass(frozen=True)
class NewPersona:
    name: str
    workspace: Path
    url: str | None
    text: str  # the persona's file


def draft(home: Home, name: str, source: str, role: str = "") -> NewPersona:
    """Check a new persona's name and workspace, and draft its file.

    `source` is a folder or a git URL. If it is empty, the persona gets a new folder.
    """
    if name_problem(name):
        raise HiringError(Phrase("team.bad_name", name=name))
    if home.find(name) or (home.root / "personas" / f"{name}.md").exists():
        raise HiringError(Phrase("team.name_taken", name=name))
    url = source if GIT_URL.fullmatch(source) else None
    profile = {"role": visible(" ".join(role.split())) or f"Looks after the {name} project"}
    workspace = home.root / "workspaces" / name
    if source and not url:
        workspace = Path(source).expanduser() if source.startswith("~/") else Path(source)
        if not workspace.is_absolute() or not os.path.isdir(workspace):  # noqa: PTH112 (a long name)
            raise HiringError(Phrase("team.no_folder", folder=source))
        profile["workspace"] = source
    head = "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in profile.items())
    return NewPersona(name, workspace, url, f"---\n{head}---\n{CREED.format(name=name)}\n")


async def hire(rt: Runtime, new: NewPersona, place: str) -> None:
    """Create a persona, which then studies its project and introduces itself at `place`."""
    name, workspace = new.name, new.workspace
    if new.url:
        await _clone(rt.home, new.url, workspace)
    workspace.mkdir(parents=True, exist_ok=True)
    write_atomically(rt.home.root / "personas" / f"{name}.md", new.text.encode())
    await asyncio.to_thread(rt.loader.reload)
    problems = [await _import_guide(rt, new, workspace / file) for file in GUIDES]
    offers = [
        await standing_seal.offer(rt.home, name, place),
        await standing_isolation.offer(rt.home, name, place),
    ]
    async with rt.journal.write() as tx:
        for offer in filter(None, offers):
            await tx.outbox.add(offer)
        for problem in filter(None, problems):
            await tx.outbox.say(place, name, rt.home.say(problem))
        brief = rt.home.say("team.study", name=name)
        chain = await tx.chains.add(Chain(place=place, persona=name, task=brief))
        task = Conversation(
            persona=name, chain=chain.id, brief=brief, state=DelegationState(text=STUDY)
        )
        await lifecycle.begin(tx, task, STUDY)


async def _import_guide(rt: Runtime, new: NewPersona, guide: Path) -> Phrase | None:
    """Import a project's guide into memory, or return why it could not be.

    A link out of the project is not followed.
    """
    try:
        if guide.is_file() and guide.resolve().is_relative_to(new.workspace.resolve()):
            today = f"{rt.home.local(rt.journal.now()):%Y-%m-%d}"
            await rt.memory.import_file(new.name, guide, today)
    except HistoryError as error:
        return Phrase("team.not_imported", file=guide.name, error=error.phrase)
    except OSError as error:
        return Phrase("team.not_imported", file=guide.name, error=error.strerror)
    return None


async def _clone(home: Home, url: str, folder: Path) -> None:
    """Clone a repository, so that the folder appears whole or not at all.

    A retired persona's clone of the same repository is reused.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("*")):
        config = str(folder / ".git" / "config")
        origin = await _git(home, folder, "config", "--file", config, "remote.origin.url")
        if origin.output.strip() != url:
            raise HiringError(Phrase("team.folder_taken", folder=folder))
        return
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".clone-") as scratch:
        done = await _git(home, Path(scratch), "clone", "--quiet", "--", url, "clone")
        if done.status != 0:
            raise HiringError(Phrase("team.clone_failed", error=done.output[-500:].strip()))
        Path(scratch, "clone").replace(folder)


async def _git(home: Home, folder: Path, *arguments: str) -> process.Finished:
    env = environment.for_approved(home)
    try:
        return await process.run(["git", *arguments], cwd=folder, env=env, seconds=CLONE_SECONDS)
    except OSError as error:
        return process.Finished(127, str(error))


def retire_file(home: Home, persona: Persona) -> None:
    """Move a persona's file to `personas/retired/`. Its memory and workspace stay put."""
    if len(home.personas) == 1:
        raise HiringError(Phrase("team.last_one"))
    file = home.root / persona.document.file
    retired = file.parent / "retired"
    retired.mkdir(exist_ok=True)
    places = (retired / (f"{persona.name}.{n}.md" if n else file.name) for n in count())
    file.rename(next(place for place in places if not place.exists()))


class HireArgs(Args):
    name: str
    """The new persona's name."""
    source: str = Field(description="The project's folder (absolute or ~/) or git URL")
    role: str = Field(description="One line")


class Hire(Tool[HireArgs]):
    name = "hire"
    traits = Trait.HANDS_OFF
    description = "Create a persona for one of the owner's projects. It then studies the project."
    args = HireArgs
    free = True

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    def offered(self, home: Home, persona: Persona) -> bool:
        return persona is home.secretary

    async def plan(self, args: HireArgs, context: Context) -> Action:
        new = draft(context.home, args.name, args.source, args.role)
        clone = f"git clone {new.url} {new.workspace}\n\n" if new.url else ""
        detail = f"{clone}personas/{new.name}.md\n{new.text}"
        return Action(f"hire {new.name}", detail, asks=(Phrase("team.hiring_asks"),))

    async def run(self, args: HireArgs, context: Context) -> Result:
        chain = await context.journal.read.chains.get(context.call.chain)
        await hire(self._rt, draft(context.home, args.name, args.source, args.role), chain.place)
        return Result(f"Hired {args.name}. It is studying its project, and will tell the owner.")
