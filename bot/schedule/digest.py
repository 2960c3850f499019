"""The morning digest. Code gathers the facts, and the secretary may only improve the wording."""

import contextlib
from datetime import datetime
from functools import partial

from bot.agent import lifecycle, reports, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import REPORT_DAILY, FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.files import write_atomically
from bot.home.home import Home
from bot.home.text import Span, age, as_data, clip, fenced, flatten, units
from bot.schedule import council, facts
from bot.schedule.jobs import reported
from bot.store.journal import Tx
from bot.store.kinds import CouncilState, DigestState, Facts
from bot.store.rows import OWNER, Attachment, Button, Chain, Conversation, Post, Setup
from bot.team.notices import isolate_errors

KIND = "digest"
MODEL_SECONDS = 30.0
SPARE_UNITS = 196
"""How far the digest stays below the size of a message, since rendering can add to it."""
WORDED_ROOM = 1500
FACTS_CHARS = 16_000

BRIEF = """\
[It is time for the morning digest. From the facts below, write the owner one message of at most \
900 characters: what needs their decision first, then what failed, then what was done. Add nothing \
that is not in the facts. Code will append the waiting cards and held notices; do not list them.]"""


def day_due(home: Home, now: float) -> str:
    """Return today's date if the digest's time has come, or else an empty string."""
    local, at = home.local(now), home.settings.digest.at
    due = at is not None and local >= datetime.combine(local.date(), at, home.zone)
    return local.date().isoformat() if due else ""


async def tick(rt: Runtime) -> None:
    """Begin the digest, once for each local date. A home's first start has none."""
    home, read = rt.home, rt.journal.read
    day, last = day_due(home, rt.journal.now()), await read.key_values.get(KIND)
    if last and last["day"] >= day:
        return
    rules: list[str] = []
    async with isolate_errors(rt, "whitelist.yaml"):  # the digest goes without its suggestions
        rules = await facts.rules(read, home) if last else []
    async with isolate_errors(rt, "/digest"), rt.journal.write() as tx:
        await tx.key_values.set(
            KIND, {"day": day, "at": tx.now(), "rules": rules, "owed": bool(last)}
        )
        if last:
            found = await facts.gather(tx, home, last["at"])
            found["held"] += [rule for rule in rules if rule not in last["rules"]]
            await _begin(tx, home, found, await council.summons(tx, home, last["at"]))


async def _begin(tx: Tx, home: Home, found: Facts, summons: dict[str, str]) -> None:
    name = home.secretary.name
    chain = await tx.chains.add(Chain(place=OWNER, persona=name, task=KIND, origin=KIND))
    digest = await tx.conversations.add(
        Conversation(persona=name, chain=chain.id, state=DigestState(facts=found))
    )
    await council.convene(tx, home, digest, summons)
    await _finish_council(tx, home, digest)


def seat_kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_seat_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_seat_failed, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
        on_fault=REPORT_DAILY,
    )


async def _seat_failed(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    await lifecycle.end_conversation(tx, rt.home, aborted.conversation, "failed")
    await _finish_council(tx, rt.home, await tx.conversations.parent_of(aborted.conversation))


async def _seat_ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    said = CouncilState(said=reported(ended.text))
    seat = await tx.conversations.set_state(ended.conversation, said)
    await lifecycle.end_conversation(tx, rt.home, seat, "done")
    await _finish_council(tx, rt.home, await tx.conversations.parent_of(seat))


async def _finish_council(tx: Tx, home: Home, digest: Conversation) -> None:
    """Once every persona has spoken, have the secretary word the digest, if there is news."""
    if await tx.conversations.unfinished_under(digest.id):
        return
    found, (said, absent) = digest.state_as(DigestState).facts, await council.minutes(tx, digest)
    found["news"] = [*said, *found["news"]]
    if absent:
        found["held"].append(home.say("digest.absent", names=clip(", ".join(absent), 300)))
    setup = Setup(
        tools=[], steps=1, deadline=tx.now() + MODEL_SECONDS, forget=True, unattended=True
    )
    digest = await tx.conversations.change(digest, state=DigestState(facts=found), setup=setup)
    if not found["news"]:
        await _deliver(tx, home, digest, "")
        return
    lines = [*(await _cards(tx, home))[:20], *found["held"], *found["due"], *found["news"]]
    text = f"{BRIEF}\n{as_data('the journal', chr(10).join(lines)[:FACTS_CHARS])}"
    await tx.letters.send(digest, text)


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_deliver_facts_alone, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
        on_fault=REPORT_DAILY,
    )


async def _deliver_facts_alone(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    await _deliver(tx, rt.home, aborted.conversation, "")


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    worded = reported(ended.text)
    await _deliver(tx, rt.home, ended.conversation, worded if units(worded) <= WORDED_ROOM else "")


async def _deliver(tx: Tx, home: Home, digest: Conversation, worded: str) -> None:
    await lifecycle.end_conversation(tx, home, digest, "done")
    whole = await _send(tx, home, OWNER, digest.state_as(DigestState).facts, worded)
    await tx.key_values.set(KIND, await tx.key_values.get(KIND) | {"owed": False})
    day = f"{home.local(digest.at):%Y-%m-%d}"
    page = f"# {home.say('digest.title', date=day)}\n\n{whole or home.say('digest.quiet')}\n"
    with contextlib.suppress(OSError):  # the message matters more than its copy
        write_atomically(home.root / "digests" / f"{day}.md", tx.session.redact(page).encode())


async def present(tx: Tx, home: Home, place: str) -> None:
    """Send the facts since the last digest at once, for `/digest`."""
    last = await tx.key_values.get(KIND, {"at": 0})
    await _send(tx, home, place, await facts.gather(tx, home, last["at"]))


async def _cards(tx: Tx, home: Home) -> list[str]:
    lines = [
        home.say("digest.card", persona=c.persona, action=c.summary, age=age(tx.now() - c.at))
        for c in await tx.cards.waiting()
    ]
    return [home.say("digest.waiting", count=len(lines)), *lines] if lines else []


async def _send(tx: Tx, home: Home, place: str, found: Facts, worded: str = "") -> str:
    """Send the digest as one message, decisions first, and attach all of it if it is cut.

    Returns that text as Markdown. The facts quote commands and their output, so they are fenced.
    """
    title = Span("bold", home.say("digest.title", date=f"{home.local(tx.now()):%Y-%m-%d}"))
    waiting, raw = await _cards(tx, home), [*found["held"], *found["news"], *found["due"]]
    body = [title, Span("plain", "\n"), Span("markdown", worded)] if worded else [title]
    blocks = [waiting, found["held"] if worded else raw]
    room = home.message_limits.units - SPARE_UNITS - units(flatten(body))
    listed, cut = _fitted(blocks, room)
    if waiting or found["held"] or found["news"]:
        body.append(Span("plain", listed))
    else:
        body.append(Span("plain", " ".join(["", home.say("digest.quiet"), *found["due"]])))
    whole = "\n\n".join(filter(None, [worded, "\n".join(waiting), "\n".join(raw)]))
    buttons = [Button(label=home.say("digest.show_cards"), command="/pending")] if waiting else []
    file = Attachment(name="digest.txt", text=whole) if cut else None
    await tx.outbox.add(
        Post(place=place, persona=home.secretary.name, body=body, buttons=buttons, attachment=file)
    )
    await reports.note(tx, home.secretary.name, place, KIND, whole or flatten(body))
    listing = "\n\n".join(filter(None, ["\n".join(waiting), "\n".join(raw)]))
    return "\n\n".join(filter(None, [worded, listing and fenced(listing)]))


def _fitted(blocks: list[list[str]], room: int) -> tuple[str, bool]:
    """Return the first lines of each block that fit, and whether any were left out."""
    filled, text, cut = [block for block in blocks if block], "", False
    for number, block in enumerate(filled):
        share = (room - units(text)) // (len(filled) - number) - 3
        text += "\n"
        for line in block:
            if (share := share - units(line) - 1) < 0:
                text, cut = text + "\n…", True
                break
            text += f"\n{line}"
    return text, cut
