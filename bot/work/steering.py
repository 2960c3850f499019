"""Giving the owner's reply to the hand-off, run or task that it is about."""

from dataclasses import replace

from bot.agent import chat
from bot.agent.runtime import Runtime
from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, as_data, clip, visible
from bot.store.board import Task
from bot.store.branches import BranchStatus
from bot.store.journal import Tx
from bot.store.kinds import BoardState, RunState
from bot.store.payloads import OfferPayload, OwnerReply, WhichWorkPayload
from bot.store.results import WorkResult
from bot.store.rows import Card, Chain, Conversation, Post
from bot.team import activity, handoffs, questions
from bot.team.options import option_label
from bot.work.board import tasks
from bot.work.pipeline import steering as run_steering
from bot.work.pipeline.run import Run
from bot.work.results import revising

Work = Conversation | Task

ADDED = "[The owner adds, while you work on this:]"
WHOLE_RESULT = "[Take that into account. Your final reply must still be the whole result.]"
TOO_LATE = "[The owner replies to this work, which can no longer hear them, so it comes to you:]"
EVERY = "every"


async def work_behind(tx: Tx, post: Post) -> list[Work]:
    """Return the work that a message is about. Hand-offs' lines may share one message."""
    if post.task:
        return [await tx.tasks.get(post.task)]
    numbers = post.work
    if card := await tx.cards.find(post.card or 0):
        if isinstance(card.payload, OfferPayload):
            return [await tx.tasks.get(card.payload.task)]
        numbers = [card.conversation] if card.conversation else []
    found = [await _steerable(tx, await tx.conversations.get(number)) for number in numbers]
    return [work for work in found if work]


async def _steerable(tx: Tx, row: Conversation) -> Work | None:
    """Return the piece of work that a conversation is, or is a step of."""
    result = await tx.results.in_directory(row.setup.directory)
    if result and row.id in result.workers and row.ended is not None:
        row = await tx.conversations.get(result.worker)  # the latest to have its branch
        if row.ended is not None:
            return row
    if isinstance(row.state, BoardState):
        return await tx.tasks.get(row.state.task)
    if isinstance(row.state, RunState):
        own = (task for task in await tx.tasks.unfinished() if task.worker == row.id)
        return next(own, row)
    if row.kind == "stage":
        return await _steerable(tx, await tx.conversations.parent_of(row))
    return row if row.kind in handoffs.KINDS else None


async def can_hear(tx: Tx, home: Home, work: Work) -> bool:
    """Return whether a model will still read words that are given to this work."""
    if isinstance(work, Task):
        return work.state != "done" and not work.cancelled
    if work.ended is not None or work.setup.script:
        return False
    if isinstance(work.state, RunState):
        return run_steering.can_hear(await Run.load(tx, home, work.id))
    return True


async def deliver(tx: Tx, home: Home, works: list[Work], reply: OwnerReply) -> Phrase:
    """Give a reply to each piece of work, or to the chat if none can hear it.

    Return what the owner should be told.
    """
    if len(works) == 1 and (result := await waiting_result(tx, works[0])):
        return await revising.reply(tx, home, result, reply)
    hearing = [work for work in works if await can_hear(tx, home, work)]
    for work in hearing:
        await _tell(tx, home, work, reply)
    if hearing and isinstance(hearing[0], Task):
        return tasks.commented(hearing[0])
    if hearing:
        return Phrase("steer.passed", work=_names(home, hearing))
    about = as_data("the journal", "\n".join(_with_outcome(home, work) for work in works))
    text = f"{TOO_LATE}\n{about}\n{reply.text}"
    await chat.hear(
        tx, home, reply.persona, reply.place, text, reply.summary, reply.sources, reply.files
    )
    if isinstance(works[0], Task):
        return Phrase("steer.task_over", id=works[0].id, persona=reply.persona)
    return Phrase("steer.too_late", work=_names(home, works), persona=reply.persona)


async def waiting_result(tx: Tx, work: Work) -> WorkResult | None:
    """Return the result of this work, if it waits on a branch for the owner."""
    if isinstance(work, Task):
        result = await tx.results.of_task(work.id)
    else:
        result = await tx.results.in_directory(work.setup.directory)
    if result and (await tx.branches.get(result.branch)).status is BranchStatus.READY:
        return result
    return None


async def _tell(tx: Tx, home: Home, work: Work, reply: OwnerReply) -> None:
    if isinstance(work, Task):
        await tasks.comment(tx, home, work, reply.text, sources=reply.sources, files=reply.files)
    elif isinstance(work.state, RunState):
        run = await Run.load(tx, home, work.id)
        await run_steering.tell(run, f"{ADDED}\n{reply.text}", reply.sources, reply.files)
    else:
        await questions.withdraw(tx, home, work)
        await tx.calls.clear_denials(work.own_chain)
        text = f"{ADDED}\n{reply.text}\n{WHOLE_RESULT}"
        await tx.letters.send(
            work, text, kind="owner", sources=reply.sources, files=reply.files, reply_to=reply.place
        )


def _name(home: Home, work: Work) -> str:
    if isinstance(work, Task):
        return home.say("stop.task_named", id=work.id, title=work.title)
    return activity.name(home, work)


def _names(home: Home, works: list[Work]) -> str:
    return visible(clip("; ".join(_name(home, work) for work in works), 180))


def _with_outcome(home: Home, work: Work) -> str:
    if isinstance(work, Task):
        return f"{_name(home, work)} ({'cancelled' if work.cancelled else work.state})"
    outcome = work.outcome or "still going, with no step left that could read this"
    return f"{_name(home, work)} ({outcome})"


async def ask_which(tx: Tx, home: Home, works: list[Work], reply: OwnerReply) -> None:
    """Ask which of several hand-offs a reply is for. The card keeps the reply until then."""
    numbered = list(enumerate(works, 1))
    question = home.say("steer.which", words=visible(clip(reply.summary, 200)))
    lines = [f"{number}. {visible(_name(home, work))}" for number, work in numbered]
    choices = {str(work.id): option_label(n, _name(home, work)) for n, work in numbered}
    chain = await tx.chains.add(Chain(place=reply.place, persona=reply.persona, task=reply.summary))
    card = Card(
        persona=reply.persona,
        chain=chain.id,
        summary=clip(question, 200),
        body=[Span("plain", "\n".join([question, *lines]))],
        choices=choices | {EVERY: home.say("steer.every")},
        payload=WhichWorkPayload(
            work=[work.id for work in works],
            reply=replace(reply, text=tx.session.redact(reply.text)),
        ),
    )
    await cards.raise_card(tx, card)


async def decide_which(rt: Runtime, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in card.choices:
        return None
    asked = card.payload_as(WhichWorkPayload)
    numbers = asked.work if answer.choice == EVERY else [int(answer.choice)]
    works: list[Work] = [await tx.conversations.get(number) for number in numbers]
    return await deliver(tx, rt.home, works, asked.reply)
