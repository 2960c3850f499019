"""Every bot of a home in one process, started and stopped as the home's files change."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Coroutine
from typing import Any

from bot.agent.runtime import Runtime
from bot.channels.base import SendOutcome, ServiceChannel
from bot.channels.commands import menu
from bot.channels.telegram.account import Account, Address
from bot.channels.telegram.api import NO_PREVIEW, Api, TelegramError, bot_id
from bot.channels.telegram.downloads import Downloads
from bot.channels.telegram.outgoing import Outgoing
from bot.channels.telegram.poller import UpdatePoller
from bot.channels.telegram.progress import Previews
from bot.channels.telegram.render import MAX_ENTITIES, MAX_UNITS
from bot.channels.telegram.secret_messages import Deletions
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.message_limits import MessageLimits
from bot.home.secrets import SHARED_TOKEN
from bot.store.faults import IN_STATUS, FaultPolicy
from bot.store.journal import Tx
from bot.store.rows import Post
from bot.team.notices import notify

log = logging.getLogger(__name__)
FAULTS = FaultPolicy(IN_STATUS)
ALARM_WAITS = (1, 5, 30, 120, 600)
ALARM_GAP_SECONDS = 600
"""On a nearly full disk small commits succeed between the failures, and each is not news."""


class TelegramChannel(ServiceChannel):
    name = "telegram"
    limits = MessageLimits(units=MAX_UNITS, spans=MAX_ENTITIES)

    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self.accounts: dict[str, Account] = {}
        self.started = asyncio.Event()  # set once every bot has tried
        self._running: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._background: set[asyncio.Task[None]] = set()
        self._alarmed = -float("inf")
        self._changed = asyncio.Event()
        self._menus: dict[str, dict[str, str]] = {}
        self._outgoing = Outgoing(rt, self.accounts, self._report)
        self._downloads = Downloads(rt, self.accounts)
        self._deletions = Deletions(rt, self.accounts)
        self._previews = Previews(rt, self.accounts)
        rt.journal.listen("home", lambda _: self._changed.set())
        rt.journal.listen("toast", lambda toast: self._in_background(self._toast(*toast)))
        rt.journal.listen("trouble", lambda error: self._in_background(self._alarm(error)))
        rt.journal.listen("accident", lambda what: self._in_background(self._alert(what)))

    @staticmethod
    def is_set_up(home: Home) -> bool:
        return home.on_telegram

    def owner_place(self, persona: str) -> str | None:
        """Return the first owner's chat with the persona's bot, or else with any bot that works."""
        home = self._rt.home
        if not home.settings.owners:
            return None
        owner = home.settings.owners[0]
        preferred = (home.personas.get(persona, home.secretary), home.secretary)
        for bot in [*(bot_id(home.token(each) or "") for each in preferred), *self.accounts]:
            account = self.accounts.get(bot)
            if account and not account.dead and not account.chat(owner).blocked:
                has_topics = account.shared and account.me.get("has_topics_enabled")
                topic = f"@{persona}" if has_topics and persona != account.persona else ""
                return str(Address(bot, owner, topic))
        return None

    async def send(self, post: Post, following: list[Post]) -> SendOutcome:
        return await self._outgoing.send(post, following)

    def last_polls(self) -> dict[str, float]:
        return {account.persona: account.polled for account in self.accounts.values()}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            await self._follow_home(tasks)
            tasks.create_task(self._downloads.run())
            tasks.create_task(self._deletions.run())
            tasks.create_task(self._previews.run())
            self.started.set()
            while True:
                self._register_menus()
                await self._changed.wait()
                self._changed.clear()
                await self._follow_home(tasks)
                self._rt.journal.signal("outbox")  # a bot or a chat may work again

    async def _follow_home(self, tasks: asyncio.TaskGroup) -> None:
        """Start and stop bots to match the home's files."""
        home = self._rt.home
        url, bots = home.settings.telegram.api_url, home.bots
        for key in [key for key in self._running if key[0] not in bots or key[1] != url]:
            (task := self._running.pop(key)).cancel()
            await asyncio.wait([task])
        starting = []
        for token, name in bots.items():
            shared = token == home.secrets.get(SHARED_TOKEN)
            if (token, url) not in self._running:
                account = Account(Api(token, url), name, shared)
                self.accounts[account.api.id] = account
                poller = UpdatePoller(self._rt, account, self._report, self._changed.set)
                self._running[token, url] = tasks.create_task(self._serve(account, poller))
                starting.append(poller.started)
            elif known := self.accounts.get(bot_id(token)):
                known.persona, known.shared = name, shared
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(3):
                for started in starting:
                    await started.wait()

    async def _serve(self, account: Account, poller: UpdatePoller) -> None:
        try:
            await poller.run()
        finally:
            if self.accounts.get(account.api.id) is account:
                del self.accounts[account.api.id]
            await account.api.close()

    def _register_menus(self) -> None:
        lines = menu(self._rt.home)
        commands = [{"command": name, "description": line} for name, line in lines.items()]
        for number, account in list(self.accounts.items()):
            if account.me and self._menus.get(number) != lines:
                self._menus[number] = lines
                self._in_background(self._register_menu(account, commands))

    async def _register_menu(self, account: Account, commands: list[dict[str, str]]) -> None:
        try:
            await account.api.call("setMyCommands", commands=commands)
        except TelegramError:
            self._menus.pop(account.api.id, None)  # the bot's next sign of life tries again

    async def _report(self, name: str, trouble: Phrase | None) -> None:
        """Tell the owner of a fault once. With no `trouble`, record that it is over."""
        if await FAULTS.is_open(self._rt.journal.read, name) == (trouble is not None):
            return
        home = self._rt.home

        async def record(tx: Tx) -> None:
            if trouble is None:
                await FAULTS.clear(tx, name)
            elif await FAULTS.record(tx, home, name, text := home.say(trouble)):
                await notify(tx, home, "telegram", home.secretary.name, text, urgent=True)

        await self._rt.journal.write_with_retry(record)

    async def _toast(self, place: str, query: str, text: str) -> None:
        if self.owns(place) and (account := self.accounts.get(Address.parse(place).bot)):
            await account.api.call(
                "answerCallbackQuery", callback_query_id=query, text=text[:190] or None
            )

    async def _alarm(self, error: str) -> None:
        """Alert the owner to a failed commit, unless that was done recently."""
        now = self._rt.journal.now()
        if abs(now - self._alarmed) >= ALARM_GAP_SECONDS:
            self._alarmed = now
            await self._alert(Phrase("telegram.store_failed", error=error))

    async def _alert(self, what: Phrase) -> None:
        """Tell the owner of trouble with the journal, bypassing the outbox, until it arrives."""
        home = self._rt.home
        text = self._rt.journal.redact(home.say(what))
        waits = itertools.chain(ALARM_WAITS, itertools.repeat(ALARM_WAITS[-1]))
        for wait in waits if home.settings.owners else ():
            if await self._tell(home.settings.owners[0], text):
                return
            await asyncio.sleep(wait)

    async def _tell(self, owner: int, text: str) -> bool:
        home = self._rt.home
        accounts = sorted(self.accounts.values(), key=lambda a: a.persona != home.secretary.name)
        for account in accounts:
            with contextlib.suppress(TelegramError):
                await account.call("sendMessage", owner, text=text, link_preview_options=NO_PREVIEW)
                return True
        return False

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Run a call in the background, and ignore its failure."""

        def done(task: asyncio.Task[None]) -> None:
            self._background.discard(task)
            if not task.cancelled() and task.exception():
                log.debug("A background call to Telegram failed: %s", task.exception())

        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(done)
