"""The owner's corrections, and the lesson that each may become. One row holds both."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from bot.store import threads
from bot.store.rows import Json, Row
from bot.store.table import Table

CorrectionKind = Literal["denied", "sent_back", "undone"]


class LessonStatus(StrEnum):
    NOTED = "noted"  # no model has answered for this correction yet
    NOTHING = "nothing"  # it teaches nothing new
    PROPOSED = "proposed"
    KEPT = "kept"
    REFUSED = "refused"
    UNDONE = "undone"
    OUTDATED = "outdated"  # its file changed before it was kept, so it no longer applies


@dataclass(frozen=True, kw_only=True)
class Lesson(Row):
    persona: str  # whose work was corrected
    place: str  # where the owner did that
    kind: CorrectionKind
    key: str | None = None  # names the card or turn, where one act can come in several messages
    said: str = ""  # the owner's own words
    summary: str  # code's description of the work. It holds no outside text.
    title: str  # names the work to the owner. It may hold outside text, so no model is shown it.
    files: list[str] = field(default_factory=list)  # those of the home that it may amend
    status: LessonStatus = LessonStatus.NOTED
    drafting: int | None = None  # the latest conversation that was asked for the lesson
    tries: int = 0
    file: str = ""  # the one that it amends
    text: str = ""  # never changes once it is proposed, so a button keeps what it showed
    outdates: str = ""  # the entry of that file that it replaces
    attempt: int | None = None  # the latest call that set about changing the file
    revision: int | None = None  # of the memory file, once it is kept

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

    async def latest(self) -> Lesson | None:
        return await self._one("true ORDER BY id DESC")
