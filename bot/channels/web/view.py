"""What a page is made with.

A module in `pages/` has `routes`, and its handlers return `await render(request, "NAME.html")`.
The template extends `base.html`, takes its words from `say(KEY)` and its components from
`parts.html`. An element with an `id` and `data-live` follows the journal by itself.
"""

import hashlib
import hmac
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bot.agent import budget, receipts
from bot.agent.runtime import Runtime
from bot.channels.markdown import parse
from bot.channels.web import wording
from bot.home.encoding import clean
from bot.home.i18n import Phrase
from bot.home.text import age, clip, flatten, visible

RUNTIME = web.AppKey("runtime", Runtime)
FOLDER = Path(__file__).parent
PREFIX = "web:"
"""With a persona's name added, the place of its chat."""


def segment(text: str) -> str:
    """Escape text as one part of an address."""
    return quote(text, safe="")


templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    age=age,
    clip=clip,
    clip_lines=wording.clip_lines,
    flatten=flatten,
    visible=visible,
    money=receipts.money,
    runs=lru_cache(256)(parse),  # styled runs of text, never HTML
    segment=segment,
    hue=lambda name: hashlib.sha256(name.encode()).digest()[0] % 6,
)
templates.globals.update(
    term=wording.term, action=wording.action, subject=wording.subject, timetable=wording.timetable
)


def runtime(request: web.Request) -> Runtime:
    return request.app[RUNTIME]


async def field(request: web.Request, name: str) -> str:
    """Return a form's text, with the line ends that were typed."""
    try:
        value = (await request.post()).get(name)
    except (ValueError, LookupError):
        raise web.HTTPBadRequest from None
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""


def cookie_name(request: web.Request) -> str:
    """Return this home's cookie name.

    Cookies ignore ports, so two homes on one machine need two names.
    """
    # Browsers hold cookies with this prefix, so changing it would sign every owner out.
    return "keep-" + hashlib.sha256(bytes(runtime(request).loader.root)).hexdigest()[:8]


def session(request: web.Request) -> str:
    return request.cookies.get(cookie_name(request), "")


async def is_signed_in(request: web.Request) -> bool:
    return await runtime(request).journal.read.keys.holds("session", session(request))


def csrf(request: web.Request) -> str:
    return hmac.new(clean(session(request)).encode(), b"csrf", "sha256").hexdigest()


async def render(
    request: web.Request, template: str, /, status: int = 200, **values: object
) -> web.Response:
    rt = runtime(request)
    meter, waiting = await budget.daily(rt.journal.read, rt.home), rt.journal.read.cards.waiting()
    frame = {"meter": meter, "open_cards": len(await waiting), "csrf": csrf(request)}
    return html(request, template, status, **frame | values)


def html(
    request: web.Request, template: str, status: int = 200, /, **values: object
) -> web.Response:
    rt = runtime(request)
    home, now = rt.home, rt.journal.now()

    def when(moment: float) -> str:
        today = home.local(moment).date() == home.local(now).date()
        return home.local(moment).strftime("%H:%M" if today else "%Y-%m-%d %H:%M")

    def say(phrase: Phrase | str, /, **values: object) -> str:
        if isinstance(phrase, Phrase):
            return home.say(wording.reworded(phrase))
        return home.say(phrase, **values)

    common = {"home": home, "say": say, "now": now, "when": when, "path": request.path}
    text = templates.get_template(template).render(common | values)
    return web.Response(
        body=clean(text).encode(), status=status, content_type="text/html", charset="utf-8"
    )


def refusal(request: web.Request, status: int, key: str, /, **values: object) -> web.Response:
    """Return a page of one sentence, which the script shows as a passing message instead."""
    return html(request, "refusal.html", status, why=runtime(request).home.say(key, **values))


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
