"""Lessons as the owner reads them, in a chat, the digest and the dashboard."""

from pathlib import PurePosixPath

from bot.home.home import Home
from bot.home.text import Span, clip, visible
from bot.memory import TEAM
from bot.memory.quotes import body
from bot.store.journal import Tx
from bot.store.lessons import Lesson, LessonStatus, memory_of
from bot.store.rows import Button, Post

PAGE = 5
CHOICES = {LessonStatus.PROPOSED: ("keep", "refuse"), LessonStatus.KEPT: ("undo",)}
"""What the owner can do with a lesson, by its status."""


def file_name(home: Home, lesson: Lesson) -> str:
    """Name a lesson's file in the owner's words."""
    if (name := memory_of(lesson.file)) is None:
        return home.say("lesson.in_skill", name=PurePosixPath(lesson.file).parent.name)
    return home.say("lesson.in_rules" if name == TEAM else "lesson.in_memory", name=name)


def cause(home: Home, lesson: Lesson, limit: int = 80) -> str:
    """Say which correction a lesson comes from."""
    text = home.say(f"lesson.after_{lesson.kind}", work=clip(lesson.title, limit))
    if lesson.said:
        text += home.say("lesson.you_said", words=clip(lesson.said, limit))
    return visible(text)


def diff(lesson: Lesson) -> str:
    """Return the whole change: the entry that goes, if any, and the one that comes."""
    gone = [f"- {' '.join(body(lesson.outdates).split())}"] if lesson.outdates else []
    return visible("\n".join([*gone, f"+ {lesson.text}"]))


def heading(home: Home, lesson: Lesson) -> str:
    return home.say(
        "lesson.heading", id=lesson.id, persona=lesson.persona, file=file_name(home, lesson)
    )


def already(home: Home, lesson: Lesson) -> str:
    return home.say("lesson.already", id=lesson.id, status=home.say(f"lesson.is_{lesson.status}"))


def buttons(home: Home, lesson: Lesson) -> list[Button]:
    return [
        Button(
            label=home.say(f"lesson.{choice}_numbered", id=lesson.id),
            command=f"/lesson {choice} {lesson.id}",
        )
        for choice in CHOICES.get(lesson.status, ())
    ]


async def visible_at(tx: Tx, place: str, status: LessonStatus) -> list[Lesson]:
    return [lesson for lesson in await tx.lessons.having(status) if lesson.is_visible_at(place)]


async def proposed(tx: Tx, home: Home, place: str, persona: str, after: int = 0) -> Post:
    """Build a page of the lessons that wait for the owner, oldest first."""
    found = [row for row in await visible_at(tx, place, LessonStatus.PROPOSED) if row.id > after]
    spans, offered = _page(home, found, "lesson.waiting", "lesson.none", "/lessons after")
    if unread := await visible_at(tx, place, LessonStatus.NOTED):
        spans.append(Span("plain", "\n\n" + home.say("lesson.unread", count=len(unread))))
    if await visible_at(tx, place, LessonStatus.KEPT):
        offered.append(Button(label=home.say("lesson.show_kept"), command="/lessons kept"))
    return Post(place=place, persona=persona, body=spans, buttons=offered)


async def kept(tx: Tx, home: Home, place: str, persona: str, before: int | None = None) -> Post:
    """Build a page of the lessons that were kept, newest first."""
    found = (await visible_at(tx, place, LessonStatus.KEPT))[::-1]
    found = [row for row in found if before is None or row.id < before]
    spans, offered = _page(home, found, "lesson.kept", "lesson.none_kept", "/lessons kept")
    return Post(place=place, persona=persona, body=spans, buttons=offered)


def _page(
    home: Home, found: list[Lesson], title: str, empty: str, onward: str
) -> tuple[list[Span], list[Button]]:
    if not found:
        return [Span("plain", home.say(empty))], []
    spans, offered = [Span("bold", home.say(title, count=len(found)))], []
    for lesson in found[:PAGE]:
        about = f"\n\n{heading(home, lesson)}\n{cause(home, lesson)}\n"
        spans += [Span("plain", about), Span("diff", diff(lesson))]
        offered += buttons(home, lesson)
    if found[PAGE:]:
        command = f"{onward} {found[PAGE - 1].id}"
        offered.append(Button(label=home.say("card.next"), command=command))
    return spans, offered
