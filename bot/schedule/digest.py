"""The morning digest. Code gathers the facts, and the secretary may only improve the wording."""

from datetime import datetime

from bot.agent import lifecycle, receipts
from bot.agent.runtime import Ended, Runtime
from bot.home.home import Home
from bot.home.text import Span, age, as_data, clip, flatten, units
from bot.store.journal import Tx
from bot.store.rows import OWNER, Attachment, Button, Chain, Conversation, Post, Setup

KIND = "digest"
MODEL_SECONDS = 30.0
ROOM = 3900

BRIEF = """\
[It is time for the morning digest. From the facts below, write the owner one short message that \
fits a phone screen: what needs their decision first, then what failed, then what was done. Add \
nothing that is not in the facts. Code will append the cards that are waiting.]"""


async def tick(rt: Runtime) -> None:
    """One digest for each local date, once its time has come."""
    home, now = rt.home, rt.home.local(rt.journal.now())
    at, today = home.settings.digest.at, now.date().isoformat()
    last = await rt.journal.read.marks.get(KIND)
    due = at is not None and now >= datetime.combine(now.date(), at, home.zone)
    if last and (not due or last["day"] >= today):
        return
    async with rt.journal.write() as tx:
        await tx.marks.set(KIND, {"day": today if due else "", "at": tx.now()})
        if last:  # a home's first start owes none
            await _begin(tx, home, await facts(tx, home, last["at"]))


async def _begin(tx: Tx, home: Home, raw: str) -> None:
    name = home.secretary.name
    if not raw:
        await send(tx, home, OWNER, "")
        return
    chain = await tx.chains.add(Chain(place=OWNER, persona=name, task=KIND, origin=KIND))
    setup = Setup(tools=[], steps=1, deadline=tx.now() + MODEL_SECONDS, forget=True)
    digest = Conversation(
        persona=name, kind=KIND, place=OWNER, chain=chain.id, brief=raw, setup=setup
    )
    await lifecycle.begin(tx, digest, f"{BRIEF}\n{as_data('the journal', raw)}")


async def ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    await lifecycle.end_conversation(tx, rt.home, ended.conversation, "done")
    usable = 0 < units(ended.text.strip()) <= ROOM // 2
    await send(tx, rt.home, OWNER, ended.conversation.brief, ended.text if usable else "")


async def present(tx: Tx, home: Home, place: str) -> None:
    """`/digest`: the facts since the last one, at once."""
    last = await tx.marks.get(KIND, {"at": 0})
    await send(tx, home, place, await facts(tx, home, last["at"]))


async def facts(tx: Tx, home: Home, since: float) -> str:
    lines = [f"• {clip(notice.text, 300)}" for notice in await tx.notices.since(since)]
    live = {chain.id for chain in await tx.chains.live()}
    outcomes = {turn.chain: turn.outcome for turn in await tx.turns.ended_since(since)}
    for number in sorted(outcomes.keys() | live):
        if (chain := await tx.chains.get(number)).origin == "owner":
            state = "going" if number in live else outcomes[number]
            lines.append(
                home.say(f"digest.{state}", persona=chain.persona, task=clip(chain.task, 80))
            )
    if lines and (spend := await tx.usage.since(since)).calls:
        lines.append(home.say("digest.spend", cost=receipts.money(spend)))
    return "\n".join(lines)


async def send(tx: Tx, home: Home, place: str, raw: str, worded: str = "") -> None:
    """One message: the open cards are always in it, and what does not fit is attached."""
    title = home.say("digest.title", date=f"{home.local(tx.now()):%Y-%m-%d}")
    waiting = [
        home.say(
            "digest.card", persona=card.persona, action=card.summary, age=age(tx.now() - card.at)
        )
        for card in await tx.cards.waiting()
    ]
    heading = [home.say("digest.waiting", count=len(waiting))] * bool(waiting)
    news = (
        Span("markdown", worded) if worded else Span("plain", _fitting(raw.split("\n"), ROOM // 2))
    )
    body = [Span("bold", title), Span("plain", "\n"), news]
    listed = _fitting(heading + waiting, ROOM - units(flatten(body)))
    if waiting:
        body.append(Span("plain", "\n\n" * bool(news.text) + listed))
    elif not raw:
        body[1:] = [Span("plain", " " + home.say("digest.quiet"))]
    whole = "\n".join([raw, *heading, *waiting]).strip()
    cut = listed != "\n".join(heading + waiting) or (not worded and news.text != raw)
    await tx.outbox.add(
        Post(
            place=place,
            persona=home.secretary.name,
            body=body,
            buttons=[Button(label=home.say("digest.show_cards"), command="/pending")]
            * bool(waiting),
            attachment=Attachment(name="digest.txt", text=whole) if cut else None,
        )
    )


def _fitting(lines: list[str], room: int) -> str:
    for count, line in enumerate(lines):
        if (room := room - units(line) - 1) < 0:
            return "\n".join([*lines[:count], "…"])
    return "\n".join(lines)
