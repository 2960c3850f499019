"""Commands about the chat in hand."""

from bot.agent import receipts
from bot.channels.commands.base import Ask, Command
from bot.home.text import age, clip
from bot.schedule import digest

LISTED = 15
TROUBLE = "trouble:"
"""The marks under which a channel keeps what is wrong with it, in words."""


async def start(ask: Ask) -> None:
    persona = ask.home.personas[ask.event.persona]
    ask.say("chat.hello", persona=persona.profile.title or persona.name, role=persona.profile.role)
    if persona is ask.home.secretary and not await ask.tx.chains.latest_at(ask.event.place):
        ask.say("chat.first")


async def status(ask: Ask) -> None:
    tx, home = ask.tx, ask.home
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
    talk = await tx.conversations.chat(ask.event.persona, ask.event.place)
    model = home.model_of(home.personas[talk.persona], talk.setup.model)
    lines.append(home.say("chat.status", tasks=len(live), cards=len(cards), cost=cost, model=model))
    troubles = [str(trouble) for trouble in (await tx.marks.under(TROUBLE)).values()]
    ask.lines([*lines, *troubles[:5], *(f"⚠ {fault}" for fault in home.faults[:5])])


async def digest_(ask: Ask) -> None:
    await digest.present(ask.tx, ask.home, ask.event.place)


COMMANDS = (
    Command("start", start, listed=False),
    Command("status", status),
    Command("digest", digest_),
)
