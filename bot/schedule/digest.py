"""The morning digest. Code gathers the facts, and the secretary may only improve the wording."""

import contextlib
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from bot.agent import lifecycle, reports, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.files import write_atomically
from bot.home.home import Home
from bot.home.text import Span, as_data, clip, fenced, flatten, units
from bot.schedule import council, facts, needs
from bot.schedule.jobs import reported
from bot.schedule.needs import DigestEntry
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
WITH_BUTTONS = 10
"""How many entries of each opening list have their buttons."""

BRIEF = """\
[It is time for the morning digest. From the facts below, write the owner one message of at most \
900 characters: any decision that a teammate asks for, then what failed, then what was done. Add \
nothing that is not in the facts. Code adds the results to merge, the waiting cards, the blocked \
work, the lessons and the held notices; do not list them.]"""


def day_due(home: Home, now: float) -> str:
    """Return today's date if the digest's time has come, or else an empty string."""
    local, at = home.local(now), home.settings.digest.at
    due = at is not None and local >= datetime.combine(local.date(), at, home.zone)
    return local.date().isoformat() if due else ""


async def tick(rt: Runtime, must_wait: Callable[[str], Awaitable[bool]] | None = None) -> None:
    """Begin the digest, once for each local date. A home's first start has none.

    `must_wait` is given the date, and says whether something for the digest is still being made.
    """
    home, read = rt.home, rt.journal.read
    day, last = day_due(home, rt.journal.now()), await read.key_values.get(KIND)
    if last and last["day"] >= day:
        return
    async with isolate_errors(rt, "/lessons"):  # the digest goes without them
        if last and must_wait and await must_wait(day):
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
            await _begin(tx, home, found, await council.briefs(tx, home, last["at"]))


async def _begin(tx: Tx, home: Home, found: Facts, briefs: dict[str, str]) -> None:
    name = home.secretary.name
    chain = await tx.chains.add(Chain(place=OWNER, persona=name, task=KIND, origin=KIND))
    digest = await tx.conversations.add(
        Conversation(persona=name, chain=chain.id, state=DigestState(facts=found))
    )
    await council.convene(tx, home, digest, briefs)
    await _finish_council(tx, home, digest)


def seat_kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_seat_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_seat_failed, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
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
    found = digest.state_as(DigestState).facts
    said, absent = await council.answers(tx, digest)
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
    opening = await _needs(tx, home, OWNER, found)
    lines = [entry.text for block in opening for entry in block[:20]]
    lines += [*found["held"], *found["due"], *found["news"]]
    listed = "\n".join(lines)[:FACTS_CHARS]
    text = f"{BRIEF}\n{as_data('the journal', listed)}"
    await tx.letters.send(digest, text)


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_deliver_facts_alone, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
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


class LeadingLists(NamedTuple):
    """The lists that lead the digest, in order."""

    results: list[DigestEntry]
    cards: list[DigestEntry]
    blocked: list[DigestEntry]
    paused: list[DigestEntry]
    lessons: list[DigestEntry]


async def _needs(tx: Tx, home: Home, place: str, found: Facts) -> LeadingLists:
    """Return what waits for the owner and what is held up, as they stand now."""
    return LeadingLists(
        results=await needs.results(tx, home),
        cards=await needs.waiting(tx, home),
        blocked=await needs.blocked(tx, home, found.get("looping", [])),
        paused=await needs.paused(tx, home),
        lessons=await needs.lessons(tx, home, place),
    )


async def _send(tx: Tx, home: Home, place: str, found: Facts, worded: str = "") -> str:
    """Send the digest as one message: what needs the owner, what is held up, then the news.

    All of it is attached if it is cut. Return its text as Markdown, with the facts fenced, since
    they quote commands and their output.
    """
    title = Span("bold", home.say("digest.title", date=f"{home.local(tx.now()):%Y-%m-%d}"))
    opening = await _needs(tx, home, place, found)
    raw = [*map(DigestEntry, [*found["held"], *found["news"], *found["due"]])]
    blocks = [*opening, [*map(DigestEntry, found["held"])] if worded else raw]
    room = home.message_limits.units - SPARE_UNITS - units(title.text + worded)
    shown = _fitted(blocks, room)
    if not (any(opening) or found["held"] or found["news"]):
        body = [title, Span("plain", " ".join(["", home.say("digest.quiet"), *found["due"]]))]
    elif worded:
        before, after = Span("plain", _text(shown[:-1]) + "\n\n"), Span("plain", _text(shown[-1:]))
        body = [title, before, Span("markdown", worded), after]
    else:
        body = [title, Span("plain", _text(shown))]
    buttons = [button for block in shown for button in _buttons(block)]
    if opening.cards:
        buttons.append(Button(label=home.say("digest.show_cards"), command="/pending"))
    needed, news = _text([*opening]).strip(), _text([raw]).strip()
    whole = "\n\n".join(filter(None, [needed, worded, news]))
    file = Attachment(name="digest.txt", text=whole) if shown != blocks else None
    await tx.outbox.add(
        Post(place=place, persona=home.secretary.name, body=body, buttons=buttons, attachment=file)
    )
    await reports.note(tx, home.secretary.name, place, KIND, whole or flatten(body))
    parts = [needed and fenced(needed), worded, news and fenced(news)]
    return "\n\n".join(filter(None, parts))


def _text(blocks: list[list[DigestEntry]]) -> str:
    """Return the blocks that have lines, each after an empty line."""
    return "".join("\n\n" + "\n".join(entry.text for entry in block) for block in blocks if block)


def _buttons(block: list[DigestEntry]) -> list[Button]:
    entries = [entry for entry in block if entry.buttons][:WITH_BUTTONS]
    return [button for entry in entries for button in entry.buttons]


def _fitted(blocks: list[list[DigestEntry]], room: int) -> list[list[DigestEntry]]:
    """Cut each block to its share of the room. What a short block leaves goes to the others."""
    fitted: list[list[DigestEntry]] = [[] for _ in blocks]
    shortest_first = sorted(range(len(blocks)), key=lambda index: units(_text([blocks[index]])))
    for done, index in enumerate(shortest_first):
        share = room // (len(blocks) - done) - units("\n\n…")
        for entry in blocks[index]:
            if (share := share - units(entry.text) - 1) < 0:
                fitted[index].append(DigestEntry("…"))
                break
            fitted[index].append(entry)
        room -= units(_text([fitted[index]]))
    return fitted
