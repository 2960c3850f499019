"""The owner's corrections, and the lesson that each may become. One row holds both."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Literal

from bot.store import threads
from bot.store.rows import Json, Row
from bot.store.table import Table

CorrectionKind = Literal["denied", "sent_back", "undone", "discarded"]
OWN_WORDS = "json_extract(extra, '$.forwarded') IS NULL"
"""Selects the inbox's events whose text is their sender's. A quote is not in the text."""


def memory_of(file: str) -> str | None:
    """Return the name of the memory that a file is, or None for a skill."""
    path = PurePosixPath(file)
    return path.stem if path.parts[0] == "memory" else None


class LessonStatus(StrEnum):
    NOTED = "noted"  # no model has answered for this correction yet
    NOTHING = "nothing"  # it teaches nothing new
    PROPOSED = "proposed"
    KEPT = "kept"
    REFUSED = "refused"
    UNDONE = "undone"
    OUTDATED = "outdated"  # Keep or Undo found that its part of the file had changed


@dataclass(frozen=True, kw_only=True)
class Lesson(Row):
    persona: str  # whose work was corrected
    place: str  # where the owner did that
    kind: CorrectionKind
    key: str | None = None  # names what was corrected, so that doing it again adds nothing
    said: str = ""  # the owner's own words
    summary: str  # the work, in code's words and the owner's. It holds no outside text.
    title: str  # names the work to the owner. It may hold outside text, so no model is shown it.
    files: list[str] = field(default_factory=list)  # those of the home that it may amend
    status: LessonStatus = LessonStatus.NOTED
    drafting: int | None = None  # the latest conversation that was asked for the lesson
    tries: int = 0
    file: str = ""  # the one that it amends
    text: str = ""  # never changes once it is proposed, so a button keeps what it showed
    outdates: str = ""  # the entry of that file that it replaces
    attempt: int | None = None  # the latest call that set about keeping, refusing or undoing it
    revision: int | None = None  # of the memory file, once it is kept

    @property
    def is_a_tap(self) -> bool:
        """Whether it was made with a button, so that any reason comes in later messages."""
        return self.kind in ("undone", "discarded")

    def is_visible_at(self, place: str) -> bool:
        """Return whether it may be shown at a place. A group sees only what was said in it."""
        if not threads.is_group(place):
            return True
        return threads.audience_of(self.place, None) == threads.audience_of(place, None)


class Lessons(Table[Lesson]):
    name, row = "lessons", Lesson

    def _read(self, columns: Json) -> Lesson:
        columns["status"] = LessonStatus(columns["status"])
        return Lesson(**columns)

    async def keyed(self, key: str) -> Lesson | None:
        return await self._one("key = ?", key)

    async def having(self, *statuses: LessonStatus) -> list[Lesson]:
        """Return the lessons with any of these statuses, oldest first."""
        where = "status IN (SELECT value FROM json_each(?)) ORDER BY id"
        return await self._all(where, list(statuses))

    async def to_draft(self) -> list[Lesson]:
        """Return the corrections that await a model and are not with one, most promising first."""
        return await self._all(
            "status = 'noted' AND NOT EXISTS (SELECT 1 FROM conversations c "
            "WHERE c.id = drafting AND c.ended IS NULL) ORDER BY tries, said = '', id"
        )

    async def owner_typed(self, words: str) -> bool:
        """Return whether an owner has typed these very words, in any message."""
        sql = f"SELECT 1 FROM inbox WHERE instr(text, ?) AND {OWN_WORDS} ORDER BY id DESC LIMIT 1"
        return bool(await self._column(sql, words))

    async def typed_next(self, place: str, moment: float, seconds: float) -> str:
        """Return the first three messages, less commands, typed at a place soon after a moment."""
        found = await self._column(
            "SELECT text FROM inbox WHERE place = ? AND at BETWEEN ? AND ? AND text != '' "
            f"AND text NOT LIKE '/%' AND {OWN_WORDS} ORDER BY id LIMIT 3",
            *(place, moment, moment + seconds),
        )
        return "\n".join(map(str, found))
