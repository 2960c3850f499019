"""Commands about the chat in hand."""

from collections import defaultdict

from bot.agent import chat, lifecycle, receipts
from bot.channels.commands.base import Ask, Command
from bot.home.text import age, clip
from bot.home.words import Phrase
from bot.schedule import digest
from bot.store.rows import Chain
from bot.work.board import planning, tasks

LISTED = 15
TROUBLE = "trouble:"
"""The marks under which a channel keeps what is wrong with it, in words."""


async def start(ask: Ask) -> None:
    persona = ask.home.personas[ask.event.persona]
    ask.say("chat.hello", persona=persona.profile.title or persona.name, role=persona.profile.role)
    if persona is ask.home.secretary and not await ask.tx.chains.latest_at(ask.event.place):
        ask.say("chat.first")


async def stop(ask: Ask) -> None:
    """A board task has no chain until a tick takes it up, and must not begin after this."""
    tx, home = ask.tx, ask.home
    workers: dict[int | None, list[str]] = defaultdict(list)
    fresh = []
    for row in await tx.conversations.unfinished():
        workers[row.chain].append(row.persona)
    for task in await tx.tasks.unfinished():
        worker = task.assignee or planning.target(home, task.labels) or ""
        if task.chain:
            workers[task.chain].append(worker)
        elif _meant(ask, tasks.new_chain(task), [worker]):
            fresh.append(task)
    chosen = [chain for chain in await tx.chains.live() if _meant(ask, chain, workers[chain.id])]
    for chain in chosen:
        await lifecycle.stop_chain(tx, home, chain)
    for task in fresh:
        await tasks.block(tx, home, task, Phrase("board.stopped"), quietly=bool(task.parent))
    ask.say("chat.stopped" if chosen or fresh else "chat.nothing_to_stop")


def _meant(ask: Ask, chain: Chain, workers: list[str]) -> bool:
    """This chat's chains; or all, one by number, or those that a persona began or works in."""
    if ask.number() is not None:
        return chain.id == ask.number()
    if chain.housekeeping:
        return False
    if ask.argument.lower() == "all":
        return True
    if persona := ask.home.find(ask.argument.removeprefix("@")):
        return any(ask.home.find(name) is persona for name in (chain.persona, *workers))
    return chain.place == ask.event.place


async def new(ask: Ask) -> None:
    at_once = await chat.renew(ask.tx, ask.home, ask.event.persona, ask.event.place)
    ask.say("chat.new" if at_once else "chat.new_soon", persona=ask.event.persona)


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
    model = home.model_of(home.personas[talk.persona], talk.setup.get("model"))
    lines.append(home.say("chat.status", tasks=len(live), cards=len(cards), cost=cost, model=model))
    troubles = [str(trouble) for trouble in (await tx.marks.under(TROUBLE)).values()]
    ask.lines([*lines, *troubles[:5], *(f"⚠ {fault}" for fault in home.faults[:5])])


async def digest_(ask: Ask) -> None:
    await digest.present(ask.tx, ask.home, ask.event.place)


COMMANDS = (
    Command("start", start, listed=False),
    Command("stop", stop),
    Command("new", new),
    Command("status", status),
    Command("digest", digest_),
)
