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


class Place(NamedTuple):
    """`topic` is empty, a thread's number, or `@persona`: a topic that is made when needed."""

    bot: str
    chat: int
    topic: str = ""

    @classmethod
    def parse(cls, place: str) -> "Place":
        bot, chat, topic = place.removeprefix(PREFIX).split(":", 2)
        return cls(bot, int(chat), topic)

    def __str__(self) -> str:
        return f"{self.room}:{self.topic}"

    @property
    def room(self) -> str:
        """The chat as a whole. Message ids are unique within it."""
        return f"{PREFIX}{self.bot}:{self.chat}"


@dataclass
class Chat:
    """Keeps one chat within Telegram's rate limits, which its topics share."""

    interval: float
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # held from a send to its record
    paused_until: float = 0
    next_draft: float = 0
    blocked: bool = False
    _caught_up: float = 0

    def delay(self) -> float:
        ready = max(self.paused_until, self._caught_up - (BURST - 1) * self.interval)
        return max(0, ready - time.monotonic())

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
        """A 429 on any call pauses everything for that chat."""
        while (pause := self.chat(chat).paused_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        try:
            return await self.api.call(method, seconds, chat_id=chat, **more)
        except TelegramError as error:
            if error.kind == "flood":
                self.chat(chat).paused_until = time.monotonic() + error.value
            raise


def topic_per_message(me: Json) -> bool:
    """Whether Telegram's apps open a new topic for each message typed in this bot's main view."""
    return bool(me.get("has_topics_enabled") and me.get("allows_users_to_create_topics"))


def has_own_bot(home: Home, persona: Persona) -> bool:
    return bool(home.secrets.get(persona.profile.token_env or ""))
