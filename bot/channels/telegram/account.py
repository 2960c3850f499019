"""A bot, its chats, and the places in them."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.channels.telegram.api import Api, TelegramError
from bot.home.home import Home
from bot.home.persona import Persona
from bot.store.rows import Json

PREFIX = "telegram:"
BURST = 3
HEALTHY_SECONDS = 60
PRIVATE_SECONDS, GROUP_SECONDS = 1.0, 3.0


class Address(NamedTuple):
    """A place on Telegram.

    `topic` is empty, a thread's number, or `@persona`: a topic that is made when needed.
    """

    bot: str
    chat: int
    topic: str = ""

    @classmethod
    def parse(cls, place: str) -> "Address":
        bot, chat, topic = place.removeprefix(PREFIX).split(":", 2)
        return cls(bot, int(chat), topic)

    def __str__(self) -> str:
        return f"{self.room}:{self.topic}"

    @property
    def room(self) -> str:
        """The chat as a whole. Message ids are unique within it."""
        return f"{PREFIX}{self.bot}:{self.chat}"

    @property
    def resident(self) -> str | None:
        """The persona whose own topic this is, if it is one."""
        return self.topic[1:] if self.topic.startswith("@") else None


@dataclass
class Chat:
    """Keeps one chat within Telegram's rate limits, which its topics share."""

    interval: float
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # held from a send to its record
    paused_until: float = 0
    next_preview: float = 0  # no preview or typing action is sent before this
    drafts: dict[int, Address] = field(default_factory=dict)  # of the turns under way, by draft id
    blocked: bool = False
    _caught_up: float = 0

    def delay(self) -> float:
        ready = max(self.paused_until, self._caught_up - (BURST - 1) * self.interval)
        return max(0, ready - time.monotonic())

    def is_rested(self) -> bool:
        """Return whether a whole burst is available, so that one more message delays no reply."""
        return max(self.paused_until, self._caught_up) <= time.monotonic()

    async def wait_turn(self) -> None:
        while delay := self.delay():
            await asyncio.sleep(delay)
        self._caught_up = max(self._caught_up, time.monotonic()) + self.interval


@dataclass
class Account:
    api: Api
    persona: str  # who answers on it, unless another is addressed
    shared: bool
    me: Json = field(default_factory=dict)
    dead: bool = False
    polled: float = 0  # when a poll last finished
    _chats: dict[int, Chat] = field(default_factory=dict)

    def is_healthy(self, now: float) -> bool:
        return now - self.polled < HEALTHY_SECONDS

    def chat(self, number: int) -> Chat:
        if number not in self._chats:
            self._chats[number] = Chat(PRIVATE_SECONDS if number > 0 else GROUP_SECONDS)
        return self._chats[number]

    async def call(self, method: str, chat: int, seconds: float | None = None, **more: Any) -> Any:
        """Make a call in a chat. A 429 pauses everything for that chat."""
        while (pause := self.chat(chat).paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        try:
            return await self.api.call(method, seconds, chat_id=chat, **more)
        except TelegramError as error:
            if error.kind == "flood":
                self.chat(chat).paused_until = time.monotonic() + error.value
            raise

    async def preview(
        self, method: str, chat: int, seconds: float | None = None, **more: Any
    ) -> Any:
        """Make a call that only shows progress. A 429 pauses the chat's previews and no reply."""
        try:
            return await self.api.call(method, seconds, chat_id=chat, **more)
        except TelegramError as error:
            if error.kind == "flood":
                self.chat(chat).next_preview = time.monotonic() + error.value
            raise


def topic_per_message(me: Json) -> bool:
    """Return whether Telegram's apps open a new topic for each message in the main view."""
    return bool(me.get("has_topics_enabled") and me.get("allows_users_to_create_topics"))


def has_own_bot(home: Home, persona: Persona) -> bool:
    return bool(home.secrets.get(persona.profile.token_env or ""))
