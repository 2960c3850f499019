"""`/task` and `/board`."""

import re

from bot.channels.commands.base import Ask, Command
from bot.home.text import as_data, visible
from bot.store.board import Task
from bot.store.payloads import AmbiguousPayload
from bot.work.board import ambiguous, planning, tasks, view

NUMBERED = re.compile(
    r"[#＃]?(?P<number>\d{1,17})(?:(?P<colon>\s*(?::(?!\d)|：)\s*)|\s+|\Z)(?P<words>.*)", re.DOTALL
)


async def task(ask: Ask) -> None:
    """`/task [#LABEL] TEXT`, `/task NUMBER [cancel | retry]` or `/task NUMBER: COMMENT`.

    A number followed by other words may as well open a new task, so the owner is asked.
    """
    typed = ask.argument.strip()
    if not (numbered := NUMBERED.fullmatch(typed)):
        await post(ask, typed)
        return
    found, words = await ask.tx.tasks.find(int(numbered["number"])), numbered["words"]
    verb = words.lower().rstrip(".!")
    may_be_new = bool(words) and not numbered["colon"] and verb not in ("cancel", "retry")
    if not found and may_be_new:
        await post(ask, typed)
    elif not found:
        ask.say("board.no_task", id=numbered["number"])
    elif may_be_new:
        meant = AmbiguousPayload(task=found.id, comment=words, title=typed, body=_quote(ask))
        await ambiguous.ask(ask.tx, ask.home, ask.event.place, ask.event.persona, found, meant)
    elif not words:
        await _show(ask, found)
    elif verb in ("cancel", "retry"):
        await _act(ask, found, verb)
    else:
        await comment(ask, found, words)


async def post(ask: Ask, typed: str) -> None:
    """Post a task, routed by the #labels that open it. In a reply, the quoted text follows it."""
    home, event = ask.home, ask.event
    labels, words = tasks.labelled(typed)
    if not words:
        known = dict.fromkeys([*home.settings.board.labels, *home.personas, *home.pipelines])
        ask.say("board.usage", labels=" ".join(f"#{name.lstrip('#')}" for name in known))
        return
    posted = await tasks.post(
        ask.tx, home, words, _quote(ask), labels=labels, place=event.place, voice=event.persona
    )
    lines = [home.say("board.posted", id=posted.id, title=posted.title)]
    if labels and not planning.target(home, labels):
        lines.append(home.say("board.no_label", labels=", ".join(labels)))
    ask.lines(lines, buttons=tasks.buttons(home, posted, ["cancel"]))


def _quote(ask: Ask) -> str:
    quoted = ask.event.extra.get("quote")
    return as_data("the chat", quoted) if quoted else ""


async def comment(ask: Ask, found: Task, words: str) -> None:
    await tasks.comment(ask.tx, ask.home, found, words)
    ask.say(tasks.commented(found))


async def _show(ask: Ask, found: Task) -> None:
    actions = ["retry"] if found.state == "blocked" else []
    if found.state != "done" and not found.cancelled:
        actions.append("cancel")
    lines = await view.one(ask.tx, ask.home, found)
    ask.lines([*map(visible, lines)], buttons=tasks.buttons(ask.home, found, actions))


async def _act(ask: Ask, found: Task, verb: str) -> None:
    """Cancel or retry. A Retry button outlives its moment, so it never reopens a done task."""
    tx, home, about = ask.tx, ask.home, {"id": found.id, "title": found.title}
    if verb == "cancel" and await tasks.cancel(tx, home, found):
        ask.say("board.did_cancel", **about)
    elif verb == "retry" and found.state == "blocked":
        await tasks.retry(tx, found)
        ask.say("board.reopened", **about)
    else:
        ask.mention("board.unchanged", id=found.id, state=view.state(home, found))


async def board(ask: Ask) -> None:
    ask.lines([*map(visible, await view.board(ask.tx, ask.home))])


COMMANDS = (Command("task", task), Command("board", board))
