"""The Chat page: all that was said with one persona, here and on other channels."""

from typing import NamedTuple

from aiohttp import web

from bot.agent.runtime import Runtime
from bot.channels.web.pages import stopping
from bot.channels.web.pages.cards import shown
from bot.channels.web.pages.heard import heard
from bot.channels.web.view import PREFIX, redirect, render, runtime, segment
from bot.store import awaited_secrets
from bot.store.rows import FOREVER, Event
from bot.team import overview, result_messages

routes = web.RouteTableDef()
PAGE = 60


class ChatEntry(NamedTuple):
    at: float
    kind: str  # typed, heard, post or card
    row: object


@routes.get("/chat")
async def secretary(request: web.Request) -> web.Response:
    return redirect(f"/chat/{segment(runtime(request).home.secretary.name)}")


@routes.get("/chat/{name}")
async def page(request: web.Request) -> web.Response:
    rt = runtime(request)
    if not (persona := rt.home.find(request.match_info["name"])):
        raise web.HTTPNotFound
    try:
        until = float(request.query.get("until", FOREVER))
    except ValueError:
        raise web.HTTPNotFound from None
    entries = await _entries(rt, persona.name, until)
    return await render(
        request,
        "chat.html",
        persona=persona,
        states=await overview.states(rt.journal.read, rt.home),
        entries=entries[-PAGE:],
        earlier=entries[-PAGE - 1].at if entries[PAGE:] else None,
        heard=heard,
        branch_offered=result_messages.branch_offered,
        ends_more=await stopping.ends_more(rt, persona.name),
        awaits_secret=await awaited_secrets.is_awaited(
            rt.journal.read.key_values, "web", PREFIX + persona.name
        ),
        is_latest=until == FOREVER,
    )


async def _entries(rt: Runtime, name: str, until: float) -> list[ChatEntry]:
    """Return the chat's entries, oldest first.

    A card is shown once, where it was last sent, as it stands now. It holds the rule that
    "Always allow" offers, so that post is left out.
    """
    read, place, limit = rt.journal.read, PREFIX + name, PAGE * 2
    typed = await read.inbox.latest_at(place, until, limit)
    letters = await read.inbox.latest_heard(name, until, limit)
    entries = [ChatEntry(event.at, "typed", event) for event in reversed(typed) if _is_said(event)]
    entries += [ChatEntry(e.at, "heard", e) for e in reversed(letters) if not _repeats(e, typed)]
    posts = (await read.outbox.latest_with(name, place, until, limit))[::-1]
    last = {post.card: post for post in posts}
    since = posts[0].at if posts else FOREVER
    rule_offers = {post.id for post in await read.outbox.with_button("/card * write", since)}
    for post in posts:
        if post.id in rule_offers:
            continue
        if not post.card:
            entries.append(ChatEntry(post.at, "post", post))
        elif last[post.card] is post:
            entries.append(ChatEntry(post.at, "card", shown(rt, await read.cards.get(post.card))))
    return sorted(entries, key=lambda entry: entry.at)


def _is_said(event: Event) -> bool:
    """Return whether an event holds the owner's words or file, and is not a button's press."""
    if "form" in event.extra:
        return bool(event.text)
    return "shown" not in event.extra


def _repeats(letter: Event, typed: list[Event]) -> bool:
    """Return whether it was typed in this chat, and not sent from another by `@name` or `/to`."""
    words = heard(letter.text).words
    return any(
        event.place == letter.place
        and event.at <= letter.at
        and ((words and event.text.endswith(words)) or _names_upload(letter, event))
        for event in typed
    )


def _names_upload(letter: Event, event: Event) -> bool:
    return "upload" in event.extra and event.extra["upload"]["name"] in letter.text
