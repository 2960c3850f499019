"""`/task` and `/board`."""

import re

from bot.agent import pauses
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.text import as_data, visible
from bot.store.board import Task
from bot.store.payloads import AmbiguousPayload
from bot.store.rows import Button
from bot.work.board import ambiguous, dependencies, pausing, planning, tasks, view
from bot.work.lessons import corrections

VERBS = ("cancel", "retry", "pause", "resume")
NUMBERED = re.compile(
    r"[#＃]?(?P<number>\d{1,17})(?:(?P<colon>\s*(?::(?!\d)|：)\s*)|\s+|\Z)(?P<words>.*)", re.DOTALL
)


async def task(invocation: Invocation) -> None:
    """Handle `/task [#LABEL] [after NUMBERS:] TEXT`, and what names a task by its number.

    `/task NUMBER [pause | resume | cancel | retry]` shows or changes one, `/task NUMBER: TEXT` is a
    comment, and `/task NUMBER after NUMBERS` makes it wait. A number followed by other words may
    as well open a new task, so the owner is asked.
    """
    typed = invocation.argument.strip()
    if not (numbered := NUMBERED.fullmatch(typed)):
        await post(invocation, typed)
        return
    found, words = await invocation.tx.tasks.find(int(numbered["number"])), numbered["words"]
    verb = words.lower().rstrip(".!")
    after = None if numbered["colon"] else dependencies.ALONE.fullmatch(verb)
    may_be_new = bool(words) and not numbered["colon"] and verb not in VERBS and not after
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
    elif after:
        await _wait_for(invocation, found, dependencies.numbers_in(after[1] or ""))
    elif verb in ("cancel", "retry"):
        await _act(invocation, found, verb)
    elif verb in ("pause", "resume"):
        act = pausing.pause if verb == "pause" else pausing.resume
        said = invocation.home.say(await act(invocation.tx, found))
        buttons = _resume_button(invocation, await invocation.tx.tasks.get(found.id))
        invocation.say_lines([said], buttons=buttons, task=found.id)
    else:
        await comment(invocation, found, words)


async def post(invocation: Invocation, typed: str) -> None:
    """Post a task, routed by the #labels that open it. In a reply, the quoted text follows it."""
    home, event = invocation.home, invocation.event
    labels, numbers, words = dependencies.split_opening(typed)
    if not words:
        known = dict.fromkeys([*home.settings.board.labels, *home.personas, *home.pipelines])
        listed = " ".join(f"#{name.lstrip('#')}" for name in known)
        invocation.say_lines([home.say("board.usage", labels=listed), home.say("waiting.usage")])
        return
    try:
        needs = await dependencies.checked(invocation.tx, numbers)
    except dependencies.CannotWaitError as error:
        invocation.say(error.why)
        return
    posted = await tasks.post(
        invocation.tx,
        home,
        words,
        _quote(invocation),
        labels=labels,
        place=event.place,
        voice=event.persona,
        needs=needs,
    )
    lines = await view.posted(invocation.tx, home, posted)
    if labels and not planning.target(home, labels):
        lines.append(home.say("board.no_label", labels=", ".join(labels)))
    invocation.say_lines(lines, buttons=tasks.buttons(home, posted, ["cancel"]), task=posted.id)


def _quote(invocation: Invocation) -> str:
    quoted = invocation.event.extra.get("quote")
    return as_data("the chat", quoted) if quoted else ""


async def comment(invocation: Invocation, found: Task, words: str) -> None:
    await corrections.note_task_comment(invocation.tx, found, words, invocation.event.place)
    await tasks.comment(invocation.tx, invocation.home, found, words)
    lines = [invocation.home.say(tasks.commented(found))]
    if await pauses.task_is_paused(invocation.tx, found):
        lines.append(invocation.home.say("waiting.still_paused"))
    invocation.say_lines(lines, buttons=_resume_button(invocation, found), task=found.id)


async def _wait_for(invocation: Invocation, found: Task, numbers: list[int]) -> None:
    try:
        said = await dependencies.change(invocation.tx, found, numbers)
    except dependencies.CannotWaitError as error:
        said = error.why
    invocation.say_lines([invocation.home.say(said)], task=found.id)


def _resume_button(invocation: Invocation, found: Task) -> list[Button]:
    if not found.flow.paused:
        return []
    label = invocation.home.say("waiting.resume", id=found.id)
    return [Button(label=label, command=f"/task {found.id} resume")]


async def _show(invocation: Invocation, found: Task) -> None:
    actions = ["retry"] if found.state == "blocked" else []
    if found.state != "done" and not found.cancelled:
        actions.append("cancel")
    lines = await view.one(invocation.tx, invocation.home, found)
    buttons = [*_resume_button(invocation, found), *tasks.buttons(invocation.home, found, actions)]
    if not found.over and not found.flow.paused:
        label = invocation.home.say("waiting.pause")
        buttons.insert(0, Button(label=label, command=f"/task {found.id} pause"))
    invocation.say_lines([*map(visible, lines)], buttons=buttons, task=found.id)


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
    """Handle `/board [pause | resume]`."""
    tx, home = invocation.tx, invocation.home
    verb = invocation.argument.strip().lower().rstrip(".!")
    if not verb:
        lines = [*map(visible, await view.board(tx, home))]
    elif verb == "pause":
        lines = [home.say(await pausing.pause_board(tx))]
    elif verb == "resume":
        lines = [home.say(await pausing.resume_board(tx))]
    else:
        lines = [home.say("waiting.board_usage")]
    invocation.say_lines(lines, buttons=await pausing.board_buttons(tx, home))


COMMANDS = (ChatCommand("task", task), ChatCommand("board", board))
