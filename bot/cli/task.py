"""`retinue task`. It only adds rows and reads them, so the service need not be running."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Annotated

from cyclopts import App, Parameter, validators

from bot.app import open_app
from bot.cli.common import Refusal, existing_home
from bot.home.encoding import decode_text
from bot.home.home import Home
from bot.home.text import visible
from bot.store import locks
from bot.store.board import Task
from bot.store.journal import Tx
from bot.work.board import dependencies, pausing, planning, tasks, view

task = App(name="task", help="Post, list, show, comment on and pause the board's tasks.")

MAX_INPUT_BYTES = 5 * tasks.MAX_CHARS
"""Four bytes a character, and room for a byte order mark and blank space at the ends."""

Number = Annotated[int, Parameter(validator=validators.Number(gte=1, lt=1 << 62))]
Word = Annotated[str, Parameter(allow_leading_hyphen=True)]


@task.command
def add(*words: Word, label: str = "", after: list[Number] | None = None) -> None:
    """Post a task. With `-` as its text, read that from standard input.

    Parameters
    ----------
    label
        A persona, a pipeline or a key of `board.labels`. Without it, the secretary assigns.
    after
        A task whose result it starts from. Repeat the option for several.
    """
    labels, numbers, text = dependencies.split_opening(_text(words))
    if given := label.lstrip("#"):
        labels = [given, *labels]

    async def work(tx: Tx, home: Home) -> list[str]:
        if not text:
            raise Refusal("Say what is to be done, after the label.")
        if labels and not planning.target(home, labels):
            raise Refusal(home.say("board.nobody", name=", ".join(labels)))
        needs = await dependencies.checked(tx, [*(after or []), *numbers])
        posted = await tasks.post(tx, home, text, labels=labels, origin="cli", needs=needs)
        return [*await view.posted(tx, home, posted), *_note_if_not_running(home)]

    _print(work)


@task.command(name="list")
def list_() -> None:
    """Show the board."""
    _print(lambda tx, home: view.board(tx, home, None))


@task.command
def show(number: Number) -> None:
    """Show a task with its criteria, comments and result."""

    async def work(tx: Tx, home: Home) -> list[str]:
        return await view.one(tx, home, await _find(tx, number))

    _print(work)


@task.command
def comment(number: Number, *words: Word) -> None:
    """Comment on a task. That reopens one that is blocked or done."""
    text = _text(words)

    async def work(tx: Tx, home: Home) -> list[str]:
        await tasks.leave_comment(tx, found := await _find(tx, number), text)
        return [
            home.say("board.commented", id=number, title=found.title),
            *_note_if_not_running(home),
        ]

    _print(work)


@task.command(name="after")
def after_(number: Number, *others: Number) -> None:
    """Have a task wait for others, and start from their results. With none, it waits no more."""

    async def work(tx: Tx, home: Home) -> list[str]:
        return [home.say(await dependencies.change(tx, await _find(tx, number), others))]

    _print(work)


@task.command
def pause(number: Number | None = None, /) -> None:
    """Pause a task or, with no number, the whole board."""

    async def work(tx: Tx, home: Home) -> list[str]:
        if number is None:
            return [home.say(await pausing.pause_board(tx))]
        return [home.say(await pausing.pause(tx, await _find(tx, number)))]

    _print(work)


@task.command
def resume(number: Number | None = None, /) -> None:
    """Resume a task or, with no number, the whole board."""

    async def work(tx: Tx, home: Home) -> list[str]:
        if number is None:
            said = await pausing.resume_board(tx)
        else:
            said = await pausing.resume(tx, await _find(tx, number))
        return [home.say(said), *_note_if_not_running(home)]

    _print(work)


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise Refusal(
            f"Standard input is past the limit of {tasks.MAX_CHARS:,} characters. "
            "Put the material in a workspace file and name that."
        )
    try:
        text = decode_text(data)
    except UnicodeDecodeError:
        raise Refusal("Standard input is not UTF-8.") from None
    if "\0" in text:
        raise Refusal("Standard input holds a NUL, as UTF-16 and binary files do; give UTF-8 text.")
    return text


def _text(words: tuple[str, ...]) -> str:
    text = _standard_input() if words == ("-",) else " ".join(words)
    if not 0 < len(text := text.replace("\r\n", "\n").strip()) <= tasks.MAX_CHARS:
        raise Refusal(f"Give a text of 1 to {tasks.MAX_CHARS:,} characters.")
    return text


async def _find(tx: Tx, number: int) -> Task:
    if not (found := await tx.tasks.find(number)):
        raise Refusal(f"There is no task {number}. `retinue task list` shows the board.")
    return found


def _note_if_not_running(home: Home) -> list[str]:
    return [] if locks.is_served(home.root) else ["It waits until `retinue run` is started."]


def _print(work: Callable[[Tx, Home], Awaitable[list[str]]]) -> None:
    async def run() -> list[str]:
        async with open_app(existing_home()) as app, app.rt.journal.write() as tx:
            try:
                return await work(tx, app.rt.home)
            except dependencies.CannotWaitError as error:
                raise Refusal(app.rt.home.say(error.why)) from None

    print(visible("\n".join(asyncio.run(run()))))
