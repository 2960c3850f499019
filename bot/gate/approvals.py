"""What the owner's answer to an action's card does."""

import re
from dataclasses import replace

from bot.gate import cards, whitelist
from bot.gate.cards import Answer
from bot.home.files import read_text, write_atomically
from bot.home.i18n import Phrase
from bot.home.loader import Loader
from bot.home.schema import Document, HomeError
from bot.home.text import Span, visible
from bot.home.whitelist import Whitelist
from bot.store.journal import Tx
from bot.store.payloads import ActionPayload
from bot.store.rows import Button, Card, Grant, Judge, Post

TYPED_YES = re.compile(
    r"(y|yes|yeah|yep|yup|ok|okay|k|sure|go|go ahead|do it|approved?|fine|lgtm|please|"
    r"[好是對对行嗯][的啊吧呀]?|可以|同意|批准|核准|[確确][認认]|[沒没][問问][題题]|[👍👌✅]|[\s,，.。!！"
    r"\ufe0f\U0001f3fb-\U0001f3ff])+",
    re.IGNORECASE,
)


class Approvals:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    async def decide(self, tx: Tx, card: Card, answer: Answer) -> Phrase | None:
        """Act on the owner's answer. Return the verdict to show, or None to leave the card open."""
        choice = answer.choice
        if choice == "reply" and len(answer.text) < 25 and TYPED_YES.fullmatch(answer.text):
            await self._say(tx, card, answer, Phrase("card.use_button"))
            return None
        if choice in ("deny", "reply", "skip"):
            return await _refuse(tx, card, answer)
        if choice == "always" and choice in card.choices:
            await self._show_rules(tx, card, answer)
            return None
        if choice == "grant" and choice in card.choices:
            await _grant(tx, card)
        elif choice != "approve":
            return None
        await approve(tx, card, answer.owner)
        return Phrase(f"card.did_{choice}")

    async def _say(self, tx: Tx, card: Card, answer: Answer, phrase: Phrase) -> None:
        await tx.outbox.say(answer.place, card.persona, self._loader.now.say(phrase))

    async def _show_rules(self, tx: Tx, card: Card, answer: Answer) -> None:
        home = self._loader.now
        offer = card.payload_as(ActionPayload)
        await tx.cards.change(card, payload=replace(offer, shown=True))
        body = [
            Span("plain", home.say("card.rule", persona=card.persona) + "\n"),
            Span("pre", visible("\n".join(offer.rules))),
        ]
        if any(rule.startswith("commands:") for rule in offer.rules):
            body.append(Span("plain", "\n" + home.say("card.rule_reach")))
        button = Button(label=home.say("card.write"), command=cards.command(card, "write"))
        await tx.outbox.add(
            Post(place=answer.place, persona=card.persona, body=body, buttons=[button])
        )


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


async def _grant(tx: Tx, card: Card) -> None:
    offer = card.payload_as(ActionPayload)
    for command in offer.grants:
        await tx.grants.add(
            Grant(
                chain=card.chain, persona=card.persona, workspace=offer.workspace, command=command
            )
        )


async def _refuse(tx: Tx, card: Card, answer: Answer) -> Phrase:
    results = {
        "deny": "The owner denied this, so it did not run. Do not try it again in this task, in "
        "this or any other form. Go on without it, or say what you need.",
        "reply": f"The owner denied this, so it did not run. Their reason: {answer.text}",
        "skip": "The owner skipped this, so it did not run. Read their message first.",
    }
    for call in await tx.calls.on_card(card.id):
        await tx.calls.change(
            call,
            state="done",
            verdict="skipped" if answer.choice == "skip" else "denied",
            judge=Judge.OWNER,
            owner=answer.owner,
            reason=answer.text,
            sticks=answer.choice == "deny",
            result=results[answer.choice],
            failed=True,
        )
    return Phrase(f"card.did_{answer.choice}", reason=answer.text)
