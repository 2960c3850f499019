"""Keep, Refuse and Undo: one operation, so that taps are carried out in their order."""

import asyncio
from typing import Any, Literal

from bot.agent import operations
from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import visible
from bot.store.journal import Tx
from bot.store.lessons import Lesson, LessonStatus
from bot.team import lesson_messages
from bot.tools.base import Args, Context, Result
from bot.work.lessons import amending
from bot.work.lessons.amending import FileChangedError

Choice = Literal["keep", "refuse", "undo"]
APPLIES_TO: dict[Choice, LessonStatus] = {
    "keep": LessonStatus.PROPOSED,
    "refuse": LessonStatus.PROPOSED,
    "undo": LessonStatus.KEPT,
}


class DecisionArgs(Args):
    lesson: int
    choice: Choice


async def start(
    tx: Tx, home: Home, lesson: Lesson, choice: Choice, *, persona: str, place: str
) -> None:
    """Record the owner's choice. A second tap while it is under way adds nothing."""
    await operations.start(
        tx,
        DecideLesson,
        DecisionArgs(lesson=lesson.id, choice=choice),
        title=home.say(f"lesson.{choice}_numbered", id=lesson.id),
        persona=persona,
        place=place,
        queues=["lessons"],
    )


class DecideLesson(operations.OperationTool[DecisionArgs]):
    """Changes the lesson's file, and then its status.

    The call is recorded on the lesson before the file changes. After a crash it runs again, and
    that record says that a file which is already as wanted is its own work.
    """

    name = "decide_lesson"
    description = "Keep, refuse or undo a lesson."
    args = DecisionArgs
    repeatable = True
    after_interruption = Phrase("lesson.interrupted")

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt

    async def run(self, args: DecisionArgs, context: Context) -> Result:
        home, lesson = context.home, await context.journal.read.lessons.get(args.lesson)
        if lesson.status is not APPLIES_TO[args.choice]:
            is_repeat = lesson.attempt == context.call.id  # the owner has been told
            return Result("" if is_repeat else lesson_messages.already(home, lesson))
        try:
            if args.choice == "keep":
                await self._keep(lesson, context)
            elif args.choice == "undo":
                await self._undo(lesson, context)
            else:
                await _conclude(lesson, context, LessonStatus.REFUSED)
        except FileChangedError as changed:
            await _conclude(lesson, context, LessonStatus.OUTDATED, key=changed.key)
        except OSError as error:
            why = error.strerror or error
            return Result(home.say("lesson.unwritable", file=lesson.file, error=why))
        return Result("")

    async def _keep(self, lesson: Lesson, context: Context) -> None:
        if await self._is_in_file(lesson, context) and lesson.attempt is None:
            raise FileChangedError("lesson.there_already")  # and so it is not ours to undo
        await _record_attempt(lesson, context)
        revision = await amending.add(self._rt, lesson, context.call.id)
        if revision is None and lesson.attempt:  # an earlier tap was stopped after it had written
            revision = await context.journal.read.revisions.made_by(lesson.attempt)
        await _conclude(lesson, context, LessonStatus.KEPT, revision=revision and revision.id)

    async def _undo(self, lesson: Lesson, context: Context) -> None:
        is_in_file = await self._is_in_file(lesson, context)
        is_repeat = lesson.attempt == context.call.id
        await _record_attempt(lesson, context)
        try:
            await amending.remove(self._rt, lesson)
        except FileChangedError:
            if is_in_file or not is_repeat:
                raise
        await _conclude(lesson, context, LessonStatus.UNDONE)

    async def _is_in_file(self, lesson: Lesson, context: Context) -> bool:
        if not amending.is_in_use(context.home, lesson.file):
            raise FileChangedError("lesson.out_of_use")
        document = await amending.read(self._rt, lesson.file)
        return await asyncio.to_thread(amending.holds, document, lesson.text)


async def _record_attempt(lesson: Lesson, context: Context) -> None:
    await context.journal.write_with_retry(
        lambda tx: tx.lessons.change(lesson, attempt=context.call.id)
    )


async def _conclude(
    lesson: Lesson, context: Context, status: LessonStatus, key: str = "", **more: Any
) -> None:
    """Set a lesson's status and tell the owner, in one transaction."""
    home, call = context.home, context.call

    async def record(tx: Tx) -> None:
        row = await tx.lessons.change(lesson, status=status, attempt=call.id, **more)
        await tx.outbox.withdraw_buttons(f"/lesson * {row.id}", since=row.at)
        text = home.say(
            key or f"lesson.now_{status}", id=row.id, file=lesson_messages.file_name(home, row)
        )
        place = (await tx.chains.get(call.chain)).place
        buttons = lesson_messages.buttons(home, row)
        told = visible(f"{text}\n{row.text}")
        await tx.outbox.say(place, call.persona, told, buttons=buttons, tone="quiet")

    await context.journal.write_with_retry(record)
