"""What the service knows of its own health, for the watchdog to judge from outside."""

from collections.abc import Callable, Mapping

from bot.agent.runtime import Runtime
from bot.home import heartbeat_file
from bot.schedule import digest

MAX_IDLE_SECONDS = {"polling": 180, "inbox": 300, "outbox": 600, "digest": 1800}
"""Seconds for which each thing may stand still."""

RECENT_POLL_SECONDS = 60

LONGEST_BEAT = 30
"""A longer gap is the machine's sleep, and counts against nothing."""

Standstill = tuple[str, str, object]
"""A kind, whom it concerns, and a value that changes whenever it makes progress."""


class Heartbeat:
    """Writes the heartbeat file at each tick, naming whatever has stood still too long."""

    def __init__(
        self,
        rt: Runtime,
        polled: Callable[[], Mapping[str, float]],
        delivers: Callable[[str], bool],
    ) -> None:
        """`delivers` says whether the service is the one to send a place's posts."""
        self._delivers = delivers
        self._rt = rt
        self._polled = polled
        self._last = rt.journal.now()
        self._ages: dict[Standstill, float] = {}
        heartbeat_file.report_polling(rt.loader.root, [])
        heartbeat_file.beat(rt.loader.root, self._last, [])

    async def tick(self) -> None:
        now = self._rt.journal.now()
        step, self._last = min(max(now - self._last, 0), LONGEST_BEAT), now
        if self._rt.journal.damaged:
            heartbeat_file.beat(self._rt.loader.root, now, [["journal", ""]])
            return
        self._ages = {key: self._ages.get(key, -step) + step for key in await self._standstills()}
        late = {
            (kind, who)
            for (kind, who, _), age in self._ages.items()
            if age > MAX_IDLE_SECONDS[kind]
        }
        heartbeat_file.beat(self._rt.loader.root, now, sorted(map(list, late)))
        polling = [name for name, at in self._polled().items() if now - at < RECENT_POLL_SECONDS]
        heartbeat_file.report_polling(self._rt.loader.root, sorted(polling))

    async def _standstills(self) -> list[Standstill]:
        home, read = self._rt.home, self._rt.journal.read
        found: list[Standstill] = [("polling", *pair) for pair in self._polled().items()]
        found += [("inbox", "", event.id) for event in (await read.inbox.waiting())[:1]]
        for place in await read.outbox.waiting_places():
            if self._delivers(place):
                found += [("outbox", "", post.id) for post in await read.outbox.waiting_for(place)]
        last = await read.key_values.get(digest.KIND, {"day": ""})
        if last.get("owed") or last["day"] < digest.day_due(home, self._rt.journal.now()):
            found.append(("digest", "", None))
        return found
