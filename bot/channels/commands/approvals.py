"""Commands about cards, grants and what was done."""

from bot.agent import receipts, window
from bot.channels.commands.base import Ask, Command
from bot.gate import cards
from bot.gate.cards import Answer
from bot.gate.grants import listed
from bot.gate.request import granted
from bot.home.text import Span, clip, visible
from bot.store.rows import Button, Card

PAGE = 10


async def card(ask: Ask) -> None:
    """`/card HANDLE CHOICE`, which is what a card's buttons carry."""
    handle, _, choice = ask.argument.partition(" ")
    number = cards.number_in(f"/card {handle[:18]}")
    found = await ask.tx.cards.find(number) if number else None
    if found and cards.handle(found) == handle and choice != "reply":
        await answer(ask, found, choice)
    else:
        ask.mention("card.unknown")


async def answer(ask: Ask, card: Card, choice: str, text: str = "") -> None:
    """The first decision wins."""
    tx = ask.tx
    if card.choice is not None:
        ask.mention("card.already", verdict=card.verdict)
        if (tap := ask.event.extra.get("tap")) and (
            copy := await tx.outbox.get(tap)
        ).card == card.id:
            await cards.close_copy(tx, card, copy)
        return
    decide = ask.rt.cards[card.kind].decide
    if verdict := await decide(tx, card, Answer(choice, ask.event.sender, ask.event.place, text)):
        await cards.close(tx, await tx.cards.get(card.id), choice, ask.home.say(verdict))
        if card.conversation:
            tx.signal("wake", card.conversation)


async def pending(ask: Ask) -> None:
    waiting = [card for card in await ask.tx.cards.waiting() if card.id > (ask.number() or 0)]
    for card in waiting[:PAGE]:
        await cards.show(ask.tx, card, ask.event.place)
    if not waiting:
        ask.say("card.none")
    elif rest := waiting[PAGE:]:
        more = Button(label=ask.home.say("card.next"), command=f"/pending {rest[0].id - 1}")
        ask.lines([ask.home.say("card.more", count=len(rest))], buttons=[more])


async def grants(ask: Ask) -> None:
    """Lists them. With a number or `all`, revokes."""
    home, held = ask.home, await ask.tx.grants.in_force()
    if ask.argument:
        chosen = [g for g in held if ask.argument.lower() == "all" or g.id == ask.number()]
        for grant in chosen:
            await ask.tx.grants.change(grant, revoked=True)
        ask.say("gate.revoked", count=len(chosen))
        return
    lines = [
        home.say(
            "gate.grant",
            id=g.id,
            persona=g.persona or "*",
            what=granted(home, g.command),
            chain=g.chain,
        )
        for g in held
    ]
    lines += [
        home.say("gate.standing", persona=persona.name, what=granted(home, command))
        for persona in home.personas.values()
        for command in listed(persona.profile.grants)
    ]
    buttons = [
        Button(label=home.say("gate.revoke", id=grant.id), command=f"/grants {grant.id}")
        for grant in held[-PAGE:]
    ]
    ask.lines([*map(visible, lines)] or [home.say("gate.no_grants")], buttons=buttons)


async def log(ask: Ask) -> None:
    """The latest calls: all, or those of a persona or a task's number."""
    chain, found = ask.number(), ask.home.find(ask.argument)
    name = found.name if found else ask.argument  # it may have retired
    persona = name if name and chain is None else None
    calls = await ask.tx.calls.log(persona=persona, chain=chain, limit=15)
    lines = [
        f"{ask.home.local(call.at):%m-%d %H:%M} {call.persona}: "
        f"{clip(call.summary or call.tool, 70)} · "
        + ask.home.say(f"gate.was_{call.verdict or call.state}", judge=call.judged_by)
        for call in calls
    ]
    ask.show([Span("plain", visible("\n".join(lines)) or ask.home.say("gate.empty_log"))])


async def undo(ask: Ask) -> None:
    """`/undo TURN`, which is what a receipt's button carries."""
    turn = await ask.tx.turns.find(ask.number() or 0)
    if not turn:
        ask.say("receipt.use_button")
        return
    outcome = await receipts.undo(ask.tx, turn.id)
    if outcome.key == "receipt.undone":
        note = f"The owner undid your changes to {outcome.values['files']}."
        await window.aside(ask.tx, turn.conversation, note)
    ask.say(outcome)


COMMANDS = (
    Command("card", card, listed=False),
    Command("pending", pending),
    Command("grants", grants),
    Command("log", log),
    Command("undo", undo, listed=False),
)
