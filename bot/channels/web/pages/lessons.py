"""The Lessons page: what the personas propose, and what the owner made of earlier proposals."""

from functools import partial

from aiohttp import web

from bot.channels.web.pages.browsing import number, show
from bot.channels.web.view import runtime
from bot.store.lessons import LessonStatus
from bot.store.listings import page_of
from bot.team import lesson_messages

routes = web.RouteTableDef()


@routes.get("/lessons")
async def page(request: web.Request) -> web.Response:
    rt = runtime(request)
    drafted = set(LessonStatus) - {LessonStatus.NOTED, LessonStatus.NOTHING}
    rows = await rt.journal.read.lessons.having(*drafted)
    rows.sort(key=lambda row: (row.status is not LessonStatus.PROPOSED, -row.id))
    return await show(
        request,
        "lessons.html",
        page=page_of(rows, number(request, "page", 1)),
        unread=len(await rt.journal.read.lessons.having(LessonStatus.NOTED)),
        choices=lesson_messages.CHOICES,
        diff=lesson_messages.diff,
        cause=partial(lesson_messages.cause, rt.home, limit=300),
        file_name=partial(lesson_messages.file_name, rt.home),
    )
