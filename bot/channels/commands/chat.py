"""Commands about the chat in hand."""

from bot.agent import receipts
from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.text import age, clip
from bot.schedule import digest
from bot.store.faults import IN_STATUS

LISTED = 15
"""The keys under which a channel keeps what is wrong with it, in words."""


async def start(invocation: Invocation) -> None:
    """Greet the owner, with a hint if this is a first chat with the secretary."""
    persona = invocation.home.personas[invocation.event.persona]
    invocation.say(
        "chat.hello", persona=persona.profile.title or persona.name, role=persona.profile.role
    )
    if persona is invocation.home.secretary and not await invocation.tx.chains.latest_at(
        invocation.event.place
    ):
        invocation.say("chat.first")


async def status(invocation: Invocation) -> None:
    """List the live work, today's cost, the chat's model and any faults."""
    tx, home = invocation.tx, invocation.home
    live, cards = await tx.chains.live(), await tx.cards.waiting()
    waiting = {card.chain for card in cards}
    lines = [
        home.say(
            "chat.chain_waiting" if chain.id in waiting else "chat.chain",
            chain=chain.id,
            persona=chain.persona,
            task=clip(chain.task, 60),
            age=age(tx.now() - chain.at),
        )
        for chain in live[-LISTED:]
    ] or [home.say("chat.idle")]
    midnight = home.midnight(home.local(tx.now()).date())
    cost = receipts.money(await tx.usage.since(midnight))
    talk = await tx.conversations.chat(invocation.event.persona, invocation.event.place)
    model = home.model_of(home.personas[talk.persona], talk.setup.model)
    lines.append(home.say("chat.status", tasks=len(live), cards=len(cards), cost=cost, model=model))
    troubles = [str(trouble) for trouble in (await tx.key_values.under(IN_STATUS)).values()]
    invocation.say_lines([*lines, *troubles[:5], *(f"⚠ {fault}" for fault in home.faults[:5])])


async def digest_(invocation: Invocation) -> None:
    await digest.present(invocation.tx, invocation.home, invocation.event.place)


COMMANDS = (
    ChatCommand("start", start, listed=False),
    ChatCommand("status", status),
    ChatCommand("digest", digest_),
)
