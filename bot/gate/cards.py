"""A card is a question with buttons. It is a row, so it waits for as long as it must."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.message_limits import MessageLimits
from bot.home.text import Span, clip
from bot.store.journal import Tx
from bot.store.payloads import ActionPayload
from bot.store.rows import Button, Card, File, Post

VERDICT_UNITS = 696
VERDICT_SPANS = 10
"""How much of a card's message is kept free, so that its verdict can be added."""


@dataclass(frozen=True)
class Attached:
    """The files that came with a reply to a card, as a model reads them."""

    text: str = ""
    sources: tuple[str, ...] = ()
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class Answer:
    choice: str  # a button's, or "reply"
    owner: str  # the id of the owner who gave it
    place: str
    text: str = ""
    attached: Attached = Attached()


@dataclass(frozen=True)
class CardKind:
    """How one kind of card is answered.

    `decide` acts on an answer and returns the verdict to show, or None to leave the card open.
    """

    decide: Callable[[Tx, Card, Answer], Awaitable[Phrase | None]]
    takes_replies: bool = False
    takes_files: bool = False  # otherwise those of a reply go to the chat


def body_limits(home: Home) -> MessageLimits:
    """Return how large a card's body may be, if it is to stay one message on every channel."""
    limits = home.message_limits
    return MessageLimits(units=limits.units - VERDICT_UNITS, spans=limits.spans - VERDICT_SPANS)


def handle(card: Card) -> str:
    """Return a card's number with a check value.

    The check keeps an old button from answering a new journal's card.
    """
    return f"{card.id}.{int(card.at * 1000) % 16**6:x}"


def command(card: Card, choice: str) -> str:
    return f"/card {handle(card)} {choice}"


def number_in(text: str) -> int | None:
    """Return the number of the card that a button's command is for."""
    number = text.removeprefix("/card ").partition(".")[0]
    return int(number) if text.startswith("/card ") and number.isdecimal() else None


async def raise_card(tx: Tx, card: Card) -> Card:
    """Store a card, and show it where its chain began and wherever the owner has joined that."""
    card = await tx.cards.add(card)
    for place in await tx.chains.places(await tx.chains.get(card.chain)):
        await show(tx, card, place)
    return card


async def show(tx: Tx, card: Card, place: str) -> None:
    post = Post(place=place, persona=card.persona, body=[], attachment=card.attachment)
    await tx.outbox.add(render_into(card, post))


def render_into(card: Card, post: Post) -> Post:
    """Fill a post with a card: with its buttons while it is open, and then with its verdict."""
    if card.choice is not None:
        body = [*card.body, Span("plain", "\n\n"), Span("bold", card.verdict)]
        return replace(post, card=card.id, body=body, buttons=[])
    buttons = [Button(label=label, command=command(card, c)) for c, label in card.choices.items()]
    return replace(post, card=card.id, body=card.body, buttons=buttons)


async def close(tx: Tx, card: Card, choice: str, verdict: str) -> None:
    """Record a card's answer, and edit every copy to show the verdict."""
    await show_verdict(tx, await tx.cards.change(card, choice=choice, decided=tx.now()), verdict)
    if isinstance(card.payload, ActionPayload) and card.payload.shown:
        await tx.outbox.withdraw_buttons(command(card, "write"), since=card.at)
    for call in (await tx.calls.on_card(card.id))[:1]:  # they may have been deferred since
        tx.signal("wake", (await tx.turns.get(call.turn)).conversation)


async def show_verdict(tx: Tx, card: Card, verdict: str) -> None:
    """Set a decided card's verdict, in place of any earlier one, on every copy."""
    card = await tx.cards.change(card, verdict=clip(verdict, 250))
    for copy in await tx.outbox.copies(card.id):
        await close_copy(tx, card, copy)


async def close_copy(tx: Tx, card: Card, copy: Post) -> None:
    edit = Post(place=copy.place, persona=copy.persona, body=[], replaces=copy.id)
    await tx.outbox.add(render_into(card, edit))
