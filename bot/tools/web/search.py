"""`web_search`, through SearXNG, Brave or Anthropic."""

import asyncio
import html
import json
import re
from urllib.parse import unquote_plus

import httpx
from pydantic import Field

from bot.home.encoding import clean_json
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import clip
from bot.home.tool_traits import Trait
from bot.models import cost, search
from bot.models.base import ModelError
from bot.models.providers import Providers
from bot.models.search import Hit
from bot.store.rows import Call, Json, Output
from bot.tools.base import Action, Args, Context, Result, Tool, ToolError
from bot.tools.web import http, links

BRAVE = "https://api.search.brave.com"
SEARXNG_HEADERS = {"Accept": "application/json, text/html;q=0.1", "Accept-Language": "*"}
"""SearXNG's limiter answers 429 to a request that accepts no HTML, or no language."""
SEARXNG_REMEDIES = {
    401: "SearXNG is behind a login. The owner should check web.search_url.",
    403: "SearXNG needs json under search.formats.",
    429: "SearXNG's limiter allows only four such searches an hour. The owner should add this "
    "machine's address to pass_ip in its limiter.toml, or set server.limiter to false.",
}
SOURCE = "web search"
RESULTS = 8
URL_LINE = re.compile(r"^URL: (\S+)$", re.MULTILINE)
"""Titles and snippets are one line each and never begin one, so they cannot pass for this."""


class SearchArgs(Args):
    query: str = Field(pattern=r"\S", max_length=400)
    """The words to search for."""


class WebSearch(Tool[SearchArgs]):
    name = "web_search"
    traits = Trait.READS_WEB | Trait.LOOKS_UP
    description = "Search the web."
    args = SearchArgs
    free = repeatable = True

    def __init__(self, providers: Providers) -> None:
        self._providers = providers

    def offered(self, home: Home, persona: Persona) -> bool:
        return home.settings.web.search != "off"

    async def plan(self, args: SearchArgs, context: Context) -> Action:
        if not self.offered(context.home, context.persona):
            raise ToolError("There is no search engine. Offer to set web.search in config.yaml.")
        return Action(clip(f"web_search {args.query}", 200), args.query)

    async def run(self, args: SearchArgs, context: Context) -> Result:
        web = context.home.settings.web
        engine = {"searxng": _searxng, "brave": _brave, "anthropic": self._anthropic}[web.search]
        try:
            async with asyncio.timeout(web.seconds):
                found = _listing(await engine(args.query, context), context)
                return Result(found or "No results.", source=SOURCE, output=Output(text=found))
        except TimeoutError:
            why = f"no answer within {web.seconds} seconds."
        except (ToolError, ModelError) as error:
            why = clip(str(error), 400)
        except (ValueError, LookupError, TypeError, AttributeError):
            why = "the answer was not a list of results. The owner should check web.search_url."
        return Result(f"The search failed: {why}", failed=True, source=SOURCE)

    async def _anthropic(self, query: str, context: Context) -> list[Hit]:
        home, call = context.home, context.call
        model = home.settings.resolve(home.settings.web.model)
        found = await search.ask(await self._providers.of(home, model), model, query)
        async with context.journal.write() as tx:
            payer = call.persona, call.chain, call.turn
            await cost.bill(tx, home, payer, model, found.tokens, found.fee)
        if found.fault:
            raise ToolError(found.fault)
        return found.hits


async def _searxng(query: str, context: Context) -> list[Hit]:
    base = (context.home.settings.web.search_url or "").removesuffix("/search")
    url = httpx.URL(f"{base}/search", params={"q": query, "format": "json"})
    answer = await _json(url, SEARXNG_HEADERS, SEARXNG_REMEDIES, context)
    if not answer["results"] and (down := answer.get("unresponsive_engines")):
        raise ToolError(f"SearXNG's engines did not answer: {down}")
    return [_hit(result, "content") for result in answer["results"]]


async def _brave(query: str, context: Context) -> list[Hit]:
    web = context.home.settings.web
    if not (key := context.home.secrets.get(web.key_env)):
        raise ToolError(f"{web.key_env} is not set. The owner can send it with /secret.")
    base, asked = web.search_url or BRAVE, {"q": query, "text_decorations": "false"}
    url = httpx.URL(f"{base}/res/v1/web/search", params=asked)
    headers = {"Accept": "application/json", "X-Subscription-Token": key}
    remedies = dict.fromkeys((401, 403, 422), f"Check {web.key_env}.")
    remedies[429] = "The Brave plan's rate limit or monthly quota is used up. Try again later."
    answer = await _json(url, headers, remedies, context)
    return [_hit(result, "description") for result in answer.get("web", {}).get("results", [])]


async def _json(
    url: httpx.URL, headers: dict[str, str], remedies: dict[int, str], context: Context
) -> Json:
    """Fetch a search engine's answer. The owner chose its address, so it may be a private one."""
    limit = context.home.settings.web.max_bytes
    page = await http.get(url, await http.addresses_of(url), limit, headers)
    if (status := page.response.status_code) != 200:
        raise ToolError(f"HTTP {status}. {remedies.get(status, '')}")
    answer: Json = clean_json(json.loads(page.body))
    return answer


def _hit(result: Json, snippet: str) -> Hit:
    title, url, text = (str(result.get(key) or "") for key in ("title", "url", snippet))
    return Hit(html.unescape(title), url, html.unescape(text))


def _listing(hits: list[Hit], context: Context) -> str:
    entries: dict[httpx.URL, str] = {}
    for hit in hits:
        try:
            url = links.parse(hit.url)
        except ToolError:
            continue
        if not is_denied(url, context):
            entries.setdefault(url, f"{clip(hit.title, 200)}\nURL: {url}\n  {clip(hit.text, 400)}")
    best = enumerate([*entries.values()][:RESULTS], 1)
    return "\n\n".join(f"{rank}. {entry.rstrip()}" for rank, entry in best)


def is_denied(url: httpx.URL, context: Context) -> bool:
    denies = context.home.whitelist.denies_domain
    return any(denies(context.persona.name, host) for host in (url.host, http.host_of(url)))


def supplied(call: Call, url: httpx.URL) -> bool:
    """Whether a search returned this address, other than by echoing the query.

    An engine may answer with a link made from the query, and the model wrote that.
    """
    if not any(links.same(found, url) for found in URL_LINE.findall(call.result)):
        return False
    query = call.input["query"].strip()
    echoed = query.lower() in unquote_plus(url.query.decode()).lower()
    return not echoed and not links.mentions(query.replace("<", " "), url)
