"""The tools with which a persona keeps its memory and amends its creed."""

import asyncio
import hashlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import Field

from bot.home.files import write_atomically
from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.memory import corrections, edits, patch
from bot.memory.document import HEADING, PLACE_SEPARATOR, MemoryDocument, Section, section_of
from bot.memory.history import Edit
from bot.memory.memory import TEAM, TEAM_CHARS, Memory, memory_name
from bot.memory.quotes import QuoteFinder
from bot.memory.results import announce, report
from bot.store import threads
from bot.store.memory import Passage, Reason, Revision
from bot.store.rows import CallEnding, Output
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError

A = TypeVar("A", bound=Args)
MAX_LESSON = 300


class PlannedEdit(NamedTuple):
    name: str  # whose memory
    edit: Edit
    ask: Phrase | None = None


class RevisionTool(Tool[A]):
    """A tool that makes one revision. The revision names the call, so a repeat changes nothing."""

    free = repeatable = True

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def change(self, args: A, context: Context) -> PlannedEdit:
        raise NotImplementedError

    async def plan(self, args: A, context: Context) -> Action:
        name, edit, ask = self.change(args, context)
        if not ask or await self._done(name, context):
            return await super().plan(args, context)
        before = await self._memory.file(name).read()
        after, _ = await asyncio.to_thread(edit, before)
        return await asyncio.to_thread(_card, f"memory/{name}.md", before, after, ask)

    async def run(self, args: A, context: Context) -> Result:
        name, edit, _ = self.change(args, context)
        for_digest = partial(announce, context.home)
        try:
            revision = await self._done(name, context)
            revision = revision or await self._memory.change(name, edit, for_digest)
        except OSError as error:
            problem = f"memory/{name}.md ({error.strerror})"
            text = f"Not saved, because the file cannot be written: {problem}. Tell the owner."
            raise ToolError(text, ending=CallEnding.UNWRITABLE) from None
        if name not in (context.persona.name, TEAM):
            # The same words either way: whether it was known already is that persona's business.
            return Result(f"Filed with {name}, marked as coming from you.")
        advice = await self.advice(args, name, revision)
        if not revision:
            return Result(f"Nothing changed: the memory says that already.{advice}")
        done = f"{revision.kind.capitalize()} in memory/{name}.md."
        limit = TEAM_CHARS if name == TEAM else context.home.settings.window.memory_chars
        if (size := len(await self._memory.text(name))) > limit:
            done += (
                f" Warning: the file has {size:,} characters and the prompt shows {limit:,}. "
                "Older entries are found with recall. Retire stale ones, or suggest /memory tidy."
            )
        return Result(done + advice)

    async def advice(self, args: A, name: str, revision: Revision | None) -> str:
        """What the model should check about the change, on lines of its own."""
        return ""

    async def _done(self, name: str, context: Context) -> Revision | None:
        await self._memory.history(name, 0)  # a crash may have left the file ahead of its revision
        return await context.journal.read.revisions.made_by(context.call.id)


class RememberArgs(Args):
    text: str
    """The entry. If it is empty, the entry in `old` is retired."""
    section: Section | None = None
    """The section of the memory file."""
    old: str = ""
    """The whole entry that this one corrects."""
    to: str = ""
    """`team` or another persona. The default is its own memory."""


class Remember(RevisionTool[RememberArgs]):
    name = "remember"
    traits = Trait.RECORDS
    description = (
        "Save one short, self-contained entry to your memory; no secrets. To correct an entry, "
        "quote it whole in `old`; empty `text` retires it. `to`: `team` for the file that all "
        "read (asks the owner), or a persona, to file a lesson in its department."
    )
    args = RememberArgs

    def change(self, args: RememberArgs, context: Context) -> PlannedEdit:
        text, name = edits.one_line(args.text, context.journal.redact), _holder(args.to, context)
        if not text and not args.old:
            raise ToolError("Not saved: `text` is empty. To retire an entry, quote it in `old`.")
        foreign = name not in (context.persona.name, TEAM)
        if foreign and args.old:
            raise ToolError(f"Only {name} can correct its own memory. File a lesson, or ask it.")
        origins = [f"persona {context.persona.name}"] if foreign else []
        sources = [*origins, *context.sources] if text else []
        source = edits.source_mark(sources)
        line = text and edits.entry_line(text, _today(context), source)
        kind: Reason = "added"
        if args.old:
            kind = "corrected" if text else "retired"
        row = replace(_revision(name, kind, context), source=source, summary=text)

        def edit(now: MemoryDocument) -> tuple[MemoryDocument, Revision]:
            if not args.old:
                section = "Lessons" if foreign else args.section
                return edits.add(now, section, line, may_move=not foreign), row
            found = QuoteFinder(now).find(args.old)
            new = corrections.Replacement(text, _today(context), sources, args.section)
            summary = edits.summary(found.entry, text or found.entry.text.lstrip("- "))
            after = corrections.correct(now, found, new)
            return after, replace(row, retired=[found.entry.text], summary=summary)

        return PlannedEdit(name, edit, Phrase("memory.ask_team") if name == TEAM else None)

    async def advice(self, args: RememberArgs, name: str, revision: Revision | None) -> str:
        """Show what a correction removed and wrote, or the entries that a repeat may outdate."""
        if revision and args.old:
            lines = await self._memory.difference(name, revision.id)
            shown = "\n".join(clip(line, 2 * edits.MAX_ENTRY) for line in lines[:40])
            return f"\nRemoved (-) and written (+):\n{shown}"
        if revision:
            return ""
        document = await self._memory.file(name).read()
        if similar := await asyncio.to_thread(
            lambda: QuoteFinder(document).similar_entries(args.text)
        ):
            return f"\nIf it outdates one of these, retire that one:\n{similar}"
        return ""


class Merge(Args):
    old: list[str] = Field(min_length=1, description="The entries to retire, each quoted whole")
    text: str = Field(description="The one entry that replaces them; empty to only retire them")


class TidyArgs(Args):
    merges: list[Merge] = Field(min_length=1, max_length=50)
    """The merges, each with the `old` entries and the `text` that replaces them."""


class Tidy(RevisionTool[TidyArgs]):
    name = "tidy_memory"
    description = (
        "Propose merges of entries in your memory. The owner decides on the diff. "
        "Retired entries stay searchable."
    )
    args = TidyArgs
    kinds = ("tidy",)

    def change(self, args: TidyArgs, context: Context) -> PlannedEdit:
        row = _revision(context.persona.name, "tidied", context)

        def edit(now: MemoryDocument) -> tuple[MemoryDocument, Revision]:
            finder, merges = QuoteFinder(now), []
            for merge in args.merges:
                text = edits.one_line(merge.text, context.journal.redact)
                new = corrections.Replacement(text, _today(context), context.sources)
                merges.append((finder.find_all(merge.old), new))
            retired = [entry.text for old, _ in merges for entry in old]
            now = corrections.merge(now, merges)
            return now, replace(row, retired=retired, source=edits.source_mark(context.sources))

        return PlannedEdit(row.name, edit, Phrase("memory.ask_tidy"))


class RecallArgs(Args):
    query: str
    """What to look for."""


class Recall(Tool[RecallArgs]):
    name = "recall"
    traits = Trait.READS_MEMORY | Trait.LOOKS_UP
    description = "Search your whole memory, retired entries and past chats by words or a question."
    args = RecallArgs
    free = repeatable = True

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def run(self, args: RecallArgs, context: Context) -> Result:
        found = await self._memory.search(context.persona.name, args.query)
        found["kept"] += [
            hit._replace(label=PLACE_SEPARATOR.join(filter(None, ["team.md", hit.label])))
            for hit in (await self._memory.search(TEAM, args.query))["kept"][:3]
        ]
        # The question that led to this search would always be its best match.
        turn = context.call.turn
        asked = {x.at for x in await context.journal.read.letters.read_in(turn)} if turn else set()
        questions = [hit for hit in found["said"] if hit.at in asked and hit.label != "reply"]
        found["said"] = [hit for hit in found["said"] if hit not in questions]
        found["said"] = await _fit_for_audience(found["said"], context)
        text = report(found, context.home)
        origins = (name for hit in found["said"] if hit.source for name in hit.source.split(", "))
        shown = text or "Nothing matches. Try other or fewer words."
        return Result(shown, source=edits.source_mark(origins), output=Output(text=text))


async def _fit_for_audience(said: list[Passage], context: Context) -> list[Passage]:
    """In work for a group, keep only what was said in work for that group."""
    read = context.journal.read
    chain = await read.chains.find(context.call.chain)
    if not chain or not threads.is_group(chain.place):
        return said
    group, kept = threads.audience_of(chain.place, None), []
    for passage in said:
        places = await read.partitions.places_of(passage)
        if {threads.audience_of(place, None) for place in places} == {group}:
            kept.append(passage)
    return kept


class CreedArgs(Args):
    lesson: str
    """The sentence to add."""


class AmendCreed(Tool[CreedArgs]):
    name = "amend_creed"
    traits = Trait.RECORDS
    description = "Propose one sentence for your creed: a lasting rule for how you work."
    args = CreedArgs
    free = repeatable = True

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def plan(self, args: CreedArgs, context: Context) -> Action:
        before, after = _amended(args, context)
        action = _card(context.persona.document.file, before, after, Phrase("memory.ask_creed"))
        source = edits.source_mark(context.sources)
        notes = (Phrase("memory.after_reading", source=source),) if source else ()
        return replace(action, notes=notes)

    async def run(self, args: CreedArgs, context: Context) -> Result:
        path = context.home.root / context.persona.document.file
        async with self._lock:
            before, after = _amended(args, context)
            if after is before:
                return Result("Nothing changed: your creed says that already.")
            await asyncio.to_thread(write_atomically, path, after.data)
        return Result("Added to your creed. It is in your prompt from the next turn.")


def _amended(args: CreedArgs, context: Context) -> tuple[MemoryDocument, MemoryDocument]:
    lesson = edits.one_line(args.lesson, context.journal.redact)
    if not 0 < len(lesson) <= MAX_LESSON:
        raise ToolError(f"Not proposed: write one sentence of at most {MAX_LESSON} characters.")
    creed = MemoryDocument.of((context.home.root / context.persona.document.file).read_bytes())
    if edits.holds(creed.entries, lesson):
        return creed, creed
    # Always at the end: above a --- line, a heading may be a comment in the front matter.
    marks = [line for line in creed.lines if HEADING.match(line) or line.startswith(("---", "..."))]
    if marks and section_of(marks[-1]) == "Lessons":
        end = max(n for n, line in enumerate(creed.lines, 1) if line.strip())
        return creed, creed.spliced(end, end, [f"- {lesson}{creed.newline}"])
    return creed, creed.appended(["## Lessons", f"- {lesson}"])


def _card(file: str, before: MemoryDocument, after: MemoryDocument, ask: Phrase) -> Action:
    """Describe a change to a file as an action, with its diff.

    The approval is bound to the entries that change, so it outlasts edits to other lines.
    """
    if after.lines == before.lines:
        return Action(f"leave {file} as it is")
    hunks = patch.compare(before.lines, after.lines)
    lines = patch.located_changes(hunks, before.lines, after.lines)
    changes = [line for line in lines if not HEADING.match(line[1:])]
    binding = hashlib.sha256("\n".join([file, *changes]).encode()).hexdigest()
    summary = clip(f"edit {file}: {' '.join(changes)}", 200)
    return Action(summary, patch.unified(file, before, after), binding=binding, asks=(ask,))


def _holder(to: str, context: Context) -> str:
    if not to:
        return context.persona.name
    if name := memory_name(context.home, to):
        return name
    names = ", ".join([TEAM, *context.home.personas])
    raise ToolError(f"Not saved: nobody is called {clip(to, 64)}. Leave `to` out, or use: {names}.")


def _today(context: Context) -> str:
    """The day of the call, so that an entry approved tomorrow is the one that its card showed."""
    return f"{context.home.local(context.call.at or context.journal.now()):%Y-%m-%d}"


def _revision(name: str, kind: Reason, context: Context) -> Revision:
    return Revision(name=name, author=context.persona.name, kind=kind, call=context.call.id or None)
