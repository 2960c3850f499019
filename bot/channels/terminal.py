"""The terminal channel. It only adds inbox rows and reads outbox rows, like any other process."""

import asyncio
import contextlib
import re
import sys
import threading
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from bot.agent.runtime import Runtime
from bot.channels.base import Channel, SendOutcome
from bot.channels.delivery import Delivery
from bot.home.encoding import open_text
from bot.home.message_limits import MessageLimits
from bot.home.text import flatten, visible
from bot.store.rows import Event, Extra, Post

MAX_LINE_CHARS = 1_000_000
LINE_TOO_LONG = (
    f"A line is past the limit of {MAX_LINE_CHARS:,} characters, so it and the rest were not sent. "
    "Put the material in a workspace file and name that."
)
POLL_SECONDS = 0.05
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal(Channel):
    """Prints posts and reads lines. Buttons are numbered `/1`, `/2`, and no number is reused."""

    name = "terminal"
    limits = MessageLimits()

    def __init__(self, rt: Runtime, persona: str, ring: Callable[[], None]) -> None:
        self._rt = rt
        self._persona = persona
        self._ring = ring
        self.place = f"terminal:{persona}"
        self._buttons: list[tuple[Post, str]] = []  # the post that each is on, and its command
        self._cards: dict[int, Post] = {}  # those shown and still open
        self._verdicts: dict[int, str] = {}  # as last printed, for those shown and since decided
        self._delivery = Delivery(rt, [self])

    async def run(self) -> None:
        """Chat until the input ends. Piped lines each wait for the answer to the one before."""
        journal = self._rt.journal
        await journal.write_with_retry(
            lambda tx: tx.key_values.remove(f"to:{self.place}")
        )  # an earlier `/to`
        await self.show()
        if any(card.id not in self._cards for card in await journal.read.cards.waiting()):
            await self.say("/pending")
            await self.settle()
        watcher = asyncio.create_task(self._watch())
        try:
            async for line in _typed_lines():
                if line.strip() in ("/quit", "/exit"):
                    return
                if line.strip():
                    await self.say(line.strip())
                if not sys.stdin.isatty():
                    await self.settle()
        finally:
            watcher.cancel()

    async def say(self, line: str) -> None:
        """Put a typed line in the inbox, and wake whoever reads that."""
        event = self._meaning(line)
        await self._rt.journal.write_with_retry(lambda tx: tx.inbox.receive(event))
        self._ring()

    async def settle(self) -> None:
        """Wait until the work begun or joined here is over or needs the owner."""
        while await self._busy():
            await self.show()
            await asyncio.sleep(POLL_SECONDS)
        await self.show()

    async def show(self) -> None:
        """Print the posts that are waiting."""
        await self._delivery.flush()

    def owns(self, place: str) -> bool:
        """Return whether it is this terminal's place. Others may be open for other personas."""
        return place == self.place

    def owner_place(self, persona: str) -> str:
        return self.place

    async def send(self, post: Post, following: list[Post]) -> SendOutcome:
        if text := self._text(post):
            print(CONTROL.sub(lambda c: visible(c[0]), text), flush=True)
        return SendOutcome.SENT

    async def _watch(self) -> None:
        while True:
            await self.show()
            await asyncio.sleep(POLL_SECONDS * 2)

    async def _busy(self) -> bool:
        read = self._rt.journal.read
        if any(event.place == self.place for event in await read.inbox.waiting()):
            return True
        asking = {card.chain for card in await read.cards.waiting()}
        for chain in await read.chains.live():
            if chain.id not in asking and self.place in await read.chains.places(chain):
                return True
        return False

    def _meaning(self, line: str) -> Event:
        """Turn a line into an event.

        `/approve`, `/deny` and `/reply` go to the newest card on the screen.
        """
        event = Event(place=self.place, persona=self._persona, sender="terminal", text=line)
        word, _, rest = line.partition(" ")
        if re.fullmatch(r"/\d{1,9}", line) and 0 < int(line[1:]) <= len(self._buttons):
            post, command = self._buttons[int(line[1:]) - 1]
            return replace(event, persona=post.persona, text=command, extra=Extra(shown=post.at))
        if word not in ("/approve", "/deny", "/reply"):
            return replace(event, extra=Extra(shared=True))
        if self._cards:
            number, post = next(reversed(self._cards.items()))
            if rest and word != "/approve":
                text = line if word == "/deny" else rest
                return replace(event, persona=post.persona, text=text, extra=Extra(card=number))
            for button in post.buttons:
                if button["command"].endswith(f" {word[1:]}"):
                    return replace(event, text=button["command"])
        return replace(event, text="/pending")  # it shows what can be answered, if anything

    def _text(self, post: Post) -> str:
        """Return a post as it is printed, and remember its buttons."""
        if post.card and post.replaces:
            return self._verdict(post.card, post.body[-1].text)
        if post.replaces and not post.body:  # printed buttons cannot be taken back
            return ""
        if post.card and post.buttons:
            self._cards.pop(post.card, None)  # shown again, it is the newest
            self._cards[post.card] = post
        lines = [f"\n{post.persona}> {flatten(post.body)}"]
        if post.attachment:
            lines.append(f"--- {post.attachment['name']} ---\n{post.attachment['text']}")
        if post.file:
            lines[0] += post.file["path"]
        numbered = enumerate(post.buttons, len(self._buttons) + 1)
        self._buttons += [(post, button["command"]) for button in post.buttons]
        if post.buttons:
            lines.append("  ".join(f"[/{number} {button['label']}]" for number, button in numbered))
        return "\n".join(lines)

    def _verdict(self, card: int, verdict: str) -> str:
        """Return the line for a card that was shown here, if its verdict is new or corrected."""
        was_open = self._cards.pop(card, None)
        if not was_open and self._verdicts.get(card, verdict) == verdict:
            return ""
        self._verdicts[card] = verdict
        return f"  {verdict}"


async def _typed_lines() -> AsyncIterator[str]:
    """Yield the lines of standard input.

    A daemon thread does the reading, so that waiting for a line never holds up the exit.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        with (
            open(sys.stdin.fileno(), "rb", closefd=False) as stdin,
            open_text(stdin, errors="replace") as typed,
            contextlib.suppress(RuntimeError),  # after `/quit` the loop is closed
        ):
            while line := typed.readline(MAX_LINE_CHARS + 1):
                if len(line) > MAX_LINE_CHARS:
                    print(LINE_TOO_LONG, file=sys.stderr)
                    break
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
