"""The Cards page."""

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web.pages.browsing import redacted
from bot.channels.web.traffic import saved, submit
from bot.channels.web.view import field, render, runtime, segment
from bot.channels.web.wording import term
from bot.gate.approvals import rule_offer
from bot.gate.cards import command, render_into
from bot.store.payloads import ActionPayload
from bot.store.rows import OWNER, Card, Form, Post

routes = web.RouteTableDef()
RECENT_SECONDS, RECENT = 3600, 5
TONES = {"approve": "good", "grant": "good", "write": "good", "deny": "bad"}


def shown(rt: Runtime, card: Card) -> dict[str, object]:
    """Return a card as `talk.card` draws it.

    Its own row has not passed the outbox, so secrets are removed here.
    """
    card = redacted(card, rt.journal.redact)
    buttons = render_into(card, Post(place=OWNER, persona=card.persona, body=[])).buttons
    is_answered_in_words = card.kind in rt.cards and rt.cards[card.kind].takes_replies
    replies = is_answered_in_words or card.payload.holds_calls
    rule = None
    if isinstance(card.payload, ActionPayload) and card.payload.shown:
        rule = rule_offer(rt.home, card, OWNER)
        buttons = [button for button in buttons if button["command"] != command(card, "always")]
    drawn = {"buttons": buttons, "takes_replies": replies, "rule": rule, "tone": _tone(card)}
    return {**vars(card), **drawn}


def _tone(card: Card) -> str:
    if isinstance(card.payload, ActionPayload) and card.payload.not_run:
        return "warn"
    return TONES.get(card.choice or "", "")


async def _decided(rt: Runtime, card: Card) -> dict[str, object]:
    """Return a decided card with the address of each chat that shows what came of it.

    A hand-off's receipt is in its worker's chat, and the answer in that of whoever was asked.
    """
    asked = (await rt.journal.read.chains.get(card.chain)).persona
    names = [name for name in (card.persona, asked) if name in rt.home.personas]
    chats = {name: f"/chat/{segment(name)}#verdict{card.id}" for name in names}
    return shown(rt, card) | {"chats": chats, "about": _about(rt, card)}


def _about(rt: Runtime, card: Card) -> str:
    """Return a card's summary, with the owner's words in place of each tool's name."""
    summary, steps = rt.journal.redact(card.summary), []
    if not card.payload.holds_calls:
        return summary
    for step in summary.split("; "):
        tool, space, rest = step.partition(" ")
        steps.append(term(rt.home, f"work.tool_{tool}", tool) + space + rest)
    return "; ".join(steps)


@routes.get("/cards")
async def page(request: web.Request) -> web.Response:
    rt = runtime(request)
    cards = rt.journal.read.cards
    decided = await cards.decided_since(rt.journal.now() - RECENT_SECONDS)
    return await render(
        request,
        "cards.html",
        waiting=[shown(rt, card) for card in await cards.waiting()],
        decided=[await _decided(rt, card) for card in decided[:RECENT]],
    )


@routes.post("/cards/{number:[0-9]{1,15}}/reply")
async def reply(request: web.Request) -> web.Response:
    number = int(request.match_info["number"])
    if await field(request, "choice") == "deny":
        return await submit(request, Form(operation="deny_card", target=number))
    return await submit(request, Form(operation="reply_to_card", target=number))


@routes.get("/cards/{number:[0-9]{1,15}}/file")
async def attachment(request: web.Request) -> web.Response:
    journal = runtime(request).journal
    card = await journal.read.cards.find(int(request.match_info["number"]))
    if not card or not card.attachment:
        raise web.HTTPNotFound
    return saved(card.attachment["name"], journal.redact(card.attachment["text"]).encode())
