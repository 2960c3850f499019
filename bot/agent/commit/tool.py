"""The `commit` tool."""

import asyncio
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from bot.agent import changed_files, checks
from bot.agent.changed_files import ChangedFiles
from bot.agent.commit import destination, last_test
from bot.agent.commit.destination import Destination
from bot.agent.commit.last_test import some
from bot.agent.commit.proposal import Builder, Proposal, stage
from bot.agent.commit.repository import USE_SHELL, Repository, locate, without_logins
from bot.gate import whitelist
from bot.gate.gate import bounds_of
from bot.gate.verdict import Decision
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.persona import Persona
from bot.home.text import clip
from bot.snapshots.blobs import digest
from bot.snapshots.entries import Change
from bot.snapshots.runs_later import runs_later
from bot.snapshots.store import store_of
from bot.store.rows import Call, CallEnding, Effect
from bot.tools import environment, process
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.sealed.git import metadata_of

NOTHING = "Not done: you have no uncommitted changes here. The owner's own edits are never taken."
STALE = "Not done: the repository changed after the owner saw the card. Call again."


class CommitArgs(Args):
    message: str = Field(min_length=1, max_length=2000, pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")
    """The commit message."""
    push: bool = False
    """Also pushes to the remote's branch of the same name."""
    paths: list[str] = Field([], description="Only these; by default, all that you changed")


@dataclass(frozen=True)
class CommitPlan:
    branch: str
    head: str | None
    proposal: Proposal
    destination: Destination | None

    @property
    def binding(self) -> str:
        shown = self.branch, self.head, self.proposal.tree, self.destination
        return hashlib.sha256(repr(shown).encode()).hexdigest()


class Commit(Tool[CommitArgs]):
    name = "commit"
    description = (
        "Commit your changes to git, and push if asked. The owner approves the diff and the last "
        "test result. Use this instead of git commit or git push."
    )
    args = CommitArgs
    free = True  # its action always asks
    spawns = True

    def offered(self, home: Home, persona: Persona) -> bool:
        found = locate(persona.workspace)
        return found is not None and not home.root.resolve().is_relative_to(found[0].resolve())

    async def plan(self, args: CommitArgs, context: Context) -> Action:
        if denies := await asyncio.to_thread(_denied_by_whitelist, args, context):
            return Action(_summary(args), denies=denies)
        repository = await _open(context)
        calls = await checks.of_work(context.journal.read, context.conversation)
        changed = await _changed(context, calls)
        with tempfile.TemporaryDirectory(prefix="retinue-commit-") as scratch:
            objects = metadata_of(repository.top / ".git")[0] / "objects"
            # New objects go to the scratch folder, so that planning changes nothing.
            aside = repository.with_variables(
                {
                    "GIT_OBJECT_DIRECTORY": scratch,
                    "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"',
                }
            )
            plan = await _plan(aside, args, context, changed, Path(scratch))
        names = [*await repository.fields("ls-files", "-z"), *plan.proposal.files]
        files = {repository.top / name: name for name in names}
        tested = await last_test.notes(context.journal.read, context.home, calls, changed, files)
        diff = plan.proposal.diff
        return Action(
            _summary(args),
            diff or "\n".join(plan.destination.earlier if plan.destination else []),
            binding=plan.binding,
            asks=(Phrase("commit.asks"),),
            notes=(*_what_happens(plan, args), *tested, *_cautions(plan, repository)),
            opaque=True,
        )

    async def run(self, args: CommitArgs, context: Context) -> Result:
        repository = await _open(context)
        calls = await checks.of_work(context.journal.read, context.conversation)
        changed = await _changed(context, calls)
        with tempfile.TemporaryDirectory(prefix="retinue-commit-") as scratch:
            plan = await _plan(repository, args, context, changed, Path(scratch))
        if plan.binding != context.call.binding:
            raise ToolError(STALE, ending=CallEnding.STALE)
        lines, tip, failed = [], plan.head or "", False
        if plan.proposal.files:
            tip = await _commit(repository, plan, args.message)
            lines.append(f"Committed {tip[:10]} to {plan.branch}: {some([*plan.proposal.files])}.")
            try:
                await stage(repository, plan.proposal.staged, width=len(tip))
            except ToolError as error:
                lines.append(f"The index still has the old versions. Tell the owner. {error}")
        if plan.destination:
            try:
                await destination.push(repository, plan.destination, tip)
                lines.append(f"Pushed to {plan.destination.remote}.")
            except ToolError as error:
                lines.append(f"The push did not succeed. Calling again will only push. {error}")
                failed = True
        effect = Effect(command=context.call.summary, exit=1 if failed else 0)
        return Result("\n".join(lines), failed, effect)


def _summary(args: CommitArgs) -> str:
    verb = "commit and push" if args.push else "commit"
    return clip(f"{verb}: {args.message.strip().splitlines()[0]}", 200)


def _denied_by_whitelist(args: CommitArgs, context: Context) -> tuple[Phrase, ...]:
    """Return the owner's rules against the git commands that this call stands for."""
    line = "git commit && git push" if args.push else "git commit"
    rulings = whitelist.judge(line, context.home.whitelist, bounds_of(context)).rulings
    return tuple(ruling.reason for ruling in rulings if ruling.decision is Decision.DENY)


async def _open(context: Context) -> Repository:
    if context.workspace.directory != context.workspace.project:
        raise ToolError("Not done: you work in a copy. Leave your changes in its files.")
    home = context.home
    marker = process.marker(home.root, context.call.chain, context.call.id)
    variables = environment.for_approved(home) | {process.MARKER: marker}
    return await Repository.open(context.directory, variables)


async def _changed(context: Context, calls: list[Call]) -> ChangedFiles:
    """Gather what the turns of these calls changed, oldest first."""
    read, changed = context.journal.read, ChangedFiles()
    for number in dict.fromkeys(call.turn for call in calls if call.effect):
        found = await changed_files.of_turn(read, context.home, await read.turns.get(number))
        changed.writes += found.writes
        changed.steps += found.steps
        for path, changes in found.changes.items():
            changed.changes.setdefault(path, []).extend(changes)
    return changed


async def _plan(
    repository: Repository, args: CommitArgs, context: Context, changed: ChangedFiles, scratch: Path
) -> CommitPlan:
    ref = await repository.line("symbolic-ref", "--quiet", "HEAD", accept=(0, 1))
    if not ref.startswith("refs/heads/") or repository.is_mid_operation:
        raise ToolError(f"Not done: git is on no branch, or in a merge or rebase. {USE_SHELL}")
    await repository.run("var", "GIT_COMMITTER_IDENT")  # fail now, and not after the card
    branch, head = ref.removeprefix("refs/heads/"), await repository.commit_at("HEAD")
    texts = [
        text.encode() for call in changed.writes if (text := call.effect["before"]) is not None
    ]
    written, blobs = {digest(text): text for text in texts}, store_of(context.home.root).blobs

    def contents(name: str) -> bytes | None:
        return written[name] if name in written else blobs.get(name)

    builder = Builder(repository, head, contents, scratch)
    proposal = await builder.build(_chosen(changed, repository.writable, args.paths))
    target = await destination.of_branch(repository, branch, head) if args.push else None
    if not proposal.files and not (target and target.earlier):
        left_out = f" {Phrase('commit.left_out', files=some(proposal.left_out))}"
        raise ToolError(NOTHING + left_out if proposal.left_out else NOTHING)
    return CommitPlan(branch, head, proposal, target)


def _chosen(changed: ChangedFiles, directory: Path, paths: list[str]) -> dict[Path, list[Change]]:
    roots = [Path(os.path.normpath(directory / path)) for path in paths] or [directory]
    return {
        path: changes
        for path, changes in changed.changes.items()
        if directory in path.parents and any(map(path.is_relative_to, roots))
    }


def _what_happens(plan: CommitPlan, args: CommitArgs) -> list[Phrase]:
    notes = []
    if plan.proposal.files:
        message = " ".join(args.message.split())
        notes.append(Phrase("commit.commits", branch=plan.branch, message=message))
    if target := plan.destination:
        urls = without_logins(", ".join(target.urls))
        notes.append(Phrase("commit.pushes", branch=target.branch, url=urls))
        if earlier := target.earlier:
            notes.append(Phrase("commit.also_pushes", count=len(earlier), subjects=some(earlier)))
    return notes


def _cautions(plan: CommitPlan, repository: Repository) -> list[Phrase]:
    named = {
        "commit.runs_later": [name for name in plan.proposal.files if runs_later(name)],
        "commit.owners_edits": plan.proposal.shared,
        "commit.left_out": plan.proposal.left_out,
    }
    notes = [Phrase(key, files=some(names)) for key, names in named.items() if names]
    if repository.has_hooks:
        notes.append(Phrase("commit.no_hooks"))
    return notes


async def _commit(repository: Repository, plan: CommitPlan, message: str) -> str:
    """Make the commit, and move the branch to it unless someone else has moved that."""
    if (repository.metadata / "index.lock").exists():
        raise ToolError("Not done: another git process holds .git/index.lock. Try again later.")
    words = ["commit-tree", plan.proposal.tree]
    if plan.head:
        words += ["-p", plan.head]
    if await repository.line("config", "--bool", "commit.gpgsign", accept=(0, 1)) == "true":
        words.append("-S")
    message = message.strip()
    commit = await repository.line(*words, stdin=f"{message}\n".encode())
    reason = f"commit: {message.splitlines()[0]}"
    await repository.run(
        "update-ref", "-m", reason, f"refs/heads/{plan.branch}", commit, plan.head or ""
    )
    return commit
