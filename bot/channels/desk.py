"""The inbox's one reader: each event is a command, an answer to a card, or a message to a persona.

It never waits for a turn, so taps and `/stop` get through whatever the personas are doing.
"""

import asyncio
import logging
import re
from dataclasses import replace
from functools import partial

from bot.agent import chat
from bot.agent.runtime import Runtime
from bot.channels.commands import COMMANDS, approvals
from bot.channels.commands.base import Ask, Command
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import as_data, clip
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Event

log = logging.getLogger(__name__)
COMMAND = re.compile(r"\s*/([A-Za-z0-9_]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
MENTION = re.compile(r"\s*[@＠]([^\s,:，：、]+)[\s,:，：、]*(.*)", re.DOTALL)


class Desk:
    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._news = asyncio.Event()
        self._slow: set[int] = set()
        rt.journal.listen("inbox", lambda _: self._news.set())

    async def run(self) -> None:
        self._slow.clear()
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._news.clear()
                waiting = await self._rt.journal.read.inbox.waiting()
                fresh = [event for event in waiting if event.id not in self._slow]
                for event in fresh:
                    if slow := await self._take(event):
                        self._slow.add(event.id)
                        tasks.create_task(self._take_slowly(*slow))
                if not fresh:
                    await self._news.wait()

    async def _take(self, event: Event) -> tuple[Command, Ask] | None:
        """Returns a slow command, which has yet to run."""
        try:
            return await self._rt.journal.insist(partial(self._dispatch, event))
        except Exception as error:
            await self._apologise(Ask(self._rt, self._rt.journal.read, event), error)
            return None

    async def _take_slowly(self, command: Command, ask: Ask) -> None:
        try:
            await command.run(ask)
            await self._rt.journal.insist(partial(_conclude, ask))
        except Exception as error:
            await self._apologise(ask, error)

    async def _apologise(self, ask: Ask, error: Exception) -> None:
        if not isinstance(error, StoreError | OSError):
            log.error("An owner's message could not be handled", exc_info=error)
        ask.say("chat.error", error=clip(f"{type(error).__name__}: {error}", 300))
        await self._rt.journal.insist(partial(_conclude, ask))

    async def _dispatch(self, event: Event, tx: Tx) -> tuple[Command, Ask] | None:
        ask = Ask(self._rt, tx, await _addressed(tx, self._rt.home, event))
        typed = None if "forwarded" in event.extra else COMMAND.fullmatch(ask.event.text.rstrip())
        if typed and (command := COMMANDS.get(typed[1].lower())):
            ask.argument = typed[2] or ""
            if event.extra.get("edited"):
                ask.say("chat.edited_command")
            elif command.slow:
                return command, replace(ask, tx=self._rt.journal.read)
            else:
                await command.run(ask)
        elif typed and not typed[2] and "card" not in event.extra:
            ask.say("chat.unknown_command", command=typed[1])
        elif event.extra.get("unreadable") and not event.text:
            ask.say("chat.unreadable")
        else:
            await self._converse(ask, event)
        await _conclude(ask, tx)
        return None

    async def _converse(self, ask: Ask, original: Event) -> None:
        event, extra = ask.event, ask.event.extra
        card = await ask.tx.cards.find(extra["card"]) if "card" in extra else None
        if card and card.choice is None and self._rt.cards[card.kind].takes_replies:
            await approvals.answer(ask, card, "reply", event.text)
            return
        text, sources = _worded(event)
        await chat.hear(ask.tx, ask.home, event.persona, event.place, text, event.text, sources)
        if event.place != original.place:
            moved = ask.home.say("team.in_topic", persona=event.persona)
            await ask.tx.outbox.say(original.place, original.persona, moved, tone="quiet")


async def _conclude(ask: Ask, tx: Tx) -> None:
    for post in ask.posts:
        await tx.outbox.add(post)
    await tx.inbox.change(ask.event, handled=True)
    if query := ask.event.extra.get("query"):
        tx.signal("toast", (ask.event.place, query, ask.toast))


def mention(home: Home, text: str) -> tuple[Persona, str] | None:
    """The persona that a leading `@name` picks, and the rest of the text."""
    if not (typed := MENTION.fullmatch(text)):
        return None
    word = typed[1]
    # Chinese and Japanese put no space after a name.
    ends = [
        n
        for n in range(min(len(word), 64), 0, -1)
        if not word[n : n + 1].isascii() or n == len(word)
    ]
    for end in ends:
        if persona := home.find(word[:end]):
            rest = typed[2] if end == len(word) else text[typed.start(1) + end :]
            return persona, rest or text
    return None


async def _addressed(tx: Tx, home: Home, event: Event) -> Event:
    """In a shared chat a leading `@name`, a reply, or the last `/to` picks the persona."""
    extra = event.extra
    resident = home.personas.get(event.persona) or home.secretary
    event = replace(event, persona=resident.name)
    if not extra.get("shared"):
        return event
    named = None if "forwarded" in extra else mention(home, event.text)
    tapped = resident.name if "tap" in extra else ""
    chosen = tapped or extra.get("replied") or await tx.marks.get(f"to:{event.place}", "")
    persona, text = named or (home.find(chosen) or resident, event.text)
    moves = named and persona is not resident and "rooms" in extra
    place = extra["rooms"] + persona.name if moves else event.place
    return replace(event, persona=persona.name, place=place, text=text)


def _worded(event: Event) -> tuple[str, list[str]]:
    """The message as the model reads it, and its outside sources."""
    extra, lines = event.extra, []
    if extra.get("edited"):
        lines.append("[The owner edited an earlier message. It now reads:]")
    if quote := extra.get("quote"):
        lines.append(f"[In reply to:]\n{as_data('the chat', quote)}")
    if extra.get("unreadable"):
        lines.append("[It came with an attachment that you cannot see.]")
    if author := extra.get("forwarded"):
        lines.append(f"[The owner forwards this:]\n{as_data(author, event.text)}")
        return "\n".join(lines), [f"message forwarded from {author}"]
    sources = [f"message quoted from {extra['quoted']}"] if "quoted" in extra else []
    return "\n".join([*lines, event.text]), sources
