"""The board and one task, as lines for a chat or a terminal."""

from bot.home.home import Home
from bot.home.text import clip
from bot.store.board import STATES, Task
from bot.store.journal import Tx
from bot.work.board import briefs, pausing, tasks, waiting

DONE_SECONDS = 3 * 86400
EACH = 15


def state(home: Home, task: Task) -> str:
    if task.unchecked:
        return home.say("board.done_unchecked")
    return home.say("board.cancelled" if task.cancelled else f"board.{task.state}")


def _line(task: Task) -> str:
    who = task.pipeline or task.assignee
    number = f"{task.id} ↳{task.parent}" if task.parent else task.id
    text = f"{number} {clip(task.title, 70)}"
    return f"{text} · {who}" if who else text


async def _entry(tx: Tx, home: Home, task: Task, busy: list[Task]) -> str:
    """Return a task's line under the heading of its state, with what that heading leaves out."""
    more = state(home, task) if task.unchecked else await waiting.doing(tx, home, task, busy)
    return f"{_line(task)} · {more}" if more else _line(task)


async def board(tx: Tx, home: Home, each: int | None = EACH) -> list[str]:
    everything, lines = await tx.tasks.board(tx.now() - DONE_SECONDS), []
    busy = await waiting.busy(tx, await tx.tasks.unfinished())
    for column in STATES:
        found = [task for task in everything if task.state == column]
        if shown := (found[::-1] if column == "done" else found)[:each]:
            lines += ["", home.say(f"board.{column}")]
            lines += [await _entry(tx, home, task, busy) for task in shown]
        if hidden := len(found) - len(shown):
            lines.append(home.say("board.more", count=hidden))
    return [*await pausing.board_notice(tx, home), *(lines[1:] or [home.say("board.empty")])]


async def posted(tx: Tx, home: Home, task: Task) -> list[str]:
    """Confirm a new task, with what will keep it from starting."""
    lines = [home.say("board.posted", id=task.id, title=task.title)]
    if task.needs:
        ids = ", ".join(map(str, task.needs))
        lines.append(home.say("waiting.starts_after", id=task.id, ids=ids))
    return [*lines, *await pausing.board_notice(tx, home)]


async def one(tx: Tx, home: Home, task: Task) -> list[str]:
    lines = [f"{_line(task)} · {state(home, task)}", *filter(None, [task.body])]
    if not task.over:
        busy = await waiting.busy(tx, await tx.tasks.unfinished())
        lines.insert(1, await waiting.doing(tx, home, task, busy))
    if task.criteria:
        lines += ["", home.say("board.criteria"), briefs.numbered(task.criteria)]
    if parts := await tasks.parts(tx, task):
        lines += ["", *(f"{_line(part)} · {state(home, part)}" for part in parts)]
    for said in await tx.comments.of(task.id):
        lines += ["", f"{home.local(said.at):%m-%d %H:%M} {said.author}: {said.text}"]
    if task.result and task.state != "done":
        lines += ["", home.say("board.last_report"), task.result]
    return lines
