"""The test card. No call waits on it, so neither of its buttons can approve anything."""

import asyncio
from dataclasses import replace

from bot.agent.runtime import Runtime
from bot.channels.doctor import Diagnosis
from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import Api, TelegramError, bot_id
from bot.channels.telegram.sender import Sender
from bot.gate import cards
from bot.gate.cards import Answer
from bot.home.home import STATE, Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip
from bot.store import locks
from bot.store.journal import Tx
from bot.store.payloads import LiveCheckPayload
from bot.store.rows import OWNER, Card, Chain, Post

KIND = "doctor"
OPEN_CARD = "doctor.card"
"""The mark that holds the number of the latest test card, until it has expired."""
LIFE_SECONDS = 3600
SEND_SECONDS = 30
POLL_SECONDS = 0.1


async def decide(tx: Tx, card: Card, answer: Answer) -> Phrase | None:
    return Phrase("live.card_tapped") if answer.choice in card.choices else None


async def expire(rt: Runtime) -> None:
    """Close a test card that nobody tapped, so that it stays out of `/pending` and the digest."""
    number = await rt.journal.read.key_values.get(OPEN_CARD)
    card = await rt.journal.read.cards.find(number) if number else None
    if card and rt.journal.now() - card.at > LIFE_SECONDS:
        async with rt.journal.write() as tx:
            await _withdraw(tx, rt.home)


async def check_card(rt: Runtime) -> Diagnosis:
    """Send the first owner a card: through the service if it runs, and otherwise from here."""
    home = rt.home
    if not home.on_telegram:
        return Diagnosis("!", Phrase("live.card_nowhere"))
    token = home.token(home.secretary) or ""
    if token not in home.bots:
        token = next(iter(home.bots))
    place = Address(bot_id(token), home.settings.owners[0])
    post = await _raise_card(rt, place)
    served = locks.is_served(home.root)
    try:
        async with asyncio.timeout(SEND_SECONDS):
            if served:
                await _wait_for_service(rt, post)
            else:
                await _send_directly(rt, token, place, post)
    except TelegramError as error:
        await _abandon(rt, post)
        return Diagnosis("✗", Phrase("live.card_refused", error=clip(str(error), 200)))
    except TimeoutError:
        pass
    if (await rt.journal.read.outbox.get(post.id)).state != "sent":
        await _abandon(rt, post)
        return Diagnosis("✗", Phrase("live.card_stuck", logs=home.root / STATE / "logs"))
    return Diagnosis("✓", Phrase("live.card_sent" if served else "live.card_sent_unserved"))


async def _raise_card(rt: Runtime, place: Address) -> Post:
    home, persona = rt.home, rt.home.secretary.name
    title = home.say("live.card_title")
    async with rt.journal.write() as tx:
        await _withdraw(tx, home)
        chain = await tx.chains.add(Chain(place=OWNER, persona=persona, task=title, origin=KIND))
        card = await tx.cards.add(
            Card(
                payload=LiveCheckPayload(),
                persona=persona,
                chain=chain.id,
                summary=title,
                body=[Span("bold", title), Span("plain", "\n" + home.say("live.card_body"))],
                choices={"approve": home.say("card.approve"), "deny": home.say("card.deny")},
            )
        )
        await tx.key_values.set(OPEN_CARD, card.id)
        post = cards.render_into(card, Post(place=str(place), persona=persona, body=[]))
        return await tx.outbox.add(replace(post, tone="emergency"))  # a test must be heard


async def _wait_for_service(rt: Runtime, post: Post) -> None:
    locks.ring(rt.home.root)
    while (await rt.journal.read.outbox.get(post.id)).state == "waiting":
        await asyncio.sleep(POLL_SECONDS)


async def _send_directly(rt: Runtime, token: str, place: Address, post: Post) -> None:
    """Send this one post without the service.

    Nothing is polled, so the owner's messages wait for the service.
    """
    api = Api(token, rt.home.settings.telegram.api_url)
    try:
        await Sender(rt, Account(api, post.persona, shared=False), place).send(post, [])
    finally:
        await api.close()


async def _abandon(rt: Runtime, post: Post) -> None:
    """Withdraw a card that could not be sent, so that it does not turn up days later."""
    async with rt.journal.write() as tx:
        await tx.outbox.change(post, state="failed")
        await _withdraw(tx, rt.home)


async def _withdraw(tx: Tx, home: Home) -> None:
    number = await tx.key_values.get(OPEN_CARD)
    card = await tx.cards.find(number) if number else None
    if card and card.choice is None:
        await cards.close(tx, card, "expired", home.say("live.card_expired"))
    await tx.key_values.remove(OPEN_CARD)
