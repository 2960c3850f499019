"""The chat: an owner's message goes in, and the reply, or why there is none, comes out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.agent import deferral, lifecycle, stalls, window
from bot.agent.answer import only_remembers
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip
from bot.models import media
from bot.store.journal import Tx
from bot.store.kinds import ChatState
from bot.store.payloads import QuestionPayload, RetryPayload
from bot.store.rows import (
    FOREVER,
    Card,
    Chain,
    Conversation,
    File,
    Letter,
    Post,
    Tone,
    Turn,
)

ABOUT_FILES = re.compile(r"(?i)\b(image|vision|multi-?modal|pdf)")
"""Some providers report a model that cannot see as an outage, or as not found."""


async def hear(
    tx: Tx,
    home: Home,
    persona: str,
    place: str,
    text: str,
    task: str,
    sources: list[str],
    files: Sequence[File] = (),
) -> None:
    """Add an owner's message to the work in hand, or begin a chain whose task is `task`."""
    chat = await tx.conversations.chat(persona, place)
    await _close_questions(tx, chat, home.say("team.answered_in_chat"))
    if chat.place != place:
        await tx.conversations.change(chat, place=place)
    turn = await tx.turns.open_in(chat.id)
    if turn and tx.now() < turn.not_before < FOREVER:  # it looks again, and says why it waits
        await tx.turns.change(turn, not_before=tx.now())
    unread = [x for x in await tx.letters.unread(chat.id) if x.kind != "result"]
    if number := await _chain_to_join(tx, turn, unread):
        await tx.calls.clear_denials(number)
    else:
        number = (await tx.chains.add(Chain(place=place, persona=persona, task=task))).id
    letter = Letter(conversation=chat.id, chain=number, kind="owner", text=text, reply_to=place)
    await tx.letters.add(replace(letter, sources=sources, files=list(files)))
    for card in await blocking_cards(tx, turn) if turn else []:
        already_told = any(earlier.at > card.at for earlier in unread)
        if not card.payload.holds_calls and not already_told:
            await tx.outbox.say(place, persona, home.say("card.pointer", action=card.summary))


async def _chain_to_join(tx: Tx, turn: Turn | None, unread: list[Letter]) -> int | None:
    """Return the chain of the work in hand, unless it waits: its grants must not spread."""
    if unread:
        return unread[-1].chain
    if turn and not await deferral.held_calls(tx, turn):
        return turn.chain
    return None


async def blocking_cards(tx: Tx, turn: Turn) -> list[Card]:
    """List the open cards that a chat's turn waits on. Those of deferred calls hold up nothing."""
    own = {call.card for call in await tx.calls.unanswered(turn.id)}
    waiting = await tx.cards.waiting_in(turn.conversation)
    return [card for card in waiting if card.id in own or card.kind in ("budget", "restored")]


async def renew(tx: Tx, home: Home, persona: str, place: str) -> bool:
    """Start a chat afresh, for `/new`.

    Messages sent before it are answered first, in which case this returns False.
    """
    chat = await tx.conversations.chat(persona, place)
    turn = await tx.turns.open_in(chat.id)
    if turn and await blocking_cards(tx, turn):
        await lifecycle.stop_chain(tx, home, await tx.chains.get(turn.chain))
    elif turn or any(
        x.kind == "owner" and not x.not_before for x in await tx.letters.unread(chat.id)
    ):
        await tx.letters.add(Letter(conversation=chat.id, chain=0, kind="new", text="/new"))
        return False
    await start_afresh(tx, home, chat)
    return True


async def start_afresh(tx: Tx, home: Home, chat: Conversation) -> None:
    await supersede(tx, home, chat)
    await _close_questions(tx, chat, home.say("turn.superseded"))
    for child in await deferral.still_waiting(tx, chat):
        await lifecycle.end_conversation(tx, home, child, "stopped")
    await _change_held(tx, chat.id, turn=0)
    await window.close_latest(tx, home, chat.id, "new")
    await tx.conversations.set_state(chat, ChatState())


async def supersede(tx: Tx, home: Home, chat: Conversation) -> None:
    """Close a chat's Retry cards, since a failed turn cannot resume once the chat moves on."""
    for card in await tx.cards.waiting_in(chat.id):
        if card.kind == "retry":
            await cards.close(tx, card, "superseded", home.say("turn.superseded"))


async def _close_questions(tx: Tx, chat: Conversation, verdict: str) -> None:
    for card in await tx.cards.waiting_in(chat.id):
        if isinstance(card.payload, QuestionPayload):
            await cards.close(tx, card, "superseded", verdict)


async def speak(tx: Tx, place: str, persona: str, text: str, tone: Tone = "normal") -> None:
    """Post a model's own words, as Markdown."""
    await tx.outbox.add(
        Post(place=place, persona=persona, body=[Span("markdown", text)], tone=tone)
    )


async def reply(tx: Tx, chat: Conversation, turn: Turn, span: Span, tone: Tone = "normal") -> None:
    """Post something from a chat's turn at each place that its questions came from."""
    for place in await tx.letters.reply_places(turn) or [chat.place]:
        await tx.outbox.add(Post(place=place, persona=chat.persona, body=[span], tone=tone))


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_offer_retry, rt)),
        on_truncation=OnTruncation.LABEL,
        on_stall=stalls.end_the_work(rt),
    )


async def _offer_retry(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    chat, home = aborted.conversation, rt.home
    if await _retry_without_files(tx, home, aborted):
        return
    card = Card(
        persona=chat.persona,
        chain=aborted.chain.id,
        conversation=chat.id,
        summary=home.say("turn.failed_task", task=clip(aborted.chain.task, 80)),
        body=[Span("plain", home.say("turn.failed", persona=chat.persona, why=aborted.why))],
        choices={choice: home.say(f"turn.{choice}") for choice in ("retry", "dismiss")},
        payload=RetryPayload(turn=aborted.turn.id),
    )
    await cards.raise_card(tx, card)


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    chat, home = ended.conversation, rt.home
    # Release the letters held for a Retry. Only a success does, so two failures cannot alternate.
    await _change_held(tx, chat.id, not_before=0)
    if ended.text.strip():
        await reply(tx, chat, ended.turn, Span("markdown", ended.text))
    elif not await _answered_earlier(tx, ended.turn):
        empty = home.say("turn.empty", persona=chat.persona)
        await reply(tx, chat, ended.turn, Span("plain", empty))


async def _answered_earlier(tx: Tx, turn: Turn) -> bool:
    """Whether the model had nothing to add to a question's card, or to an answer that it saved."""
    if any(call.tool == "ask" and not call.failed for call in await tx.calls.of_turn(turn.id)):
        return True
    replies = await tx.messages.replies_in(turn)
    return bool(replies and replies[-1].said.strip()) and only_remembers(replies[-1].uses)


async def _retry_without_files(tx: Tx, home: Home, ended: Aborted) -> bool:
    """Retry a failed turn without its files, if they may be the cause.

    A file that the provider refuses would fail every later request of its window.
    """
    chat, latest = ended.conversation, await tx.windows.latest(ended.conversation.id)
    if not latest or not ended.model_error:
        return False
    messages = await tx.messages.of(latest.id)
    files = [file for message in messages for file in message.files]
    new = any(message.files and message.turn == ended.turn.id for message in messages)
    blamed = ABOUT_FILES.search(clip(str(ended.model_error), 500))
    if not ((files and blamed) or (new and latest.closed == "refused")):
        return False
    await window.close(tx, home, latest, "changed")
    for letter in await tx.letters.to(chat.id, ended.chain.id):
        text = "\n".join([letter.text, *map(_as_text, letter.files)])
        await tx.letters.change(letter, text=tx.session.redact(text), files=[])
    await _resume(tx, ended.turn)
    names = ", ".join(dict.fromkeys(file["name"] for file in files))
    line = home.say("media.refused", model=latest.model, names=clip(names, 200))
    await reply(tx, chat, ended.turn, Span("plain", line))
    return True


def _as_text(file: File) -> str:
    unseen = f"[You cannot see {file['name']}: the provider refused it. The owner has been told.]"
    return media.pdf_text(file) if file["mime"] == media.PDF else unseen


async def _resume(tx: Tx, turn: Turn) -> None:
    await tx.turns.change(turn, outcome=None, ended=None, steps=0, not_before=0)
    await _mark_letters_unread(tx, turn)


async def retry(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    """Decide a Retry card."""
    if answer.choice == "retry":
        await _resume(tx, await tx.turns.get(card.payload_as(RetryPayload).turn))
    elif answer.choice == "dismiss":
        await _change_held(tx, card.own_conversation, turn=0)
    return Phrase(f"turn.did_{answer.choice}") if answer.choice in card.choices else None


async def _mark_letters_unread(tx: Tx, turn: Turn) -> None:
    """Put a refused turn's letters back to be read again, for Retry.

    A refused turn is left out of hand-overs and write-backs, unless Retry then succeeds.
    """
    latest = await tx.windows.latest(turn.conversation)
    if latest and latest.closed == "refused" and (letters := await tx.letters.read_in(turn.id)):
        await tx.windows.change(latest, closed="full")
        for letter in letters:
            await tx.letters.change(letter, turn=None)


async def _change_held(tx: Tx, chat: int, **values: int) -> None:
    """Change the letters that a failed turn never read, and that were kept for its Retry."""
    for letter in await tx.letters.unread(chat):
        if letter.not_before == FOREVER:
            await tx.letters.change(letter, **values)
