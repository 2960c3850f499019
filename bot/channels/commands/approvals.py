"""Commands about cards, grants and what was done."""

from bot.agent import changed_files, operations
from bot.agent.undo import Undo, UndoArgs
from bot.channels.commands.base import ChatCommand, Invocation
from bot.gate import cards
from bot.gate.cards import Answer, Attached
from bot.gate.grants import worded
from bot.gate.request import granted
from bot.home.text import Span, clip, visible
from bot.store.rows import Button, Card, Grant, HostGrant
from bot.team import standing_isolation, standing_seal
from bot.tools import process, workspaces
from bot.work.lessons import corrections

PAGE = 10


async def card(invocation: Invocation) -> None:
    """Handle `/card HANDLE CHOICE`, which is what a card's buttons carry."""
    handle, _, choice = invocation.argument.partition(" ")
    number = cards.number_in(f"/card {handle[:18]}")
    found = await invocation.tx.cards.find(number) if number else None
    if found and cards.handle(found) == handle and choice != "reply":
        await answer(invocation, found, choice)
    else:
        invocation.acknowledge("card.unknown")


async def deny(invocation: Invocation) -> None:
    """Handle `/deny REASON`, for the card that it replies to or the only one waiting here."""
    tx, event = invocation.tx, invocation.event
    if "card" in event.extra:
        replied_to = await tx.cards.find(event.extra["card"])
        meant = [replied_to] if replied_to else []
    else:
        meant = [
            card
            for card in await tx.cards.waiting()
            if any(copy.place == event.place for copy in await tx.outbox.copies(card.id))
        ]
    meant = [card for card in meant if card.payload.holds_calls]
    if len(meant) == 1:
        await answer(invocation, meant[0], "deny", invocation.argument)
    else:
        invocation.say("card.deny_which")


async def answer(
    invocation: Invocation,
    card: Card,
    choice: str,
    text: str = "",
    *,
    forwarded: bool = False,
    attached: Attached | None = None,
) -> None:
    """Decide a card. If it is decided already, say so and close the copy that was tapped."""
    tx = invocation.tx
    if card.choice == choice == "deny" and text:
        await _note_correction(invocation, card, choice, text)
        invocation.say("lesson.late_reason", persona=card.persona)
        return
    if card.choice is not None:
        invocation.acknowledge("card.already", verdict=card.verdict)
        if (tap := invocation.event.extra.get("tap")) and (
            copy := await tx.outbox.get(tap)
        ).card == card.id:
            await cards.close_copy(tx, card, copy)
        return
    decide = invocation.rt.cards[card.kind].decide
    if verdict := await decide(
        tx,
        card,
        Answer(
            choice, invocation.event.sender, invocation.event.place, text, attached or Attached()
        ),
    ):
        await cards.close(tx, await tx.cards.get(card.id), choice, invocation.home.say(verdict))
        if card.conversation:
            tx.signal("wake", card.conversation)
        if text and not forwarded:
            await _note_correction(invocation, card, choice, text)


async def _note_correction(invocation: Invocation, card: Card, choice: str, text: str) -> None:
    tx, place = invocation.tx, invocation.event.place
    if choice == "deny":
        await corrections.note_denial(tx, invocation.home, card, text, place)
    else:
        await corrections.note_stage_sent_back(tx, card, text, place)


async def pending(invocation: Invocation) -> None:
    """Show the open cards here, a page at a time."""
    waiting = [
        card for card in await invocation.tx.cards.waiting() if card.id > (invocation.number() or 0)
    ]
    for card in waiting[:PAGE]:
        await cards.show(invocation.tx, card, invocation.event.place)
    if not waiting:
        invocation.say("card.none")
    elif rest := waiting[PAGE:]:
        more = Button(label=invocation.home.say("card.next"), command=f"/pending {rest[0].id - 1}")
        invocation.say_lines([invocation.home.say("card.more", count=len(rest))], buttons=[more])


async def grants(invocation: Invocation) -> None:
    """Handle `/grants [NUMBER | host NUMBER | all]` and `/grants (seal | unseal | isolate) NAME`.

    With no argument it lists the grants and hosts in force. The first form revokes.
    """
    verb, _, name = invocation.argument.partition(" ")
    if verb.lower() in ("seal", "unseal"):
        await _set_standing_seal(invocation, name, sealed=verb.lower() == "seal")
        return
    if verb.lower() == "isolate":
        await _set_isolation(invocation, name)
        return
    home, held = invocation.home, await invocation.tx.grants.in_force()
    hosts = await invocation.tx.hosts.in_force()
    if invocation.argument:
        await _revoke(invocation, held, hosts)
        return
    lines = [
        home.say(
            "gate.grant",
            id=g.id,
            persona=g.persona or "*",
            what=home.say("sealed.grant") if g.sealed else granted(home, g.command),
            chain=g.chain,
        )
        for g in held
    ]
    lines += [
        home.say("gate.standing", persona=persona.name, what=what)
        for persona in home.personas.values()
        for what in worded(home, persona.profile.grants)
    ]
    for host in hosts:
        key = "network.task_grant" if host.chain else "network.project_grant"
        lines.append(
            home.say(key, id=host.id, host=host.host, chain=host.chain, project=host.project)
        )
    handles = [*(str(grant.id) for grant in held), *(f"host {host.id}" for host in hosts)]
    buttons = [
        Button(label=home.say("gate.revoke", id=handle), command=f"/grants {handle}")
        for handle in handles[-PAGE:]
    ]
    standing = [name for name, persona in home.personas.items() if persona.profile.grants.sealed]
    buttons += [standing_seal.button(home, name, sealed=False) for name in standing[:PAGE]]
    invocation.say_lines([*map(visible, lines)] or [home.say("gate.no_grants")], buttons=buttons)


async def _set_standing_seal(invocation: Invocation, name: str, *, sealed: bool) -> None:
    if not (persona := invocation.home.find(name)):
        invocation.say("sealed.usage")
        return
    await operations.start(
        invocation.tx,
        standing_seal.SetStandingSeal,
        standing_seal.SealArgs(persona=persona.name, sealed=sealed),
        title=f"/grants {invocation.argument}",
        persona=invocation.event.persona,
        place=invocation.event.place,
    )


async def _set_isolation(invocation: Invocation, name: str) -> None:
    if not (persona := invocation.home.find(name)):
        invocation.say("result.isolate_usage")
        return
    await operations.start(
        invocation.tx,
        standing_isolation.SetIsolation,
        standing_isolation.IsolateArgs(persona=persona.name),
        title=f"/grants {invocation.argument}",
        persona=invocation.event.persona,
        place=invocation.event.place,
    )


async def _revoke(invocation: Invocation, held: list[Grant], hosts: list[HostGrant]) -> None:
    words = invocation.argument.lower().split()
    if words != ["all"]:
        held = [grant for grant in held if grant.id == invocation.number()]
        hosts = [host for host in hosts if words == ["host", str(host.id)]]
    for grant in held:
        await invocation.tx.grants.change(grant, revoked=True)
        if grant.sealed:  # its servers would otherwise run on until the task ends
            marker = process.marker(invocation.home.root, grant.chain)
            invocation.tx.signal("kill", f"{marker}sandbox.")
    for host in hosts:
        await invocation.tx.hosts.change(host, revoked=True)
    invocation.say("gate.revoked", count=len(held) + len(hosts))


async def log(invocation: Invocation) -> None:
    """Handle `/log [PERSONA | NUMBER]`, which lists the latest calls of all work or of that."""
    chain, found = invocation.number(), invocation.home.find(invocation.argument)
    name = found.name if found else invocation.argument  # it may have retired
    persona = name if name and chain is None else None
    calls = await invocation.tx.calls.log(persona=persona, chain=chain, limit=15)
    lines = [
        f"{invocation.home.local(call.at):%m-%d %H:%M} {call.persona}: "
        f"{clip(call.summary or call.tool, 70)} · "
        + invocation.home.say(f"gate.was_{call.verdict or call.state}", judge=call.judged_by)
        for call in calls
    ]
    invocation.show(
        [Span("plain", visible("\n".join(lines)) or invocation.home.say("gate.empty_log"))]
    )


async def undo(invocation: Invocation) -> None:
    """Handle `/undo TURN`, which is what a receipt's button carries."""
    turn = await invocation.tx.turns.find(invocation.number() or 0)
    if not turn:
        invocation.say("receipt.use_button")
        return
    found = await changed_files.of_turn(invocation.tx, invocation.home, turn)
    if not found.changes:
        invocation.say("receipt.nothing")
        return
    title = f"{invocation.home.say('receipt.undo')}: {clip(', '.join(found.names()), 200)}"
    persona, place = invocation.event.persona, invocation.event.place
    work = await invocation.tx.conversations.get(turn.conversation)
    author = invocation.home.personas.get(work.persona)
    started = await operations.start(
        invocation.tx,
        Undo,
        UndoArgs(turn=turn.id),
        title=title,
        persona=persona,
        place=place,
        workspace=workspaces.of_conversation(author, work) if author else None,
    )
    if started:
        await corrections.note_undo(invocation.tx, turn, found.names(), invocation.event)
    else:
        invocation.acknowledge("receipt.undoing")


COMMANDS = (
    ChatCommand("card", card, listed=False),
    ChatCommand("pending", pending),
    ChatCommand("deny", deny),
    ChatCommand("grants", grants),
    ChatCommand("log", log),
    ChatCommand("undo", undo, listed=False),
)
