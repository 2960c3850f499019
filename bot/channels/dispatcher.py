"""The inbox's one reader: each event is a command, an answer to a card, or a message to a persona.

It never waits for a turn, so taps and `/stop` get through whatever the personas are doing.
A message that needs time, for its other pieces or its files, holds up only its own place.
So does a command that changes one of the home's files, until the change is in force.
"""

import asyncio
import contextlib
import logging
import re
from dataclasses import replace
from functools import partial

from bot.agent import chat, operations
from bot.agent.hold import hold_answer
from bot.agent.runtime import Runtime
from bot.channels import buttons, card_replies, forms, multipart, replies
from bot.channels.commands import COMMANDS, approvals
from bot.channels.commands.base import ChatCommand, Invocation
from bot.channels.incoming import Incoming
from bot.channels.uploads import UploadReader
from bot.home.home import Home
from bot.home.persona import Persona
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.migrate import StoreError
from bot.store.rows import Event, Tone

log = logging.getLogger(__name__)
COMMAND = re.compile(r"\s*/([A-Za-z0-9_]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
MENTION = re.compile(r"\s*[@＠]([^\s,:，：、]+)[\s,:，：、]*(.*)", re.DOTALL)
OVERTAKING = ("stop", "status", "pending", "help", "cost")
CHANGING_HOME = ("grants", "hire", "retire", "memory", "lesson")
"""The commands that write a file of the home after their transaction has ended."""
CHANGE_SECONDS = 10
"""The longest that messages wait for one of those, since `/hire` may clone for minutes."""
POLL_SECONDS = 0.02


class Dispatcher:
    def __init__(self, rt: Runtime) -> None:
        self._rt = rt
        self._changed = asyncio.Event()
        self._slow: set[int] = set()
        self._held: dict[str, asyncio.Task[None]] = {}  # by place
        rt.journal.listen("inbox", lambda _: self._changed.set())

    async def run(self) -> None:
        """Handle the inbox's events as they arrive, until cancelled."""
        self._slow.clear()
        self._held.clear()
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._changed.clear()
                # Settled before the read, so that a place set free meanwhile keeps its order.
                self._held = {place: task for place, task in self._held.items() if not task.done()}
                for event in await self._rt.journal.read.inbox.waiting():
                    await self._admit(event, tasks)
                await self._changed.wait()

    async def _admit(self, event: Event, tasks: asyncio.TaskGroup) -> None:
        """Handle an event now, or in a task if it needs time. Skip it while its place is held."""
        if event.id in self._slow or (event.place in self._held and not _overtakes(event)):
            return
        if multipart.takes_time(event) and not _overtakes(event):
            self._hold(event.place, tasks.create_task(self._assemble(event, tasks)))
        else:
            await self._handle([event], [Incoming(event)], tasks)

    def _hold(self, place: str, task: asyncio.Task[None]) -> None:
        """Keep a place's next events waiting until a task is done."""
        self._held[place] = task
        task.add_done_callback(lambda _: self._changed.set())

    async def _assemble(self, first: Event, tasks: asyncio.TaskGroup) -> None:
        """Wait for the rest of a message and read its files, then handle it."""
        journal = self._rt.journal
        try:
            if "comment" in first.extra:
                await journal.write_with_retry(partial(self._hold_answer, first))
            groups = await multipart.gather(journal, first)
            events = [piece for group in groups for piece in group]
            home, lead = (
                self._rt.home,
                _leading_event([multipart.joined(group) for group in groups]),
            )
            persona = home.personas[(await _addressed(journal.read, home, lead)).persona]
            reader = UploadReader(home, persona, journal.redact, multipart.uploads(events))
            messages = [
                Incoming(multipart.joined(group), await reader.read(multipart.uploads(group)))
                for group in groups
            ]
        except Exception as error:
            await self._report_error(Invocation(self._rt, journal.read, first), error)
        else:
            await self._handle(events, messages, tasks)

    async def _hold_answer(self, forward: Event, tx: Tx) -> None:
        """Keep the comment that came ahead of a forward from being answered without it."""
        addressed = await _addressed(tx, self._rt.home, forward)
        await hold_answer(tx, addressed.persona, addressed.place)

    async def _handle(
        self, events: list[Event], messages: list[Incoming], tasks: asyncio.TaskGroup
    ) -> None:
        """Dispatch messages in one transaction, and start the slow command that they may be."""
        try:
            slow = await self._rt.journal.write_with_retry(
                partial(self._dispatch, events, messages)
            )
        except Exception as error:
            await self._report_error(Invocation(self._rt, self._rt.journal.read, events[0]), error)
            return
        if slow:
            self._slow.add(events[0].id)
            tasks.create_task(self._run_slow_command(*slow))
        if (typed := _match_command(events[0])) and typed[1].lower() in CHANGING_HOME:
            self._hold(events[0].place, tasks.create_task(self._await_change(events[0])))

    async def _await_change(self, event: Event) -> None:
        """Wait until a command is handled, and any operation that it started has ended."""
        read = self._rt.journal.read
        with contextlib.suppress(TimeoutError, StoreError):
            async with asyncio.timeout(CHANGE_SECONDS):
                while not (await read.inbox.get(event.id)).handled:
                    await asyncio.sleep(POLL_SECONDS)
                while await operations.any_unfinished_since(read, event.at):
                    await asyncio.sleep(POLL_SECONDS)

    async def _run_slow_command(self, command: ChatCommand, invocation: Invocation) -> None:
        try:
            await command.run(invocation)
            await self._rt.journal.write_with_retry(partial(_mark_handled, invocation))
        except Exception as error:
            await self._report_error(invocation, error)

    async def _report_error(self, invocation: Invocation, error: Exception) -> None:
        if not isinstance(error, StoreError | OSError):
            log.error("An owner's message could not be handled", exc_info=error)
        invocation.say("chat.error", error=clip(f"{type(error).__name__}: {error}", 300))
        await self._rt.journal.write_with_retry(partial(_mark_handled, invocation))

    async def _dispatch(
        self, events: list[Event], messages: list[Incoming], tx: Tx
    ) -> tuple[ChatCommand, Invocation] | None:
        """Act on messages that were sent together. Return a slow command for the caller to run."""
        if (await tx.inbox.get(events[0].id)).handled:  # by a `/stop` that overtook it
            return None
        event = _leading_event([message.event for message in messages])
        for piece in events:
            if piece.id != event.id:
                await tx.inbox.change(piece, handled=True)
        invocation = Invocation(self._rt, tx, await _addressed(tx, self._rt.home, event))
        typed = _match_command(invocation.event)
        if "form" in event.extra:
            await forms.submit(invocation, event.extra["form"])
        elif typed and (command := COMMANDS.get(typed[1].lower())):
            invocation.argument = typed[2] or ""
            if event.extra.get("edited"):
                invocation.say("chat.edited_command")
            elif await buttons.is_stale(tx, event) or _is_for_retired_persona(
                invocation.home, command, event
            ):
                invocation.say("stop.stale_button")
            elif command.slow:
                if len(events) > 1:  # after a crash it is repeated from the first row
                    await tx.inbox.change(event, text=event.text)
                return command, replace(invocation, tx=self._rt.journal.read)
            else:
                if command.name == "stop":
                    await self._stop_held(invocation)
                await command.run(invocation)
        elif typed and not typed[2] and "card" not in event.extra:
            invocation.say("chat.unknown_command", command=typed[1])
        else:
            await self._pass_to_persona(invocation, event, messages)
        await _mark_handled(invocation, tx)
        return None

    async def _stop_held(self, invocation: Invocation) -> None:
        """Drop the messages that `/stop` overtook, so that they begin no work after it."""
        for event in await invocation.tx.inbox.waiting():
            earlier = (
                event.id < invocation.event.id
                and event.place in self._held
                and not _match_command(event)
            )
            if earlier and await _is_stopped(invocation, event):
                await invocation.tx.inbox.change(event, handled=True)
                invocation.tx.signal("inbox")
                self._held[event.place].cancel()
                upload = event.extra.get("upload")
                invocation.overtaken.append(event.text or (upload["name"] if upload else "…"))

    async def _pass_to_persona(
        self, invocation: Invocation, original: Event, messages: list[Incoming]
    ) -> None:
        """Pass messages on to their persona as one letter. `original` is the one that leads."""
        event, heard = invocation.event, []
        if await card_replies.answer_with_files(invocation, messages):
            for message in messages:
                await _report_files(invocation, original.place, message)
            return
        for message in messages:
            if message.event.id == event.id:  # without the `@name` that addressed it
                message = replace(message, event=event)
            await _report_files(invocation, original.place, message)
            if await card_replies.pass_on(invocation, message.event.extra.get("card"), message):
                continue
            if await self._answer_card(invocation, message) and not message.has_attachment:
                continue
            if not message.is_empty or "comment" in message.event.extra:
                heard.append(message)
        if not heard or await replies.steer(invocation, original, heard):
            return
        text = "\n\n".join(message.for_model() for message in heard)
        task = next((m for m in heard if m.event.id == event.id), heard[0]).summary
        sources = list(dict.fromkeys(source for message in heard for source in message.sources))
        files = [file for message in heard for file in message.contents.files]
        await chat.hear(
            invocation.tx, invocation.home, event.persona, event.place, text, task, sources, files
        )
        if any("comment" in message.event.extra for message in heard):
            return  # the comment has already said where the answer is
        if event.place != original.place:
            moved = invocation.home.say("team.in_topic", persona=event.persona)
            await invocation.tx.outbox.say(original.place, original.persona, moved, tone="quiet")

    async def _answer_card(self, invocation: Invocation, message: Incoming) -> bool:
        """Give a message to the open card that it replies to. Return False if there is none."""
        extra = message.event.extra
        card = await invocation.tx.cards.find(extra["card"]) if "card" in extra else None
        if not card or card.choice is not None or not self._rt.cards[card.kind].takes_replies:
            return False
        if message.words:
            forwarded = "forwarded" in extra
            await approvals.answer(invocation, card, "reply", message.words, forwarded=forwarded)
        return bool(message.words)


async def _report_files(invocation: Invocation, place: str, message: Incoming) -> None:
    """Tell the owner what was heard, and what could not be read."""
    lines = list(message.contents.lines)
    if "unreadable" in message.event.extra:
        lines.append(invocation.home.say("chat.unreadable"))
    if lines:
        tone: Tone = "quiet" if message.contents.spoken else "normal"
        await invocation.tx.outbox.say(place, invocation.event.persona, "\n".join(lines), tone=tone)


def _leading_event(events: list[Event]) -> Event:
    """Return the event that picks the persona for messages sent together.

    Of forwards and a comment on them, that is the comment.
    """
    if "comment" in events[0].extra:
        return events[0]
    return next((event for event in events if "forwarded" not in event.extra), events[0])


def _match_command(event: Event) -> re.Match[str] | None:
    """Match an event's text as a command. A caption, a forwarded text or a form's text is none."""
    plain = not event.extra.keys() & {"forwarded", "upload", "description", "form"}
    return COMMAND.fullmatch(event.text.rstrip()) if plain else None


def _overtakes(event: Event) -> bool:
    """Return whether an event is handled even while an earlier one holds its place."""
    typed = _match_command(event)
    return "query" in event.extra or bool(typed and typed[1].lower() in OVERTAKING)


async def _is_stopped(invocation: Invocation, event: Event) -> bool:
    """Return whether a `/stop` covers a message that has not been dispatched yet."""
    if named := invocation.home.find(invocation.argument.removeprefix("@")):
        return (await _addressed(invocation.tx, invocation.home, event)).persona == named.name
    if invocation.argument:
        return invocation.argument.lower() == "all"
    addressed = await _addressed(invocation.tx, invocation.home, event)
    return event.place == invocation.event.place or invocation.is_this_chats(addressed)


def _is_for_retired_persona(home: Home, command: ChatCommand, event: Event) -> bool:
    """Return whether it is a button about a retired persona's chat.

    Such a button would otherwise act on the secretary's chat.
    """
    return command.name == "model" and "shown" in event.extra and event.persona not in home.personas


async def _mark_handled(invocation: Invocation, tx: Tx) -> None:
    """Send a command's answers, and mark its event as handled."""
    for post in invocation.posts:
        await tx.outbox.add(post)
    await tx.inbox.change(invocation.event, handled=True)
    if query := invocation.event.extra.get("query"):
        tx.signal("toast", (invocation.event.place, query, invocation.toast))


def mention(home: Home, text: str) -> tuple[Persona, str] | None:
    """Return the persona that a leading `@name` picks, and the rest of the text."""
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
    """Return the event with the persona and place that it is meant for.

    In a shared chat a leading `@name`, a reply, or the last `/to` picks the persona.
    """
    extra = event.extra
    if "comment" in extra and (comment := await tx.inbox.find(extra["comment"])):
        addressed = await _addressed(tx, home, comment)
        return replace(event, persona=addressed.persona, place=addressed.place)
    default = home.personas.get(event.persona) or home.secretary
    event = replace(event, persona=default.name)
    if not extra.get("shared"):
        return event
    named = None if "forwarded" in extra else mention(home, event.text)
    tapped = default.name if "tap" in extra else ""
    chosen = tapped or extra.get("replied") or await tx.key_values.get(f"to:{event.place}", "")
    persona, text = named or (home.find(chosen) or default, event.text)
    moves = named and persona is not default and "rooms" in extra
    place = extra["rooms"] + persona.name if moves else event.place
    return replace(event, persona=persona.name, place=place, text=text)
