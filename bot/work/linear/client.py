"""Linear's GraphQL API: paging, rate limits, and the difference between its failures."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import httpx

from bot.home.encoding import clean_json
from bot.home.i18n import Phrase
from bot.home.linear import Linear
from bot.home.text import clip
from bot.store.rows import Json

CALL_SECONDS = 30.0
LIMITED_SECONDS, LONGEST_SECONDS = 60, 3600
RESERVES = {"Requests": 1, "Complexity": 10_000}
"""What the next query may need of each hourly allowance."""


class LinearError(Exception):
    """This request failed. Others may still work."""


class Unavailable(LinearError):
    """No request will work for now."""


class Misconfigured(Unavailable):
    """Waiting will not help. Its argument is a phrase that tells the owner what will."""


class Client:
    def __init__(
        self, http: httpx.AsyncClient, settings: Linear, key: str, now: Callable[[], float]
    ) -> None:
        self._http, self._url, self._key, self._now = http, settings.api_url, key.strip(), now
        self._bad_key = Phrase("linear.bad_key", name=settings.key_env)
        self._resumes = 0.0  # when the rate limit allows the next request

    async def ask(self, query: str, **variables: object) -> Json:
        """Run a query and return its data.

        Partial data is refused whole: a field that failed looks just like one that is empty.
        """
        response = await self._post({"query": query, "variables": variables})
        answer = _answer(response)
        errors = answer.get("errors") or []
        kinds = str([error.get("extensions") for error in errors]).lower()
        why = clip("; ".join(map(_reason, errors)), 200) or f"HTTP {response.status_code}"
        limited = response.status_code == 429 or "ratelimited" in kinds
        self._note_rate_limit(response.headers, limited)
        if limited:
            raise Unavailable("rate limit reached")
        if response.status_code == 401 or "authentication" in kinds:
            raise Misconfigured(self._bad_key)
        if errors or not response.is_success or not answer.get("data"):
            raise LinearError(why)
        return dict(answer["data"])

    async def pages(self, query: str, **variables: object) -> Json:
        """Fetch every page. Return the object that holds the query's `page`, with all `nodes`."""
        nodes: list[Json] = []
        cursors: list[str | None] = [None]
        while True:
            data = await self.ask(query, after=cursors[-1], **variables)
            holder: Json = data.get("issue", data)
            nodes += holder["page"]["nodes"]
            more = holder["page"]["pageInfo"]
            if not more["hasNextPage"]:
                return holder | {"nodes": nodes}
            if more["endCursor"] in cursors:
                raise LinearError("its pages go round in a circle")
            cursors.append(more["endCursor"])

    async def all(self, query: str, **variables: object) -> list[Json]:
        return list((await self.pages(query, **variables))["nodes"])

    async def change(self, mutation: str, **variables: object) -> None:
        if not (await self.ask(mutation, **variables))["result"]["success"]:
            raise LinearError("the change was not accepted")

    async def _post(self, body: Json) -> httpx.Response:
        if not self._key or not self._key.isascii():
            raise Misconfigured(self._bad_key)
        if 0 < self._resumes - self._now() <= LONGEST_SECONDS + 1:  # or the clock was set back
            raise Unavailable("rate limit reached")
        try:
            async with asyncio.timeout(CALL_SECONDS):
                headers = {"Authorization": self._key}
                return await self._http.post(self._url, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise LinearError(type(error).__name__) from error

    def _note_rate_limit(self, headers: httpx.Headers, limited: bool) -> None:
        """Set when the next request may be sent, from the response's rate-limit headers."""
        now, waits = self._now(), []
        for name, reserve in RESERVES.items():
            with contextlib.suppress(KeyError, ValueError):
                if int(headers[f"X-RateLimit-{name}-Remaining"]) < reserve:
                    waits.append(int(headers[f"X-RateLimit-{name}-Reset"]) / 1000 - now)
        if limited:
            with contextlib.suppress(KeyError, ValueError):
                waits.append(int(headers["Retry-After"]))
        wait = max((wait for wait in waits if wait > 0), default=LIMITED_SECONDS if limited else 0)
        self._resumes = now + min(wait, LONGEST_SECONDS)


def _answer(response: httpx.Response) -> Json:
    try:
        answer: Any = clean_json(response.json())
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _reason(error: Json) -> str:
    return str((error.get("extensions") or {}).get("userPresentableMessage") or error["message"])
