"""`/search`, and `/found`, which its buttons carry.

A button has no room for a query, so it names the inbox's event in which the query was typed.
"""

import re

from bot.channels.commands.base import ChatCommand, Invocation
from bot.home.text import Span, clip, visible
from bot.search import finder, query
from bot.search.hits import Hit
from bot.store.rows import Attachment, Button, Event
from bot.store.team_search import group_term

PAGE = 5
EXCERPT_CHARS = 200
INLINE_CHARS = 2000
TYPED = re.compile(r"/search(?:@\w+)?\s+(.*\S)", re.DOTALL | re.IGNORECASE)


async def search(invocation: Invocation) -> None:
    """`/search WORDS` finds the entries and messages that have every word."""
    if invocation.argument:
        await _show_page(invocation, invocation.event, invocation.argument, 1)
    else:
        invocation.say("search.usage")


async def found(invocation: Invocation) -> None:
    """Show another page of an earlier search, or the source of one of its results."""
    first, wanted = invocation.split_argument()
    asked = await invocation.tx.inbox.find(invocation.number(first) or 0)
    typed = TYPED.search(asked.text) if asked else None
    if not asked or not typed or group_term(asked.place) != group_term(invocation.event.place):
        invocation.acknowledge("search.expired")
    elif number := invocation.number(wanted):
        await _show_page(invocation, asked, typed[1], number)
    else:
        await _show_source(invocation, typed[1], wanted)


def _parsed(invocation: Invocation, typed: str) -> query.Query | None:
    try:
        return query.parse(typed)
    except query.QueryError as error:
        invocation.say(error.phrase)
        return None


async def _show_page(invocation: Invocation, asked: Event, typed: str, number: int) -> None:
    if not (wanted := _parsed(invocation, typed)):
        return
    home, place = invocation.home, invocation.event.place
    results = await finder.search(invocation.rt, wanted, place, number, PAGE)
    if number > results.page.last:  # results have gone since the button was sent
        results = await finder.search(invocation.rt, wanted, place, results.page.last, PAGE)
    page = results.page
    body = [Span("plain", _summary(invocation, typed, results))]
    buttons = []
    for position, hit in enumerate(page.rows, (page.number - 1) * PAGE + 1):
        body += [Span("plain", f"\n\n{position}. "), *_titled(hit)]
        body += wanted.excerpt(hit.text, EXCERPT_CHARS)
        label = home.say("search.open", number=position)
        buttons.append(Button(label=label, command=f"/found {asked.id} {hit.key}"))
    for word, to in (("previous", page.number - 1), ("next", page.number + 1)):
        if 1 <= to <= page.last:
            label = home.say(f"pages.{word}")
            buttons.append(Button(label=label, command=f"/found {asked.id} {to}", wide=True))
    invocation.show(body, buttons=buttons)


def _summary(invocation: Invocation, typed: str, results: finder.Results) -> str:
    say, page = invocation.home.say, results.page
    lines = [say("search.results_for", query=visible(clip(typed, 80)), count=page.total)]
    if group_term(invocation.event.place):
        lines.append(say("search.group_only"))
    elif page.total:
        lines.append(say("search.counts", entries=results.entries, messages=results.messages))
    if not page.total:
        lines.append(say("search.hint"))
    if results.unreadable:
        lines.append(say("search.unreadable", names=clip(", ".join(results.unreadable), 200)))
    if page.last > 1:
        lines.append(say("search.page", number=page.number, last=page.last))
    return "\n".join(lines)


async def _show_source(invocation: Invocation, typed: str, key: str) -> None:
    if not (wanted := _parsed(invocation, typed)):
        return
    if not (source := await finder.source(invocation.rt, key, invocation.event.place, reach=2)):
        invocation.acknowledge("search.gone")
        return
    body: list[Span] = []
    file = None
    if len(source.hit.text) > INLINE_CHARS:
        file = Attachment(name=f"{source.hit.persona}.txt", text=source.hit.text)
    for hit in [*source.before, source.hit, *source.after]:
        if body:
            body.append(Span("plain", "\n\n"))
        if hit is not source.hit:
            body += [*_titled(hit), *wanted.excerpt(hit.text, EXCERPT_CHARS)]
        else:
            text = wanted.excerpt(hit.text, INLINE_CHARS) if file else wanted.marked(hit.text)
            body += [Span("plain", "▶ "), *_titled(hit), *text]
    invocation.show(body, attachment=file)


def _titled(hit: Hit) -> list[Span]:
    return [Span("bold", hit.persona), Span("plain", f" · {hit.origin} · {hit.date}\n")]


COMMANDS = (
    ChatCommand("search", search, slow=True),
    ChatCommand("found", found, listed=False, slow=True),
)
