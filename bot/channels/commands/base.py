"""What a chat command is."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from bot.agent.runtime import Runtime
from bot.home.home import Home
from bot.home.i18n import Phrase
from bot.home.text import Span
from bot.store.journal import Tx
from bot.store.rows import OWNER, Chain, Event, Post
from bot.store.schedules import Schedule


@dataclass
class Invocation:
    """One use of a command. What it says is sent when the event is marked as handled."""

    rt: Runtime
    tx: Tx
    event: Event  # with the persona and place that it was addressed to
    argument: str = ""
    posts: list[Post] = field(default_factory=list)
    toast: str = ""
    overtaken: list[str] = field(default_factory=list)  # unread messages that a `/stop` dropped

    @property
    def home(self) -> Home:
        return self.rt.home

    def say(self, phrase: Phrase | str, /, **values: object) -> None:
        """Queue a catalogue entry as an answer."""
        self.show([Span("plain", self.home.say(phrase, **values))])

    def show(self, body: list[Span], **more: Any) -> None:
        """Queue a post for the chat that the command came from."""
        self.posts.append(
            Post(place=self.event.place, persona=self.event.persona, body=body, **more)
        )

    def say_lines(self, lines: list[str], **more: Any) -> None:
        """Queue lines of plain text as one post."""
        self.show([Span("plain", "\n".join(lines))], **more)

    def acknowledge(self, phrase: Phrase | str, /, **values: object) -> None:
        """Answer a button press with a toast, or with a message if the channel has no toasts."""
        if "query" in self.event.extra:
            self.toast = self.home.say(phrase, **values)
        else:
            self.say(phrase, **values)

    def is_this_chats(self, row: Chain | Schedule | Event) -> bool:
        """Return whether something began at this place, or elsewhere in this persona's chat."""
        if row.place == self.event.place:
            return True
        if row.place == OWNER or row.persona != self.event.persona:
            return False
        thread_of = self.tx.conversations.thread_of
        return thread_of(row.place) == thread_of(self.event.place)

    def split_argument(self) -> tuple[str, str]:
        """Return the argument's first word, and the rest."""
        first, rest = [*self.argument.split(maxsplit=1), "", ""][:2]
        return first, rest

    def number(self, typed: str | None = None) -> int | None:
        """Return the argument, or a part of it, as a number. Return None if it is not one."""
        typed = (self.argument if typed is None else typed).strip().removeprefix("#")
        return int(typed) if typed.isdecimal() and len(typed) < 18 else None


@dataclass(frozen=True)
class ChatCommand:
    """A chat command. Its line in the menu is the catalogue's `menu.NAME`.

    It runs inside the transaction that marks its event as handled, so it happens exactly once.
    A `slow` one runs as a task of its own with a read-only `tx`: it may wait on the network and
    open transactions, and it is repeated after a crash.
    """

    name: str
    run: Callable[[Invocation], Awaitable[None]]
    listed: bool = True
    slow: bool = False
