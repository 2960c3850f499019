"""Writing a lesson into its file and taking it out again. No other line is touched."""

import asyncio
import contextlib
import re
from collections.abc import Callable

from bot.agent.runtime import Runtime
from bot.home.files import write_atomically
from bot.home.home import Home
from bot.memory import TEAM, HistoryError, edits
from bot.memory.document import BULLET, Entry, MemoryDocument, Shape, gist
from bot.store.lessons import Lesson, memory_of
from bot.store.memory import Revision
from bot.store.rows import OWNER

LESSONS_HEADING = re.compile(r"#{1,2} Lessons\s*")


class FileChangedError(Exception):
    """The file has changed in a way that leaves no place for the edit."""

    def __init__(self, key: str = "lesson.now_outdated") -> None:
        super().__init__(key)
        self.key = key  # of the catalogue entry that tells the owner


def is_in_use(home: Home, file: str) -> bool:
    """Return whether a file is the house rules, a persona's memory or a skill of this home."""
    memories = [f"memory/{name}.md" for name in (TEAM, *home.personas)]
    return file in memories or any(file == f"skills/{name}/SKILL.md" for name in home.skills)


async def read(rt: Runtime, file: str) -> MemoryDocument:
    if name := memory_of(file):
        return await rt.memory.file(name).read()
    return MemoryDocument.of(await asyncio.to_thread((rt.home.root / file).read_bytes))


def replaceable(document: MemoryDocument) -> list[Entry]:
    """List the entries that a lesson may replace: bullets with nothing under them."""
    bullets = (entry for entry in document.entries if entry.shape is Shape.BULLET)
    return [entry for entry in bullets if not document.has_children(entry)]


def holds(document: MemoryDocument, text: str) -> bool:
    return edits.holds(document.entries, _line(text))


async def add(rt: Runtime, lesson: Lesson, call: int) -> Revision | None:
    """Write a lesson into its file, unless it is there. Return the revision of a memory."""
    day = f"{rt.home.local(rt.journal.now()):%Y-%m-%d}"
    name = memory_of(lesson.file)
    if name is None:
        await _edit_skill(rt, lesson.file, lambda now: _with(now, lesson, day))
        return None
    row = Revision(
        name=name,
        author=OWNER,
        kind="corrected" if lesson.outdates else "added",
        summary=lesson.text,
        call=call,
        retired=[lesson.outdates] if lesson.outdates else [],
    )
    made = await rt.memory.change(name, lambda now: (_with(now, lesson, day), row))
    return made or await rt.journal.read.revisions.made_by(call)


async def remove(rt: Runtime, lesson: Lesson) -> None:
    """Take a kept lesson out of its file, and bring back the entry that it replaced."""
    name = memory_of(lesson.file)
    if name is None:
        await _edit_skill(rt, lesson.file, lambda now: _without(now, lesson))
        return
    if lesson.revision is not None:
        revisions = rt.journal.read.revisions
        if await revisions.undoing(await revisions.get(lesson.revision)):
            return
        with contextlib.suppress(HistoryError):  # the line may only have moved
            await rt.memory.undo(name, lesson.revision)
            return
    row = Revision(name=name, author=OWNER, kind="undone", target=lesson.revision)
    await rt.memory.change(name, lambda now: (_without(now, lesson), row))


async def _edit_skill(
    rt: Runtime, file: str, edit: Callable[[MemoryDocument], MemoryDocument]
) -> None:
    def rewrite() -> None:
        path = rt.home.root / file
        write_atomically(path, edit(MemoryDocument.of(path.read_bytes())).data)
        rt.loader.reload()

    await asyncio.to_thread(rewrite)


def _line(text: str, day: str = "0000-00-00") -> str:
    return edits.entry_line(text, day, source="")


def _with(document: MemoryDocument, lesson: Lesson, day: str) -> MemoryDocument:
    line = _line(lesson.text, day)
    if holds(document, lesson.text):
        return document
    if not lesson.outdates:
        return document.added("Lessons", line)
    old = [entry for entry in replaceable(document) if entry.text == lesson.outdates]
    if len(old) != 1:
        raise FileChangedError
    return edits.replaced(document, {old[0]: edits.rewritten(document, old[0], line)})


def _without(document: MemoryDocument, lesson: Lesson) -> MemoryDocument:
    """Put back the entry that a lesson replaced, or else remove its line.

    A closing heading goes too, if the line stood alone under it.
    """
    meaning, lines = gist(_line(lesson.text)), document.lines
    found = [entry for entry in replaceable(document) if gist(entry.text) == meaning]
    if not found:
        raise FileChangedError
    if lesson.outdates:
        old = "- " + BULLET.sub("", lesson.outdates, count=1).replace("\n", document.newline)
        return edits.replaced(document, {found[-1]: edits.rewritten(document, found[-1], old)})
    start, end = found[-1].start, found[-1].end
    if end == len(lines) and start > 1 and LESSONS_HEADING.fullmatch(lines[start - 1]):
        start -= 2 if lines[start - 2].isspace() else 1
    return document.spliced(start, end, [])
