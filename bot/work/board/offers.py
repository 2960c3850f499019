"""A task's grants: offered on one card that holds nothing up, until its review needs them."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bot.agent import isolation
from bot.gate import approvals, cards, grants, sealing, whitelist
from bot.gate.cards import Answer
from bot.gate.paths import Bounds
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span, clip, visible
from bot.home.timetable import StandingGrants
from bot.snapshots import coverage
from bot.store.board import Task
from bot.store.journal import Tx
from bot.store.kinds import BoardReviewState
from bot.store.payloads import ActionPayload, OfferPayload
from bot.store.rows import Card, Conversation
from bot.tools import workspaces
from bot.work.board.tasks import KIND

QUOTED = re.compile(r"`([^`\n]{1,200})`")
FILE_OR_NAME = re.compile(r"(?!\./)[\w./-]*[_./][\w./-]*")
MAX_COMMANDS, COMMAND_CHARS = 10, 120
ANSWERED = "[The owner has answered the request for commands. Try them again, then reply.]"


def prefixes(home: Home, task: Task, lines: Iterable[str]) -> list[str]:
    """Return the tests, builds, linters and scripts that an action's card would offer to grant."""
    bounds = Bounds(workspaces.of_task(home, task).directory, home.root, task.assignee)
    found = (p for line in lines for p in whitelist.offers(line, home.whitelist, bounds) or [])
    return [p for p in dict.fromkeys(found) if len(p) <= COMMAND_CHARS and home.wording.is_check(p)]


def quoted(text: str) -> list[str]:
    """Return the words in backticks that may be commands."""
    found = [words for words in QUOTED.findall(text) if not FILE_OR_NAME.fullmatch(words)]
    return found[: 4 * MAX_COMMANDS]


async def ahead(
    tx: Tx, home: Home, task: Task, work: list[Task], edits: bool, commands: list[str]
) -> None:
    """Offer the owner the grants that a task will need, before it asks for them.

    `work` is the task itself, or its parts. A pipeline's file has grants of its own.
    """
    usual, held = home.settings.board.offer, await tx.grants.of_chain(task.own_chain)
    wanted: dict[str | None, None] = {}
    projects: dict[str, None] = {}
    sealed = False
    for one in work:
        profile = home.personas[one.assignee].profile
        workspace = workspaces.of_task(home, one)
        where = str(workspace.project)
        if one.pipeline or profile.sandbox == "read-only":
            continue
        if profile.isolate:
            if not await isolation.obstacle(home, workspace.project):
                continue
            profile = profile.model_copy(update={"grants": StandingGrants()})  # they will not apply
        if await asyncio.to_thread(sealing.possible, workspace, home.root):
            if profile.grants.sealed or any(g.sealed and g.workspace == where for g in held):
                continue
            if edits and usual.edits and usual.sealed:
                sealed, projects[where] = True, None
                continue
        lines = [*commands[:MAX_COMMANDS], *quoted("\n".join([one.text, *one.criteria]))]
        named = [*usual.commands, *prefixes(home, one, lines)]
        had = [*grants.listed(profile.grants), *(g.command for g in held if g.workspace == where)]
        for grant in grants.listed(
            StandingGrants(edits=edits and usual.edits, commands=tuple(named))
        ):
            if grant not in had:
                wanted[grant], projects[where] = None, None
    if wanted or sealed:
        offer = OfferPayload(task=task.id, grants=[*wanted], workspaces=[*projects], sealed=sealed)
        await _raise(tx, home, task, None, offer)


async def for_review(
    tx: Tx, home: Home, task: Task, review: Conversation, lines: list[str]
) -> bool:
    """Whether the evaluator now waits for the commands that the gate refused it. It asks once."""
    offered = [card for card in await tx.cards.of_chain(review.own_chain) if card.kind == KIND]
    declined = [
        g for card in offered if _refused_review(card) for g in card.payload_as(OfferPayload).grants
    ]
    needed = [prefix for prefix in prefixes(home, task, lines) if prefix not in declined]
    state = review.state_as(BoardReviewState)
    if not needed or state.asked_for_grants:
        return False
    await tx.conversations.set_state(review, replace(state, asked_for_grants=True))
    where = str(workspaces.of_task(home, task).project)
    held = [g.command for g in await tx.grants.of_chain(review.own_chain) if g.workspace == where]
    if all(prefix in held for prefix in needed):
        await tx.letters.send(review, ANSWERED)
    else:
        offer = OfferPayload(task=task.id, grants=[*needed], workspaces=[where])
        await _raise(tx, home, task, review.id, offer)
    return True


def _refused_review(card: Card) -> bool:
    """Return whether the owner declined an evaluator's request for grants.

    Declining the offer made ahead does not count: that only asks for a card when they are needed.
    """
    return card.choice == "decline" and bool(card.conversation)


async def _raise(tx: Tx, home: Home, task: Task, waiting: int | None, offer: OfferPayload) -> None:
    offer = replace(offer, grants=sorted(offer.grants, key=bool)[:MAX_COMMANDS])
    title = visible(home.say("board.offer", id=task.id, title=task.title))
    lines = [
        *grants.described(home, _standing(offer)),
        Phrase("board.where", workspaces=", ".join(offer.workspaces)),
        *await asyncio.to_thread(_beyond_undo, home, offer),
        Phrase("board.offer_review" if waiting else "board.offer_ahead"),
    ]
    card = Card(
        persona=task.voice,
        chain=task.own_chain,
        conversation=waiting,
        summary=clip(f"{title}: {home.say(lines[0])}", 200),
        body=[Span("bold", title), Span("plain", visible("\n".join(["", *map(home.say, lines)])))],
        choices={choice: home.say(f"board.{choice}") for choice in ("allow", "decline")},
        payload=offer,
    )
    await cards.raise_card(tx, card)


def _beyond_undo(home: Home, offer: OfferPayload) -> list[Phrase]:
    folders = [Path(name) for name in offer.workspaces if offer.sealed and Path(name).is_dir()]
    return [note for folder in folders for note in coverage.card_notes(folder, home.root)]


def _standing(offer: OfferPayload) -> StandingGrants:
    commands = tuple(filter(None, offer.grants))
    return StandingGrants(sealed=offer.sealed, edits=None in offer.grants, commands=commands)


async def decide(tx: Tx, home: Home, card: Card, answer: Answer) -> Phrase | None:
    if answer.choice not in card.choices:
        return None
    if answer.choice == "allow":
        chain, offer = await tx.chains.get(card.chain), card.payload_as(OfferPayload)
        for workspace in offer.workspaces:
            await grants.give(tx, chain, _standing(offer), "", Path(workspace))
        for other in await tx.cards.of_chain(card.chain):
            if other.id != card.id and other.choice is None and _covers(offer, other):
                await approvals.release(tx, other, home.say("board.did_allow"))
                await _wake_evaluator(tx, other)
    await _wake_evaluator(tx, card)
    return Phrase(f"board.did_{answer.choice}")


def _covers(offer: OfferPayload, card: Card) -> bool:
    """Whether an offer gives all the grants that another card would."""
    asked = card.payload
    if not isinstance(asked, OfferPayload | ActionPayload):
        return False
    where = asked.workspaces if isinstance(asked, OfferPayload) else [asked.workspace]
    if not {*where} <= {*offer.workspaces}:
        return False
    if offer.sealed and (asked.sealed or isinstance(asked, OfferPayload)):
        return True
    return bool(asked.grants) and {*asked.grants} <= {*offer.grants}


async def _wake_evaluator(tx: Tx, card: Card) -> None:
    """Wake the evaluator that waits on this card, if one does."""
    if card.kind == KIND and card.conversation:
        await tx.letters.send(await tx.conversations.get(card.conversation), ANSWERED)
