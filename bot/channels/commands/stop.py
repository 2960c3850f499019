"""`/stop` and `/new`, which end work and say what they ended."""

from collections.abc import Callable

from bot.agent import chat
from bot.channels import replies
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.i18n import Phrase
from bot.home.text import clip, visible
from bot.store.board import Task
from bot.store.kinds import HandOffState, RunState
from bot.store.rows import FOREVER, Button, Chain, Conversation
from bot.store.schedules import Schedule
from bot.team import activity
from bot.work import stopping
from bot.work.pipeline import stopping as run_stopping
from bot.work.pipeline.run import Run
from bot.work.stopping import Scope

OFFERED = 8


async def stop(invocation: Invocation) -> None:
    """Handle `/stop [NAME | NUMBER | all]` and `/stop (task | run | handoff) NUMBER`.

    With no argument it stops this chat's work, or the work replied to.
    """
    tx, home = invocation.tx, invocation.home
    word, rest = invocation.split_argument()
    if not word and (works := await replies.work_replied_to(invocation)):
        await _stop_replied_to(invocation, works)
    elif not word:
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
    elif word.lower() in ("run", "handoff") and (number := invocation.number(rest)):
        await _stop_one(invocation, await tx.conversations.find(number))
    elif word.lower() == "task" and (number := invocation.number(rest)):
        await _stop_one(invocation, await tx.tasks.find(number))
    else:
        await _offer(
            invocation, home.say("stop.unknown", name=visible(clip(invocation.argument, 80)))
        )


async def _stop_replied_to(invocation: Invocation, works: list[Conversation | Task]) -> None:
    """Stop the work that a message is about. If it is about several hand-offs, ask which."""
    home = invocation.home
    going = [work for work in works if isinstance(work, Conversation) and work.ended is None]
    if len(works) == 1 or not going:
        await _stop_one(invocation, works[0])
        return
    lines = [visible(f"{row.id}. {activity.name(home, row)}") for row in going]
    buttons = [
        Button(label=home.say("steer.stop_handoff", id=row.id), command=f"/stop handoff {row.id}")
        for row in going
    ]
    invocation.say_lines([home.say("steer.stop_which"), *lines], buttons=buttons)


async def _stop_one(invocation: Invocation, work: Conversation | Task | None) -> None:
    """Stop one task, run or hand-off. Whatever else is in its chain goes on."""
    tx, scope = invocation.tx, Scope()
    if isinstance(work, Task) and not work.over:
        scope.tasks.append(work)
        if work.chain and not work.parent:
            scope.chains.append(await tx.chains.get(work.chain))
    elif isinstance(work, Conversation) and work.ended is None:
        is_run = isinstance(work.state, RunState)
        if is_run and run_stopping.is_whole_chain(await Run.load(tx, invocation.home, work.id)):
            scope.chains.append(await tx.chains.get(work.own_chain))
        elif isinstance(work.state, HandOffState):
            scope.parts.append(work)
    if scope:
        await _end(invocation, scope, lambda _: False)
    else:
        await _offer(invocation, invocation.home.say("stop.nothing_named"))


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
    cards = [card for card in cards if card.kind == "retry" or card.payload.holds_calls]
    if turn and await chat.blocking_cards(tx, turn):
        ended = await stopping.describe(tx, home, Scope(chains=[await tx.chains.get(turn.chain)]))
        others = [home.say("stop.card", action=c.summary) for c in cards if c.chain != turn.chain]
        return [*ended, *stopping.bullets(home, others)]
    lines = [home.say("stop.card", action=card.summary) for card in cards]
    lines += [
        home.say("stop.unread", text=clip(letter.text, stopping.CHARS))
        for letter in await tx.letters.unread(talk)
        if letter.kind == "owner" and letter.not_before == FOREVER
    ]
    return stopping.bullets(home, lines)


COMMANDS = (ChatCommand("stop", stop), ChatCommand("new", new))
