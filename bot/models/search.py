"""Anthropic's web search as one separate request, which sees the query and nothing else."""

from typing import Any, NamedTuple

from bot.models.base import Model, ModelError, Tokens
from bot.models.messages import tokens_of

FEE = 0.01
"""US dollars for one search."""

SYSTEM = "Search the web once for the user's words. Then cite each useful result in one sentence."
TOOL = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": 1,
    "allowed_callers": ["direct"],  # or the search would run inside code execution
}


class Hit(NamedTuple):
    title: str
    url: str
    text: str


class SearchResult(NamedTuple):
    hits: list[Hit]
    tokens: Tokens
    fee: float
    fault: str  # a search that failed is still billed for its tokens


async def ask(provider: Model, model: str, query: str) -> SearchResult:
    from bot.models.anthropic import Anthropic  # building the provider has loaded it, off the loop

    if not isinstance(provider, Anthropic):
        raise ModelError("rejected", f"{model} cannot search")
    message = await provider.create(
        model=model.partition("/")[2],
        max_tokens=2000,
        system=SYSTEM,
        tools=[TOOL],
        messages=[{"role": "user", "content": query}],
    )
    return _found(message)


def _found(message: Any) -> SearchResult:
    """Read the hits, the tokens and the fee from the reply.

    Only the engine's results and the passages cited from them count, never the model's words.
    """
    blocks, usage = message.content, message.usage
    cited = {c.url: c.cited_text for b in blocks if b.type == "text" for c in b.citations or []}
    answers = [block.content for block in blocks if block.type == "web_search_tool_result"]
    lists = [answer for answer in answers if isinstance(answer, list)]
    hits = [Hit(hit.title, hit.url, cited.get(hit.url, "")) for hits in lists for hit in hits]
    if lists:
        fault = ""
    elif answers:
        fault = answers[0].error_code
    else:
        fault = "the model made no search"
    searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else len(lists)
    return SearchResult(hits, tokens_of(usage.to_dict()), FEE * searches, fault)
