"""A hand-off's life: it begins, may pause, and returns one result to whoever asked."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from bot.agent import chat, checks, isolation, lifecycle, revision, stalls
from bot.agent.outcomes import Aborted, Ended
from bot.agent.policies import FailurePolicy, OnTruncation
from bot.agent.runtime import Kind, Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import as_data, clip, visible
from bot.store.journal import Tx
from bot.store.kinds import DelegationState, HandOffState, OneShotState, RunState
from bot.store.rows import Chain, Conversation
from bot.team import limits, questions
from bot.team.notices import isolate_errors

KINDS = (DelegationState.kind, OneShotState.kind)
GATHER_SECONDS = 60
"""How long a result waits for the others of its fan-out."""


def kind(rt: Runtime) -> Kind:
    return Kind(
        ending=partial(_ending, rt),
        on_failure=FailurePolicy(give_up=partial(_give_up, rt)),
        on_truncation=OnTruncation.FAIL,
        on_stall=stalls.end_the_work(rt),
        start=start,
    )


async def start(tx: Tx, home: Home, handoff: Conversation) -> Conversation:
    """Give a teammate or a one-shot agent its work."""
    state = handoff.state_as(HandOffState)
    handoff = await lifecycle.begin(tx, handoff, state.text, state.sources)
    if isinstance(state, DelegationState):
        handoff = await isolation.isolate(
            tx, home, handoff, asked=handoff.brief, criteria=state.criteria
        )
    await announce(tx, home, handoff)
    return handoff


def line(home: Home, handoff: Conversation) -> str:
    """Return the line that shows the owner a hand-off."""
    requester, receiver = handoff.setup.requesters[-1], limits.receiver(handoff)
    task = clip(handoff.brief, 80)
    return home.say("team.handoff", requester=requester, persona=receiver, task=task)


async def announce(tx: Tx, home: Home, handoff: Conversation) -> None:
    """Show the owner a hand-off, and make earlier results of its fan-out wait for this one."""
    chain = await tx.chains.get(handoff.own_chain)
    if chain.origin == "owner":
        text = line(home, handoff)
        await tx.outbox.say(chain.place, chain.persona, text, tone="line", work=[handoff.id])
    for letter in await tx.letters.unread(handoff.parent) if handoff.parent else []:
        if letter.kind == "result" and letter.chain == handoff.chain and not letter.not_before:
            await tx.letters.change(letter, not_before=tx.now() + GATHER_SECONDS)


async def _give_up(rt: Runtime, tx: Tx, aborted: Aborted) -> None:
    report = rt.home.say(aborted.why)
    if aborted.partial_text:
        report += "\n\n" + rt.home.say("turn.before_failure", text=aborted.partial_text)
    await finish(tx, rt.home, aborted.conversation, aborted.outcome.stored_as, report)


async def _ending(rt: Runtime, tx: Tx, ended: Ended) -> None:
    handoff = ended.conversation
    if not await has_pending_work(tx, rt.home, handoff, ended.text):
        await _hand_in(tx, rt.home, handoff, ended.text.strip() or "(no report was given)")


async def _hand_in(tx: Tx, home: Home, handoff: Conversation, text: str) -> None:
    found = await _findings(tx, home, handoff, text)
    if found and await revision.send_back(tx, handoff, found):
        return
    if not await isolation.hand_in(tx, home, handoff, text):
        await finish(tx, home, handoff, "done", text, found=found)


async def deliver(tx: Tx, home: Home, handoff: Conversation, text: str) -> None:
    """End a hand-off with its report, and with whatever the output checks find in that."""
    found = await _findings(tx, home, handoff, text)
    await finish(tx, home, handoff, "done", text, found=found)


async def _findings(tx: Tx, home: Home, handoff: Conversation, text: str) -> list[Phrase]:
    state = handoff.state
    if not isinstance(state, DelegationState) or not state.checked:
        return []
    return checks.findings(home, checks.REPORT, text, await checks.of_work(tx, handoff), [])


async def has_pending_work(tx: Tx, home: Home, handoff: Conversation, reply: str) -> bool:
    """Whether a turn's reply is not yet the result, because something is still to come."""
    await questions.answer_all(tx, home, handoff, reply)
    return bool(
        questions.awaited(handoff)
        or await tx.conversations.unfinished_under(handoff.id)
        or await tx.letters.unread(handoff.id)
        or await tx.calls.in_background(handoff.id)
    )


async def finish(
    tx: Tx,
    home: Home,
    handoff: Conversation,
    outcome: Literal["done", "failed", "stalled"],
    text: str,
    *,
    found: Sequence[Phrase] = (),
    sources: Sequence[str] = (),
) -> None:
    """End a hand-off and send its result to the requester.

    `sources` are outside origins of the text, beside those of what the task itself read.
    """
    steered = await _owner_words(tx, handoff)
    await lifecycle.end_conversation(tx, home, handoff, outcome)
    await questions.release(tx, handoff)
    chain = await tx.chains.get(handoff.own_chain)
    requester = await questions.requester_of(tx, handoff)
    if requester is None:
        await _tell_owner(tx, home, chain, handoff, outcome, text)
        if found:
            said = [home.say("check.remaining", persona=handoff.persona), *map(home.say, found)]
            await tx.outbox.say(chain.place, handoff.persona, visible("\n".join(said)))
        return
    author = handoff.persona if handoff.kind == "task" else "a one-shot agent"
    if isinstance(handoff.state, RunState):
        author = f"the pipeline {handoff.state.pipeline}"
    giver = "you" if requester.id == handoff.parent else handoff.setup.requesters[-1]
    verb = {"done": "is finished", "failed": "failed", "stalled": "stalled and was ended"}[outcome]
    lines = [
        f'[The task that {giver} gave {author}, "{clip(handoff.brief, 100)}", {verb}. This needs '
        "no answer or thanks.]",
        as_data(author, text),
        *await _denials(tx, handoff),
        *steered,
    ]
    if found:
        lines += [
            "[This result failed the output checks. Say so if you pass it on.]",
            revision.listed(found),
        ]
    siblings = [
        c
        for c in await tx.conversations.unfinished_under(requester.id)
        if c.chain == chain.id and isinstance(c.state, HandOffState)
    ]
    await tx.letters.send(
        requester,
        "\n".join(lines),
        chain=chain.id,
        kind="result",
        sources=[*sources, *await questions.sources_of(tx, handoff)],
        not_before=tx.now() + GATHER_SECONDS if siblings else 0,
    )


async def _tell_owner(
    tx: Tx, home: Home, chain: Chain, handoff: Conversation, outcome: str, text: str
) -> None:
    if outcome == "done":
        await chat.speak(tx, chain.place, handoff.persona, text)
    else:
        said = home.say("turn.failed", persona=handoff.persona, why=text)
        await tx.outbox.say(chain.place, handoff.persona, said)


async def _owner_words(tx: Tx, handoff: Conversation) -> list[str]:
    """Return what the owner told a hand-off, read or not, so that its requester knows of it."""
    read = await tx.letters.to(handoff.id, handoff.own_chain)
    unread = await tx.letters.unread(handoff.id)
    said = [letter.text for letter in read if letter.kind == "owner"]
    missed = [letter.text for letter in unread if letter.kind == "owner"]
    if isinstance(handoff.state, RunState):
        said += handoff.state.steering
    return [
        *(f"[The owner wrote to them meanwhile:]\n{as_data('their messages', x)}" for x in said),
        *(
            f"[They never read this from the owner:]\n{as_data('their messages', x)}"
            for x in missed
        ),
    ]


async def _denials(tx: Tx, handoff: Conversation) -> list[str]:
    """Return a line for each of a hand-off's calls that the owner denied.

    The requester hears of these from code, whatever the delegate chose to say.
    """
    own = {call.id for call in await tx.calls.made_by(handoff.own_chain, [handoff.id])}
    return [
        f"[The owner denied: {call.summary}. Their reason: {call.reason}]"
        if call.reason
        else f"[The owner denied: {call.summary}]"
        for call in await tx.calls.denied_by_owner(handoff.own_chain)
        if call.id in own
    ]


async def pass_up_questions(rt: Runtime) -> None:
    """Take to the owner each question that its requester has left unanswered for too long."""
    since = rt.journal.now() - questions.UNANSWERED_SECONDS
    for handoff in await rt.journal.read.conversations.stalled(DelegationState.kind, since):
        if questions.awaited(handoff) == "requester":
            async with isolate_errors(rt, f"/trace {handoff.chain}"), rt.journal.write() as tx:
                await questions.pass_up(tx, rt.home, await tx.conversations.get(handoff.id))
