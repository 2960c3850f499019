"""`web_fetch`. An address that a model composed can carry data out, so it asks."""

import asyncio
import re
from functools import partial

import httpx
from pydantic import Field

from bot.home.i18n import Phrase
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.store.rows import Output
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.web import extraction, http, links, search
from bot.tools.web.http import Download, host_of

REDIRECTS = 8
TEXT = re.compile(r"text/[\w.+-]+|application/([\w.-]+\+)?(json|x-ndjson|xml|yaml|toml|javascript)")


class FetchArgs(Args):
    url: str
    """The page's address."""
    start: int = Field(0, ge=0)
    """How many characters to skip, to read on in a long page."""


class WebFetch(Tool[FetchArgs]):
    name = "web_fetch"
    traits = Trait.READS_WEB | Trait.LOOKS_UP
    description = "Read a web page as text."
    args = FetchArgs
    free = repeatable = True

    async def plan(self, args: FetchArgs, context: Context) -> Action:
        """Describe the fetch. No name is looked up yet, since a name can itself carry data out."""
        url = links.parse(args.url)
        action = partial(Action, clip(f"web_fetch {url}", 200), str(url))
        if denial := _denial(url, context):
            return action(denies=(denial,))
        free = _whitelisted(url, context) or await _supplied(url, args, context)
        return action(asks=() if free else (Phrase("web.composed", host=host_of(url)),))

    async def run(self, args: FetchArgs, context: Context) -> Result:
        url, web = links.parse(args.url), context.home.settings.web
        confined = _whitelisted(url, context) and not await _supplied(url, args, context)
        try:
            async with asyncio.timeout(web.seconds):
                url, page = await _follow(url, confined, context)
                text = await _text(url, page)
        except TimeoutError:
            late = f"The page could not be read within {web.seconds} seconds."
            return Result(late, failed=True, source=host_of(url))
        except ToolError as error:  # it may quote the server
            return Result(str(error), failed=True, source=host_of(url))
        text = context.journal.redact(text)
        output = Output(text=text[args.start :])
        text = _part(text, args.start, context)
        if page.cut:
            output["flaw"] = "cut"
            text += f"\n[Only the first {web.max_bytes:,} bytes of the page were downloaded.]"
        return Result(f"URL: {url}\n\n{text}", source=host_of(url), output=output)


def _denial(url: httpx.URL, context: Context) -> Phrase | None:
    """Return why an address is denied, as far as that can be told without looking it up."""
    if search.is_denied(url, context):
        return Phrase("web.denied", host=host_of(url))
    if http.literal(url) and not http.permitted(url, http.literal(url), context.home.settings.web):
        return Phrase("web.private", host=host_of(url))
    return None


def _whitelisted(url: httpx.URL, context: Context) -> bool:
    allows = context.home.whitelist.allows_domain
    return any(allows(context.persona.name, host) for host in (url.host, host_of(url)))


async def _supplied(url: httpx.URL, args: FetchArgs, context: Context) -> bool:
    """Whether the owner or a search gave this address.

    A schedule counts only if it is in a file, since any other was worded by a model.
    """
    read, chain, talk = context.journal.read, context.call.chain, context.conversation.id
    words = await read.letters.owner_words(chain, talk)
    words += [s.timed.job for s in await read.schedules.all() if s.in_file and s.chain == chain]
    searches = await read.calls.succeeded(search.WebSearch.name, chain, talk)

    def given() -> bool:
        typed = any(links.mentions(text, url) for text in words)
        return typed or any(search.supplied(call, url) for call in searches)

    return await asyncio.to_thread(given) or await _reads_on(args, context)


async def _reads_on(args: FetchArgs, context: Context) -> bool:
    """Whether this call continues a page that was approved. One card covers all its parts."""
    calls = await context.journal.read.calls.of_chain(context.call.chain) if args.start else []
    approved = (call for call in calls if (call.tool, call.verdict) == (WebFetch.name, "approved"))
    return any(call.state == "done" and call.input["url"] == args.url for call in approved)


async def _follow(url: httpx.URL, confined: bool, context: Context) -> tuple[httpx.URL, Download]:
    """Fetch a page through its redirects, and return the last address with the page.

    With `confined` it stays on the whitelist, or a listed site's open redirect would be a way out.
    """
    web = context.home.settings.web
    for _ in range(REDIRECTS + 1):
        addresses = await http.checked_addresses(url, web)
        if addresses is None:
            raise ToolError(f"Denied: {Phrase('web.private', host=host_of(url))}")
        page = await http.get(url, addresses, web.max_bytes)
        if not page.response.has_redirect_location:
            return url, page
        url = links.parse(page.response.headers["Location"], url)
        if denial := _denial(url, context):
            raise ToolError(f"Denied, after a redirect: {denial}")
        if confined and not _whitelisted(url, context):
            raise ToolError(f"It redirects off the whitelist. To go on, fetch {url}")
    raise ToolError(f"It redirects more than {REDIRECTS} times.")


async def _text(url: httpx.URL, page: Download) -> str:
    response = page.response
    if not response.is_success:
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        raise ToolError(f"HTTP {status.strip()} from {url}")
    kind = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
    if not TEXT.fullmatch(kind):
        raise ToolError(f"{url} is {clip(kind, 60)}. Only HTML and text can be read.")
    text = await extraction.readable(page.body, kind, response.charset_encoding or "", str(url))
    if text is None:
        raise ToolError(f"{url} was downloaded, but could not be parsed.")
    return text


def _part(text: str, start: int, context: Context) -> str:
    if not text.strip():
        return "[The page has no readable text. It may need JavaScript.]"
    if start >= len(text):
        return f"[The text ends at {len(text)} characters.]"
    end = start + context.home.settings.limits.output_chars
    if end >= len(text):
        return text[start:]
    more = f"\n[{len(text) - end} more characters. To read on, call again with start={end}.]"
    return text[start:end] + more
