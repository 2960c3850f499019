"""The inbox's one reader: each event is a command, an answer to a card, or a message to a persona.

It never waits for a turn, so taps and `/stop` get through whatever the personas are doing.
A message that needs time, for its other pieces or its files, holds up only its own place.
"""

import asyncio
import logging
import re
from dataclasses import replace
from functools import partial

from bot.agent import chat
from bot.agent.runtime import Runtime
from bot.channels import pieces
from bot.channels.commands import COMMANDS, approvals
from bot.channels.commands.base import Ask, Command
from bot.channels.uploads import Contents, Reader
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import as_data, clip
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Event, Tone

log = logging.getLogger(__name__)
COMMAND = re.compile(r"\s*/([A-Za-z0-9_]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
MENTION = re.compile(r"\s*[@＠]([^\s,:，：、]+)[\s,:，：、]*(.*)", re.DOTALL)
OVERTAKING = ("stop", "status", "pending", "help", "cost")


class Desk:
    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._news = asyncio.Event()
        self._slow: set[int] = set()
        self._held: dict[str, asyncio.Task[None]] = {}  # by place
        rt.journal.listen("inbox", lambda _: self._news.set())

    async def run(self) -> None:
        self._slow.clear()
        self._held.clear()
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._news.clear()
                # Settled before the read, so that a place set free meanwhile keeps its order.
                self._held = {place: task for place, task in self._held.items() if not task.done()}
                for event in await self._rt.journal.read.inbox.waiting():
                    await self._admit(event, tasks)
                await self._news.wait()

    async def _admit(self, event: Event, tasks: asyncio.TaskGroup) -> None:
        if event.id in self._slow or (event.place in self._held and not _overtakes(event)):
            return
        if pieces.takes_time(event) and not _overtakes(event):
            self._held[event.place] = task = tasks.create_task(self._assemble(event, tasks))
            task.add_done_callback(lambda _: self._news.set())
        else:
            await self._take([event], Contents(), tasks)

    async def _assemble(self, first: Event, tasks: asyncio.TaskGroup) -> None:
        journal, events = self._rt.journal, [first]
        try:
            events = await pieces.gather(journal, first)
            home = self._rt.home
            name = (await _addressed(journal.read, home, pieces.joined(events))).persona
            reader = Reader(home, home.personas[name], journal.redact)
            contents = await reader.read(pieces.uploads(events))
        except Exception as error:
            await self._apologise(Ask(self._rt, journal.read, first), error)
        else:
            await self._take(events, contents, tasks)

    async def _take(
        self, events: list[Event], contents: Contents, tasks: asyncio.TaskGroup
    ) -> None:
        try:
            slow = await self._rt.journal.insist(partial(self._dispatch, events, contents))
        except Exception as error:
            await self._apologise(Ask(self._rt, self._rt.journal.read, events[0]), error)
            return
        if slow:
            self._slow.add(events[0].id)
            tasks.create_task(self._take_slowly(*slow))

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

    async def _dispatch(
        self, events: list[Event], contents: Contents, tx: Tx
    ) -> tuple[Command, Ask] | None:
        if (await tx.inbox.get(events[0].id)).handled:  # by a `/stop` that overtook it
            return None
        event = pieces.joined(events)
        for piece in events[1:]:  # a slow command is repeated from the first row, after a crash
            await tx.inbox.change(piece, handled=True)
            await tx.inbox.change(event, text=event.text)
        ask = Ask(self._rt, tx, await _addressed(tx, self._rt.home, event))
        typed = _typed(ask.event)
        if typed and (command := COMMANDS.get(typed[1].lower())):
            ask.argument = typed[2] or ""
            if event.extra.get("edited"):
                ask.say("chat.edited_command")
            elif command.slow:
                return command, replace(ask, tx=self._rt.journal.read)
            else:
                await command.run(ask)
                if command.name == "stop":
                    await self._stop_held(ask)
        elif typed and not typed[2] and "card" not in event.extra:
            ask.say("chat.unknown_command", command=typed[1])
        else:
            await self._converse(ask, event, contents)
        await _conclude(ask, tx)
        return None

    async def _stop_held(self, ask: Ask) -> None:
        """Messages that `/stop` overtook must not begin work after it."""
        for event in await ask.tx.inbox.waiting():
            earlier = event.id < ask.event.id and event.place in self._held and not _typed(event)
            if earlier and await _is_stopped(ask, event):
                await ask.tx.inbox.change(event, handled=True)
                ask.tx.signal("inbox")
                self._held[event.place].cancel()
                ask.posts.clear()
                ask.say("chat.stopped")

    async def _converse(self, ask: Ask, original: Event, contents: Contents) -> None:
        extra = ask.event.extra
        event = replace(ask.event, text="\n".join(filter(None, [ask.event.text, *contents.spoken])))
        lines = contents.lines + [ask.home.say("chat.unreadable")] * ("unreadable" in extra)
        if lines:
            tone: Tone = "quiet" if contents.spoken else "normal"
            await ask.tx.outbox.say(original.place, event.persona, "\n".join(lines), tone=tone)
        if not event.text and not contents.useful:
            return
        card = await ask.tx.cards.find(extra["card"]) if "card" in extra else None
        if event.text and card and card.choice is None and self._rt.cards[card.kind].takes_replies:
            await approvals.answer(ask, card, "reply", event.text)
            if not contents.sources:
                return
        text, sources = _worded(event, contents)
        task, sources = event.text or ", ".join(contents.sources), sources + contents.sources
        await chat.hear(
            ask.tx, ask.home, event.persona, event.place, text, task, sources, contents.files
        )
        if event.place != original.place:
            moved = ask.home.say("team.in_topic", persona=event.persona)
            await ask.tx.outbox.say(original.place, original.persona, moved, tone="quiet")


def _typed(event: Event) -> re.Match[str] | None:
    """The command that it is. A caption or a forwarded text is none."""
    plain = not event.extra.keys() & {"forwarded", "upload"}
    return COMMAND.fullmatch(event.text.rstrip()) if plain else None


def _overtakes(event: Event) -> bool:
    typed = _typed(event)
    return "query" in event.extra or bool(typed and typed[1].lower() in OVERTAKING)


async def _is_stopped(ask: Ask, event: Event) -> bool:
    if named := ask.home.find(ask.argument.removeprefix("@")):
        return (await _addressed(ask.tx, ask.home, event)).persona == named.name
    here = event.place == ask.event.place and ask.number() is None
    return here or ask.argument.lower() == "all"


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


def _worded(event: Event, contents: Contents) -> tuple[str, list[str]]:
    """The message as the model reads it, and its outside sources."""
    extra, lines = event.extra, []
    if extra.get("edited"):
        lines.append("[The owner edited an earlier message. It now reads:]")
    if quote := extra.get("quote"):
        lines.append(f"[In reply to:]\n{as_data('the chat', quote)}")
    if extra.get("unreadable"):
        lines.append("[It came with an attachment that you cannot see.]")
    if contents.spoken:
        lines.append("[A voice note, transcribed. Words may have been misheard.]")
    if author := extra.get("forwarded"):
        lines.append(f"[The owner forwards this:]\n{as_data(author, event.text)}")
        return "\n".join(lines + contents.notes), [f"message forwarded from {author}"]
    sources = [f"message quoted from {extra['quoted']}"] if "quoted" in extra else []
    return "\n".join(filter(None, [*lines, event.text, *contents.notes])), sources
