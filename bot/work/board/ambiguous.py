"""The card that asks whether `/task 3 bugs to fix` is a new task or a comment on task 3."""

from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.payloads import AmbiguousPayload
from bot.store.rows import Card, Chain
from bot.work.board import tasks
from bot.work.lessons import corrections


async def ask(
    tx: Tx, home: Home, place: str, persona: str, named: Task, meant: AmbiguousPayload
) -> None:
    """Raise the card. Nothing is posted or commented on until the owner has chosen."""
    words = visible(clip(meant.title, 200))
    question = home.say("board.ambiguous", id=named.id, title=visible(named.title), words=words)
    chain = await tx.chains.add(Chain(place=place, persona=persona, task=meant.title))
    card = Card(
        persona=persona,
        chain=chain.id,
        summary=clip(question, 200),
        body=[Span("plain", question)],
        choices={
            choice: home.say(f"board.as_{choice}", id=named.id) for choice in ("task", "comment")
        },
        payload=meant,
    )
    await cards.raise_card(tx, card)


async def decide(tx: Tx, home: Home, card: Card, answer: Answer) -> Phrase | None:
    meant = card.payload_as(AmbiguousPayload)
    if answer.choice == "comment":
        named = await tx.tasks.get(meant.task)
        await corrections.note_task_comment(tx, named, meant.comment, answer.place)
        await tasks.comment(tx, home, named, meant.comment)
        return tasks.commented(named)
    if answer.choice == "task":
        place = (await tx.chains.get(card.chain)).place
        posted = await tasks.post(
            tx, home, meant.title, meant.body, place=place, voice=card.persona
        )
        return Phrase("board.posted", id=posted.id, title=posted.title)
    return None
