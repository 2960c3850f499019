"""`/task` and `/board`."""

import re

from bot.channels.commands.base import Ask, Command
from bot.home.text import as_data, visible
from bot.store.board import Task
from bot.work.board import planning, tasks, view

NUMBERED = re.compile(r"[#＃]?(\d{1,17})(?:[\s:：]+(.*))?", re.DOTALL)


async def task(ask: Ask) -> None:
    """`/task [#LABEL] TEXT`, or `/task NUMBER [cancel | retry | COMMENT]`."""
    if not (numbered := NUMBERED.fullmatch(ask.argument.strip())):
        await _post(ask)
    elif not (found := await ask.tx.tasks.find(int(numbered[1]))):
        ask.say("board.no_task", id=numbered[1])
    elif numbered[2]:
        await _act(ask, found, numbered[2])
    else:
        actions = ["retry"] * (found.state == "blocked")
        actions += ["cancel"] * (found.state != "done" and not found.cancelled)
        lines = await view.one(ask.tx, ask.home, found)
        ask.lines([*map(visible, lines)], buttons=tasks.buttons(ask.home, found, actions))


async def _post(ask: Ask) -> None:
    """In a reply, the quoted text follows the task."""
    home, event = ask.home, ask.event
    labels, words = tasks.labelled(ask.argument)
    if not words:
        known = dict.fromkeys([*home.settings.board.labels, *home.personas, *home.pipelines])
        ask.say("board.usage", labels=" ".join(f"#{name.lstrip('#')}" for name in known))
        return
    quote = as_data("the chat", quoted) if (quoted := event.extra.get("quote")) else ""
    posted = await tasks.post(
        ask.tx, home, words, quote, labels=labels, place=event.place, voice=event.persona
    )
    lines = [home.say("board.posted", id=posted.id, title=posted.title)]
    if labels and not planning.target(home, labels):
        lines.append(home.say("board.no_label", labels=", ".join(labels)))
    ask.lines(lines, buttons=tasks.buttons(home, posted, ["cancel"]))


async def _act(ask: Ask, found: Task, words: str) -> None:
    """A Retry button outlives its moment, so it never reopens what has been done since."""
    tx, home, about = ask.tx, ask.home, {"id": found.id, "title": found.title}
    verb = words.lower().rstrip(".!")
    if verb not in ("cancel", "retry"):
        await tasks.comment(tx, home, found, words)
        ask.say("board.reopened" if found.over else "board.commented", **about)
    elif verb == "cancel" and await tasks.cancel(tx, home, found):
        ask.say("board.did_cancel", **about)
    elif verb == "retry" and found.state == "blocked":
        await tasks.retry(tx, found)
        ask.say("board.reopened", **about)
    else:
        ask.mention("board.unchanged", id=found.id, state=view.state(home, found))


async def board(ask: Ask) -> None:
    ask.lines([*map(visible, await view.board(ask.tx, ask.home))])


COMMANDS = (Command("task", task), Command("board", board))
