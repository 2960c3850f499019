"""Replies to cards. One to an action's card decides nothing, and goes to the work behind it."""

from bot.agent import chat, deferral, window
from bot.channels.commands import approvals
from bot.channels.commands.base import Invocation
from bot.channels.incoming import Incoming
from bot.gate.cards import Attached
from bot.home.text import as_data, clip, flatten
from bot.store import threads
from bot.store.journal import Tx
from bot.store.rows import Call, Card, Conversation, Letter
from bot.work.lessons import corrections

CARD_CHARS = 3000
STILL_OPEN = (
    "[The owner replies to the card of request {number}. The card is still open: only its buttons "
    "decide it, so point to them if this means yes. Answer the owner. If they want it dropped or "
    "changed, call withdraw, and then make any new call.]"
)
WORK_GOES_ON = (
    "[While a request waits, what you say goes to the owner and your task stays open. With none "
    "waiting, your last message is the task's result, as usual.]"
)
DECIDED = "[The owner replies to the card of request {number}, which is closed.]"
DENIED = "[The owner says why they denied request {number}:]"


async def pass_on(invocation: Invocation, number: int | None, message: Incoming) -> bool:
    """Give a reply to the work behind an action's card. Return False if there is no such work."""
    tx, place = invocation.tx, invocation.event.place
    card = await tx.cards.find(number) if number else None
    if not card or not card.payload.holds_calls or message.is_empty:
        return False
    work = await tx.conversations.get(card.own_conversation)
    calls = await tx.calls.on_card(card.id)
    if card.choice == "deny":
        await _keep_reason(tx, calls, message.words)
        await corrections.note_denial(tx, invocation.home, card, message.own_words, place)
    is_listening = deferral.can_defer(work) and work.ended is None
    if not calls or (card.choice is not None and (work.kind == "chat" or not is_listening)):
        return False
    text = f"{_opening(card, work, calls[0])}\n{message.for_model()}"
    if not is_listening:
        await _ask_persona(invocation, card, calls[0], message, text)
        return True
    began = (await tx.chains.get(card.chain)).place
    first_owner = next(iter(invocation.home.settings.owners), None)
    if threads.audience_of(place, first_owner) != threads.audience_of(began, first_owner):
        place = began  # what the work knows must not reach other readers, such as a group
    await tx.letters.add(
        Letter(
            conversation=work.id,
            chain=card.chain,
            kind="owner",
            text=text,
            sources=message.sources,
            files=list(message.contents.files),
            reply_to=place,
        )
    )
    return True


async def answer_with_files(invocation: Invocation, messages: list[Incoming]) -> bool:
    """Give messages with files, as one answer, to the open card that they reply to.

    Return False if there is no such card, or if its kind takes only words.
    """
    numbers = [message.event.extra["card"] for message in messages if "card" in message.event.extra]
    card = await invocation.tx.cards.find(numbers[0]) if numbers else None
    if not card or card.choice is not None or not invocation.rt.cards[card.kind].takes_files:
        return False
    words, notes = [], []
    for message in messages:
        if "forwarded" in message.event.extra:
            notes.append(message.for_model())
        else:
            words += [message.words] if message.words else []
            notes += message.contents.notes
    none_was_read = all(message.contents.lines for message in messages)
    if not notes or (none_was_read and not words):
        return False
    attached = Attached(
        text="\n".join(notes),
        sources=tuple(source for message in messages for source in message.sources),
        files=tuple(file for message in messages for file in message.contents.files),
    )
    await approvals.answer(invocation, card, "reply", "\n\n".join(words), attached=attached)
    return True


def _opening(card: Card, work: Conversation, first: Call) -> str:
    """Return the lines that tell a model what the owner is replying to."""
    if card.choice is not None:
        return (DENIED if card.choice == "deny" else DECIDED).format(number=first.id)
    opening = STILL_OPEN.format(number=first.id)
    if work.kind != "chat" and deferral.can_defer(work):
        return f"{opening}\n{WORK_GOES_ON}"
    return opening


async def _keep_reason(tx: Tx, calls: list[Call], words: str) -> None:
    """Record the first reply to a denied card as its reason, for the requester and the log."""
    for call in calls:
        if not call.reason:
            await tx.calls.change(call, reason=words)


async def _ask_persona(
    invocation: Invocation, card: Card, first: Call, message: Incoming, text: str
) -> None:
    """Have the persona's chat answer for a call that code made, as a schedule or a stage may."""
    tx, place = invocation.tx, invocation.event.place
    if card.persona not in invocation.home.personas:
        invocation.say("team.unknown", name=card.persona)
        return
    shown = as_data("the card", clip(flatten(card.body), CARD_CHARS))
    note = f"Request {first.id} was made in your name, outside this chat:\n{shown}\n"
    await window.aside(tx, (await tx.conversations.chat(card.persona, place)).id, note)
    files = message.contents.files
    await chat.hear(
        tx, invocation.home, card.persona, place, text, message.summary, message.sources, files
    )
