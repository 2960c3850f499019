"""What opens the digest: the results and cards that wait for the owner, and what is held up."""

from dataclasses import dataclass, field

from bot.agent import pauses
from bot.gate import cards
from bot.home.home import Home
from bot.home.text import age, clip, visible
from bot.store.journal import Tx
from bot.store.lessons import LessonStatus
from bot.store.rows import Button
from bot.team import activity, lesson_messages, result_messages


@dataclass(frozen=True)
class DigestEntry:
    """A line of the digest, with the buttons that act on it."""

    text: str
    buttons: list[Button] = field(default_factory=list)


async def results(tx: Tx, home: Home) -> list[DigestEntry]:
    """List the results of isolated work that wait for a decision, oldest first."""
    entries = [_result(home, result) for result in await result_messages.waiting(tx, home)]
    return _headed(home, "waiting.results", entries)


def _result(home: Home, result: result_messages.Waiting) -> DigestEntry:
    """Word a result. Its buttons are those of its own message, each labelled with its number."""
    branch, verdict = result.branch, result.verdict
    mark, tests = "✅", clip(verdict.tests, 120)
    if verdict.failed:
        mark, tests = "❌", home.say("waiting.result_failed", tests=tests)
    elif verdict.unchecked:
        mark, tests = "⚠️", home.say("waiting.result_unchecked", tests=tests)
    about = {"id": branch.id, "persona": branch.persona, "title": clip(branch.title, 80)}
    text = home.say("waiting.result", mark=mark, tests=tests, **about)

    first, *others = result.buttons
    title = visible(clip(branch.title, 24))
    label = home.say(
        "waiting.result_first_button", action=first["label"], id=branch.id, title=title
    )
    buttons = [Button(label=label, command=first["command"], wide=True)]
    for other in others:
        label = home.say("waiting.result_button", action=other["label"], id=branch.id)
        buttons.append(Button(label=label, command=other["command"]))
    return DigestEntry(visible(text), buttons)


async def waiting(tx: Tx, home: Home) -> list[DigestEntry]:
    """List the open cards, oldest first.

    A line shows only a summary. So its button brings up the whole card, and never decides it.
    """
    entries = []
    for number, card in enumerate(await tx.cards.waiting(), 1):
        since = age(tx.now() - card.at)
        text = home.say(
            "digest.card", number=number, persona=card.persona, action=card.summary, age=since
        )
        label = home.say("digest.open_card", number=number)
        entries.append(
            DigestEntry(text, [Button(label=label, command=f"/show {cards.handle(card)}")])
        )
    return _headed(home, "digest.waiting", entries)


async def blocked(tx: Tx, home: Home, looping: list[int]) -> list[DigestEntry]:
    """List the blocked tasks, and those of the `looping` chains that a loop limit still holds."""
    entries = []
    board = await tx.tasks.board(tx.now())
    stuck = {task.id: task for task in board if task.state == "blocked"}
    for task in stuck.values():
        if task.parent not in stuck:  # otherwise the whole task's line names this part
            about = {"id": task.id, "title": clip(task.title, 80), "why": clip(task.reason, 160)}
            label = home.say("digest.retry_task", id=task.id)
            button = Button(label=label, command=f"/task {task.id} retry")
            entries.append(DigestEntry(visible(home.say("digest.blocked_task", **about)), [button]))
    for chain in [await tx.chains.get(number) for number in looping]:
        if chain.state.refused and not chain.stopped:
            work = activity.name(home, chain.state.refused)
            label = home.say("digest.continue", chain=chain.id)
            button = Button(label=label, command=f"/continue {chain.id}")
            entries.append(
                DigestEntry(visible(home.say("digest.held", chain=chain.id, work=work)), [button])
            )
    return _headed(home, "digest.blocked", entries)


async def paused(tx: Tx, home: Home) -> list[DigestEntry]:
    """List what the owner has paused, so that it is not forgotten."""
    entries = []
    if await pauses.board_is_paused(tx):
        button = Button(label=home.say("waiting.resume_board"), command="/board resume")
        entries.append(DigestEntry(home.say("waiting.board_paused"), [button]))
    for task in await tx.tasks.unfinished():
        if task.flow.paused:
            text = home.say("waiting.task_paused", id=task.id, title=clip(task.title, 80))
            label = home.say("waiting.resume", id=task.id)
            button = Button(label=label, command=f"/task {task.id} resume")
            entries.append(DigestEntry(visible(text), [button]))
    return entries


async def lessons(tx: Tx, home: Home, place: str) -> list[DigestEntry]:
    """List the newest proposed lessons. Each is shown whole, so its button can keep it."""
    found = await lesson_messages.visible_at(tx, place, LessonStatus.PROPOSED)
    if not found:
        return []
    entries = [DigestEntry(home.say("lesson.waiting", count=len(found)))]
    for lesson in found[-lesson_messages.PAGE :]:
        text = f"{lesson_messages.heading(home, lesson)}\n{lesson_messages.diff(lesson)}"
        entries.append(DigestEntry(text, lesson_messages.buttons(home, lesson)))
    if older := found[: -lesson_messages.PAGE]:
        entries.append(DigestEntry(home.say("lesson.more", count=len(older))))
    return entries


def _headed(home: Home, heading: str, entries: list[DigestEntry]) -> list[DigestEntry]:
    return [DigestEntry(home.say(heading, count=len(entries))), *entries] if entries else []
