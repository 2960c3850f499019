"""Server-sent events: `change` when a page should be fetched again, `draft` for a reply so far."""

import asyncio
import contextlib
import json
import logging

from aiohttp import web

from bot.agent.runtime import Progress, Runtime
from bot.channels.delivery import Delivery
from bot.channels.web.channel import DashboardChannel
from bot.channels.web.view import PREFIX, is_signed_in

log = logging.getLogger(__name__)
routes = web.RouteTableDef()
POLL_SECONDS, IDLE_SECONDS, DRAFT_SECONDS = 0.25, 20, 0.08


class Live:
    """Watches the journal for open pages. It polls, because another process may be the writer."""

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._delivery = Delivery(rt, [DashboardChannel()])
        self._drafts: dict[tuple[str, str], str] = {}
        self.news = asyncio.Event()  # replaced each time that it is set
        self.version: object = None
        self.closed = False
        rt.journal.listen("progress", self._note)

    async def run(self) -> None:
        while True:
            try:
                await self._look()
            except Exception:
                log.exception("The dashboard could not follow the journal")
                await asyncio.sleep(IDLE_SECONDS)
            await asyncio.sleep(POLL_SECONDS)

    def close(self) -> None:
        self.closed = True
        self._announce()

    def draft(self, persona: str) -> str | None:
        """Return what a persona is writing here, or else on any other channel."""
        texts = {place: text for (name, place), text in self._drafts.items() if name == persona}
        text = texts.get(PREFIX + persona, next(iter(texts.values()), None))
        return text and self._rt.journal.redact(text)

    async def _look(self) -> None:
        journal = self._rt.journal
        if (version := (await journal.version(), id(self._rt.home))) != self.version:
            self.version = version
            self._announce()
            await self._delivery.flush()

    def _note(self, progress: Progress) -> None:
        if progress.text is None:
            self._drafts.pop((progress.persona, progress.place), None)
        else:
            self._drafts[progress.persona, progress.place] = progress.text
        self._announce()

    def _announce(self) -> None:
        self.news.set()
        self.news = asyncio.Event()


LIVE = web.AppKey("live", Live)


@routes.get("/live", allow_head=False)
async def events(request: web.Request) -> web.StreamResponse:
    headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
    response = web.StreamResponse(headers=headers)
    with contextlib.suppress(ConnectionError):
        await response.prepare(request)
        await response.write(b"retry: 1000\n\n")
        await _stream(request, response)
    return response


async def _stream(request: web.Request, response: web.StreamResponse) -> None:
    """Send events until the browser is signed out.

    A quiet spell sends a `change`, so that ages stay true.
    """
    live, persona = request.app[LIVE], request.query.get("persona", "")
    sent: dict[str, object] = {}
    while not live.closed and await is_signed_in(request):
        news = live.news
        for event, value in {"change": live.version, "draft": live.draft(persona)}.items():
            if event not in sent or sent[event] != value:
                sent[event] = value
                data = json.dumps(value if event == "draft" else None)
                await response.write(f"event: {event}\ndata: {data}\n\n".encode())
        await asyncio.sleep(DRAFT_SECONDS)
        try:
            async with asyncio.timeout(IDLE_SECONDS):
                await news.wait()
        except TimeoutError:
            sent.clear()
