"""What the owner can do to a task, and how a task ends. All in the caller's transaction.

Mirrors call `post`, `comment` and `cancel`, and read the rows: `state`, and the comments in order.
A top-level task gets one `result` comment each time it is done, and a `note` when it is blocked.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bot.agent import lifecycle
from bot.gate import cards
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.store.board import Comment, Task
from bot.store.journal import Tx
from bot.store.kinds import RunState
from bot.store.payloads import OfferPayload
from bot.store.rows import OWNER, Button, Chain, Conversation, ConversationOutcome, File, Post
from bot.team import questions
from bot.team.notices import notify
from bot.work.pipeline import steering
from bot.work.pipeline.run import Run

KIND = "board"
"""Of a task's chain, its worker's conversation, its offer of grants and its notices."""
UNHEEDED = "board:comment:"
TITLE_CHARS = 120
MAX_CHARS = 50_000
LABELS = re.compile(r"(?:\s*[#＃](?!\d+\b)[^\s#＃:：,，]+[:：,，]?)*")


def labelled(typed: str) -> tuple[list[str], str]:
    """Split a text into its opening #labels and the rest. A number such as #123 is no label."""
    opening = next(LABELS.finditer(typed))[0]
    return re.findall(r"[^\s#＃:：,，]+", opening), typed[len(opening) :].strip()


async def post(
    tx: Tx,
    home: Home,
    title: str,
    body: str = "",
    *,
    labels: Sequence[str] = (),
    origin: str = "chat",
    key: str | None = None,
    place: str = OWNER,
    voice: str = "",
    trusted: bool = True,
    needs: Sequence[int] = (),
) -> Task:
    """Add a task, which the next tick takes up. A `key` seen before gives the earlier task.

    `title` may be the whole text: its first line is then the title. `trusted` says that the words
    are the owner's own. Only a task from `chat` has its result sent to its `place`.
    """
    if key and (earlier := await tx.tasks.keyed(key)):
        return earlier
    text = tx.session.redact(f"{title.strip()}\n\n{body}").strip()
    first, _, rest = text.partition("\n")
    task = Task(
        title=clip(first, TITLE_CHARS),
        body=text if len(first) > TITLE_CHARS else rest.strip(),
        labels=list(labels),
        origin=origin,
        key=key,
        place=place,
        voice=voice or home.secretary.name,
        trusted=trusted,
        needs=list(needs),
        progress=tx.now(),
    )
    return await tx.tasks.add(task)


async def comment(
    tx: Tx,
    home: Home,
    task: Task,
    text: str,
    *,
    author: str = "owner",
    key: str | None = None,
    sources: Sequence[str] = (),
    files: Sequence[File] = (),
) -> Comment | None:
    """Add the owner's comment, which reaches the work in hand or reopens a finished task.

    A `key` seen before does nothing, and returns None.
    """
    if key and await tx.comments.keyed(key):
        return None
    said = Comment(task=task.id, author=author, kind="owner", text=tx.session.redact(text), key=key)
    await heed(tx, home, said := await tx.comments.add(said), sources, files)
    return said


def commented(task: Task) -> Phrase:
    """Return what the owner is told of a comment, given the task as it was before it."""
    return Phrase(
        "board.reopened" if task.over else "board.commented", id=task.id, title=task.title
    )


async def leave_comment(tx: Tx, task: Task, text: str) -> None:
    """Store a comment for the next tick to act on.

    This is for a process that does not advance turns, and so cannot interrupt one.
    """
    said = Comment(task=task.id, author="owner", kind="owner", text=tx.session.redact(text))
    await tx.key_values.set(f"{UNHEEDED}{(await tx.comments.add(said)).id}", True)


async def heed(
    tx: Tx, home: Home, said: Comment, sources: Sequence[str] = (), files: Sequence[File] = ()
) -> None:
    task = await tx.tasks.get(said.task)
    for one in [task, *await parts(tx, task)]:
        if not one.over and one.worker:
            await _pass_on(tx, home, one, said.text, sources, files)
    await retry(tx, task)


async def _pass_on(
    tx: Tx, home: Home, task: Task, text: str, sources: Sequence[str], files: Sequence[File]
) -> None:
    worker = await tx.conversations.get(task.worker or 0)
    await end_work(tx, home, task.reviewer, "dropped")
    text = f"[The owner comments on this task:]\n{text}"
    if worker.ended is not None:
        await move(tx, task, state="todo", worker=None, reviewer=None)
        return
    await move(tx, task, state="doing", reviewer=None)
    if isinstance(worker.state, RunState):
        await steering.tell(await Run.load(tx, home, worker.id), text, sources, files)
        return
    await questions.withdraw(tx, home, worker)
    await tx.calls.clear_denials(worker.own_chain)
    await tx.letters.send(worker, text, kind="owner", sources=list(sources), files=list(files))


async def retry(tx: Tx, task: Task) -> None:
    """Reopen whatever of a task is blocked, or all of it if it is done."""
    pieces = await parts(tx, task)
    if task.state == "done" or (pieces and all(part.state == "done" for part in pieces)):
        await _reopen(tx, task, parts=[])
    else:
        for one in [task, *pieces]:
            if one.state == "blocked" and (one is task or task.cancelled or not one.cancelled):
                await _reopen(tx, one)
    if task.parent and (parent := await tx.tasks.get(task.parent)).over:
        await _reopen(tx, parent, parts=sorted({*parent.flow.parts, task.id}))


async def _reopen(tx: Tx, task: Task, parts: list[int] | None = None) -> None:
    """Put a task back in `todo`, with those that were blocked for want of it.

    What was done or stopped gets a new chain, and so a new budget and a new offer.
    """
    flow = task.flow if parts is None else replace(task.flow, parts=parts)
    if task.state == "done" or (task.chain and (await tx.chains.get(task.chain)).stopped):
        if task.chain:
            flow = replace(flow, earlier_chains=[*flow.earlier_chains, task.chain])
        task = await tx.tasks.change(task, chain=None)
    flow = replace(flow, blocked_by=None)
    await move(tx, task, state="todo", cancelled=False, reason="", rejections=0, flow=flow)
    await _withdraw_button(tx, task, "retry")
    await _reopen_waiters(tx, task)


async def _reopen_waiters(tx: Tx, task: Task) -> None:
    for number in [waiter.id for waiter in await tx.tasks.blocked_by(task.id)]:
        await _reopen(tx, await tx.tasks.get(number))


async def cancel(tx: Tx, home: Home, task: Task, *, author: str = "owner") -> bool:
    """Stop its work and take it off the board. False if it was done or cancelled already."""
    task = await tx.tasks.get(task.id)
    if task.state == "done" or task.cancelled:
        return False
    for part in await parts(tx, task):
        await cancel(tx, home, part, author=author)
    why = home.say("board.was_cancelled")
    await close(tx, home, task, "stopped", state="blocked", reason=why, cancelled=True)
    await _withdraw_button(tx, task, "cancel")
    await note(tx, task, why, author)
    await _reopen_waiters(tx, task)  # they are blocked anew, for the reason that now holds
    if task.chain and not task.parent:
        await lifecycle.stop_chain(tx, home, await tx.chains.get(task.chain))
    elif task.parent and (parent := await tx.tasks.get(task.parent)).state == "blocked":
        await _reopen(tx, parent)  # it may have been waiting for this part alone
    return True


def new_chain(task: Task) -> Chain:
    return Chain(place=task.place, persona=task.voice, task=task.title, origin=KIND)


async def parts(tx: Tx, task: Task) -> list[Task]:
    """Return the tasks of a task's latest plan."""
    return [await tx.tasks.get(number) for number in task.flow.parts]


def numbers(some: Sequence[Task]) -> str:
    return ", ".join(str(task.id) for task in some)


async def move(tx: Tx, task: Task, **values: Any) -> Task:
    return await tx.tasks.change(task, progress=tx.now(), **values)


async def note(tx: Tx, task: Task, text: str, author: str = KIND) -> None:
    said = Comment(task=task.id, author=author, kind="note", text=tx.session.redact(text))
    await tx.comments.add(said)


async def family(tx: Tx, number: int | None) -> list[Conversation]:
    """Return a conversation and all that it handed over, parents first."""
    first = await tx.conversations.get(number) if number else None
    return await tx.conversations.family(first, first.own_chain) if first else []


async def end_work(tx: Tx, home: Home, number: int | None, outcome: ConversationOutcome) -> None:
    for one in await family(tx, number):
        if one.ended is None:
            await lifecycle.end_conversation(tx, home, one, outcome)
        for call in await tx.calls.in_background(one.id):
            tx.signal("kill", call.marker)


async def close(
    tx: Tx, home: Home, task: Task, outcome: ConversationOutcome, **values: Any
) -> Task:
    await end_work(tx, home, task.reviewer, outcome)
    await end_work(tx, home, task.worker, outcome)
    for card in await tx.cards.of_chain(task.chain) if task.chain else []:
        offer = card.payload
        if isinstance(offer, OfferPayload) and card.choice is None and offer.task == task.id:
            await cards.close(tx, card, "superseded", home.say("board.offer_over"))
    flow = replace(values.pop("flow", task.flow), paused=False)
    return await move(tx, task, worker=None, reviewer=None, flow=flow, **values)


async def finish(
    tx: Tx, home: Home, task: Task, result: str, unchecked: int = 0, *, quietly: bool = False
) -> None:
    """Mark a task done. If criteria went unchecked, its result says so first, wherever it goes."""
    unchecked += sum(part.unchecked for part in await parts(tx, task))
    if unchecked:
        result = f"{home.say('board.unchecked_count', count=unchecked)}\n\n{result}"
    result = tx.session.redact(result)
    flow = replace(task.flow, reasons="", tried=[], unchecked=unchecked)
    await close(tx, home, task, "done", state="done", result=result, flow=flow)
    author = task.pipeline or task.assignee or KIND
    await tx.comments.add(Comment(task=task.id, author=author, kind="result", text=result))
    if task.origin == "chat" and not task.parent and not quietly:
        heading = "board.is_done_unchecked" if unchecked else "board.is_done"
        title = home.say(heading, id=task.id, title=visible(task.title))
        body = [Span("plain", f"{title}\n\n"), Span("markdown", result)]
        await tx.outbox.add(Post(place=task.place, persona=task.voice, body=body))


async def block(tx: Tx, home: Home, task: Task, why: Phrase, *, quietly: bool = False) -> None:
    task, reason = await _without_gone(tx, home, task), tx.session.redact(home.say(why))
    await close(tx, home, task, "failed", state="blocked", reason=reason)
    await note(tx, task, home.say("board.blocked_note", why=reason))
    if not quietly:
        await tell(tx, home, task, "board.is_blocked", ["retry", "cancel"], why=clip(reason, 800))


async def _without_gone(tx: Tx, home: Home, task: Task) -> Task:
    """Clear a task's assignee or announcer if it has left the home.

    A retry then routes it afresh. The secretary announces it, since a retired persona's bot is
    silent.
    """
    if task.assignee not in home.personas or task.pipeline not in ("", *home.pipelines):
        task = await tx.tasks.change(task, assignee="", pipeline="")
    if task.voice not in home.personas:
        task = await tx.tasks.change(task, voice=home.secretary.name, place=OWNER)
    return task


async def tell(
    tx: Tx, home: Home, task: Task, key: str, actions: list[str], **values: object
) -> None:
    """Announce a catalogue entry about a task, with a button for each action."""
    text = visible(home.say(key, id=task.id, title=task.title, **values))
    await announce(tx, home, task, text, buttons(home, task, actions))


async def announce(tx: Tx, home: Home, task: Task, text: str, offered: list[Button]) -> None:
    """Tell the owner about a task: in the chat where it was posted, or as an urgent notice."""
    if task.origin == "chat":
        await tx.outbox.say(task.place, task.voice, text, buttons=offered, task=task.id)
    else:
        await notify(tx, home, KIND, task.voice, text, urgent=True, buttons=offered, task=task.id)


def buttons(home: Home, task: Task, actions: list[str]) -> list[Button]:
    return [Button(label=home.say(f"board.{a}"), command=f"/task {task.id} {a}") for a in actions]


async def _withdraw_button(tx: Tx, task: Task, action: str) -> None:
    await tx.outbox.withdraw_buttons(f"/task {task.id} {action}", since=task.at)
