"""The outbox, one lane for each place: in order, and holding up no other lane."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import takewhile

from bot.agent.runtime import Runtime
from bot.channels.telegram.account import PREFIX, Account, Address
from bot.channels.telegram.api import NO_PREVIEW, TelegramError, bot_id
from bot.channels.telegram.poller import Report
from bot.channels.telegram.sender import Sender
from bot.gate import cards
from bot.home.text import Span, clip, flatten
from bot.home.words import Phrase
from bot.store.journal import Tx
from bot.store.rows import OWNER, Post
from bot.team.notices import notify

log = logging.getLogger(__name__)

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
PARKED_SECONDS = 300.0
RIDERS = 20
MOST_TRIES = 120
"""About an hour's worth. After that a row is given up, if its chat takes other messages."""


class Lanes:
    def __init__(self, rt: Runtime, accounts: Mapping[str, Account], report: Report) -> None:
        self._rt = rt
        self._journal = rt.journal
        self._accounts = accounts
        self._report = report
        self._tasks: asyncio.TaskGroup | None = None
        self._news: dict[str, asyncio.Event] = {}
        self._tries: Counter[int] = Counter()  # by row
        self._last_chance: set[int] = set()  # rows whose chat has just taken another message
        self._revival = asyncio.Event()
        rt.journal.listen("outbox", self._wake)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._tasks:
            try:
                while True:
                    revival = self._revival
                    for place in await self._journal.read.outbox.waiting_places():
                        self._wake(place)
                    await revival.wait()
            finally:
                self._tasks = None

    def revive(self) -> None:
        """A bot or a chat may work again, so every parked lane tries at once."""
        self._revival.set()
        self._revival = asyncio.Event()

    def _wake(self, place: str | None) -> None:
        if place is None:  # another process wrote the row
            self.revive()
        elif place in self._news:
            self._news[place].set()
        elif self._tasks and (place == OWNER or place.startswith(PREFIX)):
            self._news[place] = asyncio.Event()
            self._tasks.create_task(self._drain(place))

    async def _drain(self, place: str) -> None:
        news, wait = self._news[place], FIRST_WAIT
        try:
            while True:
                news.clear()
                revival = self._revival
                posts = await self._journal.read.outbox.waiting_for(place, RIDERS)
                if not posts and not news.is_set():
                    return
                pause = await self._attempt(posts, wait) if posts else 0
                wait = min(wait * 2, LONGEST_WAIT) if pause else FIRST_WAIT
                if pause:
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(pause):
                            await revival.wait()
        finally:
            del self._news[place]

    async def _attempt(self, posts: list[Post], wait: float) -> float:
        """Try the first row. Returns how long to wait before the next try."""
        post = posts[0]
        try:
            if target := await self._rightful_place(post):
                await self._journal.insist(lambda tx: tx.outbox.readdress(post, target))
                return 0
            place = Address.parse(post.place) if post.place != OWNER else None
            if not place or not (account := self._accounts.get(place.bot)) or account.dead:
                return 0 if await self._reroute(post.place) else PARKED_SECONDS
            post, riders = _merged(await self._current(post), posts[1:])
            await Sender(self._rt, account, place).send(post, riders)
            account.chat(place.chat).blocked = False
            del self._tries[post.id]
            self._last_chance.discard(post.id)
            await self._report(f"blocked:{place.room}", None)
        except TelegramError as error:
            return await self._failed(post, error, wait)
        except Exception as error:
            log.exception("A message could not be sent")
            await self._give_up(post, f"{type(error).__name__}: {error}")
        return 0

    async def _rightful_place(self, post: Post) -> str | None:
        """An edit follows the message that it changes."""
        original = await self._journal.read.outbox.get(post.replaces) if post.replaces else post
        if original.place != post.place:
            return original.place
        return self._owner_place(post.persona) if post.place == OWNER else None

    def _owner_place(self, name: str) -> str | None:
        """The first owner's chat with the persona's bot, or else with any bot that works."""
        home = self._rt.home
        owner = next(iter(home.settings.owners), None)
        tokens = [
            home.token(p) or "" for p in (home.personas.get(name, home.secretary), home.secretary)
        ]
        for number in [*(bot_id(token) for token in tokens), *self._accounts]:
            account = self._accounts.get(number)
            if owner and account and not account.dead and not account.chat(owner).blocked:
                own_topic = account.shared and account.me.get("has_topics_enabled")
                topic = f"@{name}" if own_topic and name != account.persona else ""
                return str(Address(number, owner, topic))
        return None

    async def _reroute(self, place: str) -> bool:
        """Move what any bot may carry out of a parked lane: everything, if its bot is gone."""
        moved, bots = False, [bot_id(token) for token in self._rt.home.bots]
        gone = place != OWNER and Address.parse(place).bot not in bots
        for post in await self._journal.read.outbox.waiting_for(place, -1):
            target = self._owner_place(post.persona) if post.roving or gone else None
            if not target or target == place or (post.replaces and not gone):
                continue
            if await self._rightful_place(post):  # the message that it changes has just moved
                return True
            move = partial(_fail, post) if post.replaces else partial(_restart_at, post, target)
            await self._journal.insist(move)
            moved = True
        return moved

    async def _current(self, post: Post) -> Post:
        """A card that was decided while it waited here goes out closed."""
        if post.card and post.buttons:
            return cards.as_it_stands(await self._journal.read.cards.get(post.card), post)
        return post

    async def _failed(self, post: Post, error: TelegramError, wait: float) -> float:
        place = Address.parse(post.place)
        account = self._accounts.get(place.bot)
        log.warning("Sending for %s: %s", post.persona, error)
        if error.kind == "flood" or not account:
            return 0  # the chat is paused for as long as Telegram asked
        if error.kind == "moved" and post.replaces:  # what it changes stayed in the old group
            await self._journal.insist(partial(_fail, post))
        elif error.kind == "moved":
            target = str(place._replace(chat=int(error.value)))
            await self._journal.insist(partial(_restart_at, post, target))
        elif error.kind == "refused":
            await self._give_up(post, str(error))
        elif error.kind == "dead":
            account.dead = True
            await self._report(
                f"dead:{place.bot}", Phrase("telegram.dead", persona=account.persona)
            )
        elif error.kind == "blocked":
            account.chat(place.chat).blocked = True
            bot = account.me.get("username", account.persona)
            trouble = Phrase("telegram.blocked", persona=account.persona, bot=bot, error=error)
            await self._report(f"blocked:{place.room}", trouble)
            return 0 if await self._reroute(post.place) else PARKED_SECONDS
        else:
            return await self._retry(post, account, error, wait)
        return 0

    async def _retry(
        self, post: Post, account: Account, error: TelegramError, wait: float
    ) -> float:
        """Wait out an outage, however long. Only a row that fails on its own is given up."""
        if post.id in self._last_chance:
            await self._give_up(post, str(error))
            return 0
        if account.is_healthy(self._journal.now()):
            self._tries[post.id] += 1
        if self._tries[post.id] < MOST_TRIES:
            return wait
        text = self._rt.home.say("accident.stuck_message", persona=post.persona)
        chat = Address.parse(post.place).chat
        try:
            await account.call(
                "sendMessage",
                chat,
                text=text,
                disable_notification=True,
                link_preview_options=NO_PREVIEW,
            )
        except TelegramError:
            return wait
        self._last_chance.add(post.id)
        return 0

    async def _give_up(self, post: Post, why: str) -> None:
        """The report quotes nothing, since the text may be what Telegram refused."""
        del self._tries[post.id]
        self._last_chance.discard(post.id)
        home = self._rt.home
        text = home.say("telegram.undeliverable", persona=post.persona, error=clip(why, 200))

        async def record(tx: Tx) -> None:
            await tx.outbox.change(post, state="failed")
            urgent = post.tone != "urgent"
            told = await notify(tx, home, "telegram", post.persona, text, urgent=urgent)
            if not told and _is_awaited(post):
                await tx.outbox.say(post.place, post.persona, text)

        await self._journal.insist(record)


def _is_awaited(post: Post) -> bool:
    """A reply, file or card, whose loss is told even when the day's urgent notices are spent."""
    asks = post.card and not post.replaces
    return bool(asks or post.file) or any(span.style == "markdown" for span in post.body)


async def _fail(post: Post, tx: Tx) -> None:
    await tx.outbox.change(post, state="failed")


async def _restart_at(post: Post, place: str, tx: Tx) -> None:
    await tx.outbox.readdress(await tx.outbox.change(post, parts=0), place)


def _merged(post: Post, following: list[Post]) -> tuple[Post, list[Post]]:
    """Fifty hand-off lines would hold a lane for fifty seconds, so waiting ones share a message."""
    if post.tone != "line":
        return post, []
    riders = list(takewhile(lambda later: later.tone == "line", following))
    return replace(
        post, body=[Span("plain", "\n".join(flatten(p.body) for p in (post, *riders)))]
    ), riders
