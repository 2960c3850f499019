"""What the owner's answer to an action's card does."""

from dataclasses import replace

from bot.gate import cards, whitelist
from bot.gate.cards import Answer
from bot.home.files import read_text, write_atomically
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.loader import Loader
from bot.home.schema import Document, HomeError
from bot.home.text import Span, visible
from bot.home.whitelist import Whitelist
from bot.store.journal import Tx
from bot.store.payloads import ActionPayload
from bot.store.rows import Button, Call, Card, Grant, Judge, Post

DENIED = (
    "The owner denied this, so it did not run. Do not try it again in this task, in this or any "
    "other form. Go on without it, or say what you need."
)
DENIED_BECAUSE = "The owner denied this, so it did not run. Their reason: {reason}"


class Approvals:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    async def decide(self, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
        """Act on the owner's answer. Return the verdict to show, or None to leave the card open."""
        choice = answer.choice
        if choice == "deny":
            return await _refuse(tx, card, answer)
        if choice == "always" and choice in card.choices:
            await self._show_rules(tx, card, answer)
            return None
        if choice == "grant" and choice in card.choices:
            await _grant(tx, card)
            await self._release_covered(tx, card)
        elif choice != "approve":
            return None
        await approve(tx, card, answer.owner)
        return Phrase(f"card.did_{choice}")

    async def _release_covered(self, tx: Tx, card: Card) -> None:
        """Free the task's other cards, such as a hand-off's, that its sealed grant now covers."""
        given = card.payload_as(ActionPayload)
        if not given.sealed:
            return
        for other in await tx.cards.of_chain(card.chain):
            asked = other.payload
            if other.id == card.id or other.choice or not isinstance(asked, ActionPayload):
                continue
            if asked.sealed and asked.workspace == given.workspace:
                await release(tx, other, self._loader.now.say("card.did_grant"))

    async def _show_rules(self, tx: Tx, card: Card, answer: Answer) -> None:
        await tx.cards.change(card, payload=replace(card.payload_as(ActionPayload), shown=True))
        await tx.outbox.add(rule_offer(self._loader.now, card, answer.place))


def rule_offer(home: Home, card: Card, place: str) -> Post:
    """Build the second step of "Always allow": the rules, and the button that writes them."""
    rules = card.payload_as(ActionPayload).rules
    body = [
        Span("plain", home.say("card.rule", persona=card.persona) + "\n"),
        Span("pre", visible("\n".join(rules))),
    ]
    if any(rule.startswith("commands:") for rule in rules):
        body.append(Span("plain", "\n" + home.say("card.rule_reach")))
    button = Button(label=home.say("card.write"), command=cards.command(card, "write"))
    return Post(place=place, persona=card.persona, body=body, buttons=[button])


def is_rule_offer(post: Post) -> bool:
    commands = (button["command"] for button in post.buttons)
    return any(cards.number_in(command) and command.endswith(" write") for command in commands)


def write_rules(loader: Loader, card: Card) -> str | None:
    """Add a card's rules to the whitelist, or return why not and leave the file as it was."""
    root, file = loader.root, "whitelist.yaml"
    try:
        text = read_text(root, file)
        Document(file, text).read(Whitelist)
        for rule in card.payload_as(ActionPayload).rules:
            text = whitelist.add_rule(text, card.persona, rule)
        if problems := whitelist.check_examples(Document(file, text).read(Whitelist)):
            return problems[0][1]
        write_atomically(root / file, text.encode())
    except (HomeError, OSError) as error:
        return str(error)
    loader.reload()
    return None


async def approve(tx: Tx, card: Card, owner: str) -> None:
    for call in await tx.calls.on_card(card.id):
        await tx.calls.change(
            call, state="approved", verdict="approved", judge=Judge.OWNER, owner=owner
        )


async def note_not_run(tx: Tx, home: Home, calls: list[Call], why: Phrase) -> None:
    """Correct the verdict of each card on which one of `calls` was approved, as they will not run.

    A card keeps its first correction, which names the cause. It keeps its choice too, since a
    grant or a rule that the choice gave still holds.
    """
    approved = [call for call in calls if call.verdict == "approved"]
    for number in dict.fromkeys(call.card for call in approved if call.card):
        card = await tx.cards.get(number)
        if not isinstance(card.payload, ActionPayload) or card.payload.not_run:
            continue
        others = {call.id for call in await tx.calls.on_card(number)} - {c.id for c in approved}
        lines = [home.say("card.partly_run" if others else "card.not_run", why=why)]
        if card.choice != "approve":
            lines.append(home.say("card.still_allowed"))
        card = await tx.cards.change(card, payload=replace(card.payload, not_run=True))
        await cards.show_verdict(tx, card, "\n".join(lines))


async def release(tx: Tx, card: Card, verdict: str) -> None:
    """Close a card that was raised before a grant, so that its calls are judged afresh."""
    await cards.close(tx, card, "superseded", verdict)
    for call in await tx.calls.on_card(card.id):
        await tx.calls.change(call, state="new", card=None, shown=[])
    if card.conversation:
        tx.signal("wake", card.conversation)


async def _grant(tx: Tx, card: Card) -> None:
    offer = card.payload_as(ActionPayload)
    if offer.sealed:  # for any persona, so that it covers the task's hand-offs and stages
        await tx.grants.add(
            Grant(
                chain=card.chain, persona="", workspace=offer.workspace, command=None, sealed=True
            )
        )
        return
    for command in offer.grants:
        await tx.grants.add(
            Grant(
                chain=card.chain, persona=card.persona, workspace=offer.workspace, command=command
            )
        )


async def _refuse(tx: Tx, card: Card, answer: Answer) -> Phrase:
    """Deny a card's calls. With a reason, such as "test first", the same call may ask again."""
    for call in await tx.calls.on_card(card.id):
        await tx.calls.change(
            call,
            state="done",
            verdict="denied",
            judge=Judge.OWNER,
            owner=answer.owner,
            reason=answer.text,
            sticks=not answer.text,
            result=DENIED_BECAUSE.format(reason=answer.text) if answer.text else DENIED,
            failed=True,
        )
    if answer.text:
        return Phrase("card.did_deny_because", reason=answer.text)
    return Phrase("card.did_deny")
