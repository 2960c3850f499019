"""`/task` and `/board`."""

import re

from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.text import as_data, visible
from bot.store.board import Task
from bot.store.payloads import AmbiguousPayload
from bot.work.board import ambiguous, planning, tasks, view

NUMBERED = re.compile(
    r"[#＃]?(?P<number>\d{1,17})(?:(?P<colon>\s*(?::(?!\d)|：)\s*)|\s+|\Z)(?P<words>.*)", re.DOTALL
)


async def task(invocation: Invocation) -> None:
    """Handle `/task [#LABEL] TEXT`, `/task NUMBER [cancel | retry]` or `/task NUMBER: COMMENT`.

    A number followed by other words may as well open a new task, so the owner is asked.
    """
    typed = invocation.argument.strip()
    if not (numbered := NUMBERED.fullmatch(typed)):
        await post(invocation, typed)
        return
    found, words = await invocation.tx.tasks.find(int(numbered["number"])), numbered["words"]
    verb = words.lower().rstrip(".!")
    may_be_new = bool(words) and not numbered["colon"] and verb not in ("cancel", "retry")
    if not found and may_be_new:
        await post(invocation, typed)
    elif not found:
        invocation.say("board.no_task", id=numbered["number"])
    elif may_be_new:
        meant = AmbiguousPayload(task=found.id, comment=words, title=typed, body=_quote(invocation))
        await ambiguous.ask(
            invocation.tx,
            invocation.home,
            invocation.event.place,
            invocation.event.persona,
            found,
            meant,
        )
    elif not words:
        await _show(invocation, found)
    elif verb in ("cancel", "retry"):
        await _act(invocation, found, verb)
    else:
        await comment(invocation, found, words)


async def post(invocation: Invocation, typed: str) -> None:
    """Post a task, routed by the #labels that open it. In a reply, the quoted text follows it."""
    home, event = invocation.home, invocation.event
    labels, words = tasks.labelled(typed)
    if not words:
        known = dict.fromkeys([*home.settings.board.labels, *home.personas, *home.pipelines])
        invocation.say("board.usage", labels=" ".join(f"#{name.lstrip('#')}" for name in known))
        return
    posted = await tasks.post(
        invocation.tx,
        home,
        words,
        _quote(invocation),
        labels=labels,
        place=event.place,
        voice=event.persona,
    )
    lines = [home.say("board.posted", id=posted.id, title=posted.title)]
    if labels and not planning.target(home, labels):
        lines.append(home.say("board.no_label", labels=", ".join(labels)))
    invocation.say_lines(lines, buttons=tasks.buttons(home, posted, ["cancel"]), task=posted.id)


def _quote(invocation: Invocation) -> str:
    quoted = invocation.event.extra.get("quote")
    return as_data("the chat", quoted) if quoted else ""


async def comment(invocation: Invocation, found: Task, words: str) -> None:
    await tasks.comment(invocation.tx, invocation.home, found, words)
    invocation.say_lines([invocation.home.say(tasks.commented(found))], task=found.id)


async def _show(invocation: Invocation, found: Task) -> None:
    actions = ["retry"] if found.state == "blocked" else []
    if found.state != "done" and not found.cancelled:
        actions.append("cancel")
    lines = await view.one(invocation.tx, invocation.home, found)
    invocation.say_lines(
        [*map(visible, lines)],
        buttons=tasks.buttons(invocation.home, found, actions),
        task=found.id,
    )


async def _act(invocation: Invocation, found: Task, verb: str) -> None:
    """Cancel or retry. A Retry button outlives its moment, so it never reopens a done task."""
    tx, home, about = invocation.tx, invocation.home, {"id": found.id, "title": found.title}
    if verb == "cancel" and await tasks.cancel(tx, home, found):
        invocation.say("board.did_cancel", **about)
    elif verb == "retry" and found.state == "blocked":
        await tasks.retry(tx, found)
        invocation.say_lines([home.say("board.reopened", **about)], task=found.id)
    else:
        invocation.acknowledge("board.unchanged", id=found.id, state=view.state(home, found))


async def board(invocation: Invocation) -> None:
    invocation.say_lines([*map(visible, await view.board(invocation.tx, invocation.home))])


COMMANDS = (ChatCommand("task", task), ChatCommand("board", board))
