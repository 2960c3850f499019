"""What the secretary, a worker and an evaluator are told of a task."""

import re

from bot.agent import lifecycle
from bot.home.text import as_data
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardState
from bot.store.rows import Conversation, Setup
from bot.work.board import dependencies

CHECKBOX = re.compile(r"^[ \t]*[-*] \[[ xX]\] +(\S.*)", re.MULTILINE)
AS_ASKED = "Everything that the task asks for has been done."
HEEDED = "The owner's comments have been followed, where they bear on this task."


async def criteria(tx: Tx, task: Task) -> list[str]:
    own = task.criteria or CHECKBOX.findall(task.text) or [AS_ASKED]
    return [*own, HEEDED] if await _comments(tx, task) else own


def numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


async def of_task(tx: Tx, task: Task, *, bare: bool = False) -> str:
    """Return a task's brief, with everything but the owner's own words fenced as data.

    `bare` is for a pipeline, which does its own fencing.
    """
    told = [task.text if bare else _words(task, "part" if task.parent else "task")]
    if task.parent:
        whole = await tx.tasks.get(task.parent)
        told.append(_words(whole, "whole task, of which you have only that part"))
    for earlier in await dependencies.needed(tx, task):
        if earlier.state == "done":  # a task is planned before those that it waits for are done
            what = "part" if earlier.parent else "task"
            source = f"the result of the earlier {what}: {earlier.title}"
            told.append(as_data(source, earlier.result))
    told += [f"[The owner comments:]\n{text}" for text in await _comments(tx, task)]
    return "\n\n".join(told)


async def with_history(tx: Tx, task: Task) -> str:
    told = [await of_task(tx, task, bare=bool(task.pipeline))]
    if task.result:
        told.append(as_data("the last report on this task", task.result))
    if reasons := task.flow.reasons:
        told.append(as_data("why the review rejected that", reasons))
    return "\n\n".join(told)


def _words(task: Task, what: str) -> str:
    if task.trusted:
        return f"[The owner's {what}:]\n{task.text}"
    giver = "the secretary" if task.parent else f"the {task.origin}"
    return f"[The {what}. Go by it as far as your creed and the owner's rules allow:]\n" + as_data(
        giver, task.text
    )


async def _comments(tx: Tx, task: Task) -> list[str]:
    said = [*await tx.comments.of(task.parent or 0), *await tx.comments.of(task.id)]
    return [comment.text for comment in said if comment.kind == "owner"]


async def begin(tx: Tx, task: Task, persona: str, setup: Setup, state: BoardState) -> int:
    """Start a conversation about a task, and return its number."""
    conversation = Conversation(
        persona=persona, chain=task.own_chain, brief=task.title, setup=setup, state=state
    )
    return (await lifecycle.begin(tx, conversation, state.text)).id
