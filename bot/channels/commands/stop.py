"""`/stop` and `/new`, which end work and say what they ended."""

from collections.abc import Callable

from bot.agent import chat
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.kinds import RunState
from bot.store.rows import FOREVER, Button, Chain
from bot.store.schedules import Schedule
from bot.work import stopping
from bot.work.pipeline import stopping as run_stopping
from bot.work.pipeline.run import Run
from bot.work.stopping import Scope

OFFERED = 8


async def stop(invocation: Invocation) -> None:
    """Stop this chat's work; or all work, a persona's, one chain or one run."""
    tx, home = invocation.tx, invocation.home
    word, rest = invocation.split_argument()
    if not word:
        scope = await stopping.of_chains(tx, invocation.is_this_chats)
        await _end(invocation, scope, invocation.is_this_chats)
    elif (number := invocation.number()) is not None:
        chains = [chain for chain in await tx.chains.live() if chain.id == number]
        await _end(invocation, Scope(chains=chains), lambda row: row.chain == number)
    elif invocation.argument.lower() == "all":
        await _end(invocation, await stopping.of_chains(tx, lambda _: True), lambda _: True)
    elif persona := home.find(invocation.argument.removeprefix("@")):
        name = persona.name
        scope = await stopping.widen(tx, await stopping.of_persona(tx, home, name))
        await _end(invocation, scope, lambda row: row.persona == name)
    elif word.lower() == "run" and (number := invocation.number(rest)):
        await _stop_run(invocation, number)
    else:
        await _offer(
            invocation, home.say("stop.unknown", name=visible(clip(invocation.argument, 80)))
        )


async def _stop_run(invocation: Invocation, number: int) -> None:
    row, scope = await invocation.tx.conversations.find(number), Scope()
    if row and row.kind == RunState.kind and row.ended is None:
        run = await Run.load(invocation.tx, invocation.home, number)
        scope = (
            Scope(chains=[run.chain]) if run_stopping.is_whole_chain(run) else Scope(parts=[row])
        )
    await _end(invocation, scope, lambda _: False)


async def _end(invocation: Invocation, scope: Scope, related: Callable[[Schedule], bool]) -> None:
    """End the scope and report it. `related` picks the schedules that the owner may think ended."""
    tx, home = invocation.tx, invocation.home
    if not scope and not invocation.overtaken:
        await _offer(
            invocation,
            home.say("stop.nothing_named" if invocation.argument else "stop.nothing_here"),
        )
        return
    unread = [
        home.say("stop.unread", text=clip(text, stopping.CHARS)) for text in invocation.overtaken
    ]
    lines = [
        home.say("chat.stopped"),
        *await stopping.describe(tx, home, scope),
        *stopping.bullets(home, unread),
    ]
    await stopping.end(tx, invocation.rt, scope, Phrase("stop.by_owner"))
    ended = {chain.id for chain in scope.chains}
    names = [
        row.timed.name
        for row in await tx.schedules.all()
        if row.due and not row.paused and (related(row) or row.chain in ended)
    ]
    if names:
        lines.append(home.say("stop.schedules_go_on", names=visible(clip(", ".join(names), 300))))
    invocation.say_lines(lines)


async def _offer(invocation: Invocation, opening: str) -> None:
    """Say that nothing was stopped, and offer a button for each piece of work that goes on."""
    home, live = invocation.home, await stopping.live_chains(invocation.tx)
    lines = [opening]
    if live:
        numbered = [f"{chain.id}. {stopping.chain_line(home, chain)}" for chain in live[:OFFERED]]
        lines += [home.say("stop.going_on"), *map(visible, numbered)]
        if len(live) > OFFERED:
            lines.append(home.say("stop.more", count=len(live) - OFFERED))
        lines.append(home.say("stop.how"))
    invocation.say_lines(
        lines, buttons=[_stop_button(invocation, chain) for chain in live[:OFFERED]]
    )


def _stop_button(invocation: Invocation, chain: Chain) -> Button:
    return Button(
        label=invocation.home.say("stop.button", id=chain.id), command=f"/stop {chain.id}"
    )


async def new(invocation: Invocation) -> None:
    """Start the chat afresh, and say what that ended and what goes on."""
    tx, home, name = invocation.tx, invocation.home, invocation.event.persona
    talk = await tx.conversations.chat(name, invocation.event.place)
    dropped = await _dropped_by_new(invocation, talk.id)
    if not await chat.renew(tx, home, name, invocation.event.place):
        invocation.say("chat.new_soon", persona=name)
        return
    lines = [home.say("chat.new", persona=name)]
    if dropped:
        lines += [home.say("stop.ends"), *dropped]
    here = [chain for chain in await stopping.live_chains(tx) if invocation.is_this_chats(chain)]
    if here:
        going = [stopping.chain_line(home, chain) for chain in here]
        lines += [home.say("stop.going_on"), *stopping.bullets(home, going)]
    invocation.say_lines(lines)


async def _dropped_by_new(invocation: Invocation, talk: int) -> list[str]:
    """List what `/new` will end.

    That is work that waits on a card, or a failed turn with the messages that it held.
    """
    tx, home = invocation.tx, invocation.home
    turn, cards = await tx.turns.open_in(talk), await tx.cards.waiting_in(talk)
    if turn and cards:
        return await stopping.describe(tx, home, Scope(chains=[await tx.chains.get(turn.chain)]))
    lines = [home.say("stop.card", action=card.summary) for card in cards if card.kind == "retry"]
    lines += [
        home.say("stop.unread", text=clip(letter.text, stopping.CHARS))
        for letter in await tx.letters.unread(talk)
        if letter.kind == "owner" and letter.not_before == FOREVER
    ]
    return stopping.bullets(home, lines)


COMMANDS = (ChatCommand("stop", stop), ChatCommand("new", new))
