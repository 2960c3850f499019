"""The Cards page."""

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web.pages.browsing import redacted
from bot.channels.web.traffic import saved, submit
from bot.channels.web.view import field, render, runtime
from bot.gate.cards import render_into
from bot.store.rows import OWNER, Card, Form, Post

routes = web.RouteTableDef()
RECENT_SECONDS, RECENT = 3600, 5


def shown(rt: Runtime, card: Card) -> dict[str, object]:
    """Return a card as `talk.card` draws it.

    Its own row has not passed the outbox, so secrets are removed here.
    """
    card = redacted(card, rt.journal.redact)
    buttons = render_into(card, Post(place=OWNER, persona=card.persona, body=[])).buttons
    is_answered_in_words = card.kind in rt.cards and rt.cards[card.kind].takes_replies
    replies = is_answered_in_words or card.payload.holds_calls
    return {**vars(card), "buttons": buttons, "takes_replies": replies}


@routes.get("/cards")
async def page(request: web.Request) -> web.Response:
    rt = runtime(request)
    cards = rt.journal.read.cards
    decided = await cards.decided_since(rt.journal.now() - RECENT_SECONDS)
    return await render(
        request,
        "cards.html",
        waiting=[shown(rt, card) for card in await cards.waiting()],
        decided=[shown(rt, card) for card in decided[:RECENT]],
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
