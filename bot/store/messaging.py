"""Queries on what passes between owners and personas: the inbox, cards, the outbox and notices."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from bot.home.text import Span
from bot.store import awaited_secrets, threads, typed_secrets
from bot.store.payloads import PAYLOAD_OF_KIND
from bot.store.rows import OWNER, Attachment, Card, Event, Json, Notice, Post
from bot.store.table import Session, Table, as_json, typed

REPEAT_SECONDS = 3 * 86400
"""Telegram repeats an update for a day at most, and may reuse its id after an idle week."""

LINK_PREFIX = "rtnk"
LINK_KEY = re.compile(LINK_PREFIX + "[0-9a-f]+")
"""The key in a sign-in link. An owner may paste or quote one, and no persona may read it."""


class KeyValues:
    """Small named values, such as the day of the last digest."""

    def __init__(self, session: Session) -> None:
        self.session = session

    async def get(self, key: str, default: Any = None) -> Any:
        rows = await self.session.run("SELECT value FROM marks WHERE key = ?", key)
        return rows[0][0] if rows else default

    async def set(self, key: str, value: Any) -> None:
        await self.session.run("REPLACE INTO marks VALUES (?, ?)", key, as_json(value))

    async def remove(self, key: str) -> None:
        await self.session.run("DELETE FROM marks WHERE key = ?", key)

    async def under(self, prefix: str) -> dict[str, Any]:
        sql = "SELECT key, value FROM marks WHERE key >= ?1 AND key < ?1 || char(1114111)"
        rows = await self.session.run(sql, prefix)
        return {key.removeprefix(prefix): value for key, value in rows}


def _without_links(text: str) -> str:
    return LINK_KEY.sub("[secret:sign-in link]", text)


class Inbox(Table[Event]):
    name, row = "inbox", Event

    async def receive(self, event: Event) -> None:
        """Store an event with its secrets masked, unless it repeats a recent one."""
        if event.key and (earlier := await self._one("key = ?", event.key)):
            if self.session.now() - earlier.at < REPEAT_SECONDS:
                return
            await self.change(earlier, key=None)
        if threads.is_local(event.place):  # Telegram does this itself, to delete the message
            event = await awaited_secrets.completed(
                KeyValues(self.session), event, self.session.now()
            )
        event = self.session.typed_secrets.withhold(event)
        extra = event.extra.copy()
        if "quote" in extra:
            extra["quote"] = self.masked(extra["quote"])
        if "description" in extra:
            extra["description"] = self.masked(extra["description"])
        text = self.masked(event.text)
        await self.add(replace(event, text=text, extra=extra))
        self.session.signals.append(("inbox", None))

    def masked(self, text: str) -> str:
        """Return text as it is stored: without secrets or sign-in links."""
        return _without_links(self.session.redact(typed_secrets.masked(text)))

    async def waiting(self) -> list[Event]:
        return await self._all("NOT handled ORDER BY id")

    async def waiting_after(self, event: Event) -> list[Event]:
        where = "NOT handled AND place = ? AND id > ? ORDER BY id"
        return await self._all(where, event.place, event.id)

    async def just_before(self, event: Event) -> Event | None:
        """Return the sender's last message at that place, if it is among the newest of all."""
        newest = "id > (SELECT max(id) - 100 FROM inbox)"
        where = f"{newest} AND place = ? AND sender = ? ORDER BY id DESC"
        return await self._one(where, event.place, event.sender)

    async def latest_at(self, place: str, until: float, limit: int) -> list[Event]:
        """Return the newest events at a place.

        Presses of a card's buttons are left out, since the card itself shows them.
        """
        where = "place = ? AND at <= ? AND text NOT LIKE '/card %' ORDER BY id DESC LIMIT ?"
        return await self._all(where, place, until, limit)

    async def latest_heard(self, persona: str, until: float, limit: int) -> list[Event]:
        """Return what reached a persona's chats on any channel, as far back as replies are kept."""
        rows = await self.session.run(
            "SELECT letters.id, letters.at, reply_to AS place, text FROM letters "
            "JOIN conversations ON conversations.id = conversation "
            "WHERE letters.kind = 'owner' AND conversations.kind = 'chat' AND persona = ? "
            "AND letters.at BETWEEN (SELECT at FROM inbox ORDER BY id LIMIT 1) AND ? "
            "ORDER BY letters.id DESC LIMIT ?",
            *(persona, until, limit),
        )
        return [Event(**row, persona=persona, sender="", handled=True) for row in rows]

    async def is_waiting(self, key: str) -> bool:
        return bool(await self._one("key = ? AND NOT handled", key))

    async def last_version(self, edit: Event) -> Event | None:
        """Return the message that an edit replaces. One without an id is matched by its time."""
        where = (
            "place = ?1 AND sender = ?2 AND json_extract(extra, '$.sent') = ?3 "
            "AND coalesce(json_extract(extra, '$.message'), ?4) = ?4 ORDER BY id DESC"
        )
        sent, message = edit.extra["sent"], edit.extra["message"]
        return await self._one(where, edit.place, edit.sender, sent, message)


class Cards(Table[Card]):
    name, row = "cards", Card

    def _read(self, columns: Json) -> Card:
        columns["payload"] = typed(PAYLOAD_OF_KIND[columns.pop("kind")], columns["payload"])
        return Card(**columns)

    async def waiting(self) -> list[Card]:
        return sorted(await self._all("choice IS NULL"), key=lambda card: card.id)

    async def waiting_in(self, conversation: int) -> list[Card]:
        return await self._all("choice IS NULL AND conversation = ?", conversation)

    async def decided_since(self, moment: float) -> list[Card]:
        """Return the cards decided since a time.

        Only the newest cards are searched, so that the whole table is not read.
        """
        where = "id > (SELECT max(id) - 200 FROM cards) AND decided > ? ORDER BY decided DESC"
        return await self._all(where, moment)

    async def of_chain(self, chain: int) -> list[Card]:
        return await self._all("chain = ?", chain)


class Outbox(Table[Post]):
    name, row = "outbox", Post

    async def add(self, row: Post) -> Post:
        """Queue a post with its secrets removed. Everything that reaches a chat passes here."""
        redact = self.session.redact
        body = [Span(style, redact(text)) for style, text in row.body]
        file = row.attachment and Attachment(
            name=row.attachment["name"], text=redact(row.attachment["text"])
        )
        self.session.signals.append(("outbox", row.place))
        return await super().add(
            replace(row, body=body, attachment=file, roving=row.place == OWNER)
        )

    async def say(self, place: str, persona: str, text: str, **more: Any) -> Post:
        return await self.add(
            Post(place=place, persona=persona, body=[Span("plain", text)], **more)
        )

    async def waiting_for(self, place: str, limit: int = 1) -> list[Post]:
        """List a place's posts in the order to send them.

        The verdict on a card that is on screen goes first, so that no backlog leaves it open.
        """
        closes_card = (
            "card IS NOT NULL AND EXISTS (SELECT 1 FROM outbox AS shown "
            "WHERE shown.id = outbox.replaces AND shown.state = 'sent')"
        )
        where = f"state = 'waiting' AND place = ? ORDER BY ({closes_card}) DESC, id LIMIT ?"
        return await self._all(where, place, limit)

    async def next_new(self, place: str) -> Post | None:
        """Return the post behind a place's next new message, whatever edits go before it."""
        where = "state = 'waiting' AND place = ? AND replaces IS NULL ORDER BY id"
        return await self._one(where, place)

    async def waiting_places(self) -> list[str]:
        return await self._column("SELECT DISTINCT place FROM outbox WHERE state = 'waiting'")

    async def latest_with(self, persona: str, place: str, until: float, limit: int) -> list[Post]:
        """Return a persona's posts anywhere and anyone's at one place, each as last edited."""
        where = "(persona = ? OR place = ?) AND at <= ? AND replaces IS NULL"
        return await self._latest(where, limit, persona, place, until)

    async def latest_roving(self, limit: int) -> list[Post]:
        """Return the newest posts, cards aside, that were sent to the owner and not a place."""
        return await self._latest("roving AND card IS NULL AND replaces IS NULL", limit)

    async def _latest(self, where: str, limit: int, *values: object) -> list[Post]:
        posts = await self._all(f"{where} ORDER BY id DESC LIMIT ?", *values, limit)
        return await self._as_edited(posts)

    async def _as_edited(self, posts: list[Post]) -> list[Post]:
        """Return posts with the text and the buttons that their edits have left them."""
        edited = {post.id: post for post in posts}
        oldest = min(edited, default=2**62)
        for edit in await self._all("id > ? AND replaces IS NOT NULL ORDER BY id", oldest):
            if post := edited.get(edit.replaces or 0):
                edited[post.id] = replace(post, body=edit.body or post.body, buttons=edit.buttons)
        return list(edited.values())

    async def copies(self, card: int) -> list[Post]:
        return await self._all("card = ? AND replaces IS NULL", card)

    async def with_button(self, pattern: str, since: float) -> list[Post]:
        """List the posts since a time that were first sent with a button for a command.

        In the `pattern` of that command, `*` stands for any text.
        """
        buttons = "SELECT 1 FROM json_each(buttons) WHERE json_extract(value, '$.command') GLOB ?"
        return await self._all(
            f"at >= ? AND replaces IS NULL AND EXISTS ({buttons})", since, pattern
        )

    async def withdraw_buttons(self, pattern: str, since: float) -> None:
        """Take the buttons that match a pattern off every post since a time. Other buttons stay."""
        for post in await self._as_edited(await self.with_button(pattern, since)):
            left = [one for one in post.buttons if not fnmatchcase(one["command"], pattern)]
            if left != post.buttons:
                edit = Post(place=post.place, persona=post.persona, body=[], buttons=left)
                await self.add(replace(edit, replaces=post.id))

    async def readdress(self, post: Post, place: str) -> None:
        await self.change(post, place=place)
        self.session.signals.append(("outbox", place))

    async def restart_at(self, post: Post, place: str) -> None:
        """Send a post from its first part at another place. An edit cannot move, and fails."""
        if post.replaces:
            await self.change(post, state="failed")
        else:
            await self.readdress(await self.change(post, parts=0), place)

    async def delivered(self, post: Post, chat: str, message: int) -> None:
        await self.session.run("REPLACE INTO deliveries VALUES (?, ?, ?)", chat, message, post.id)

    async def behind(self, chat: str, message: int) -> Post | None:
        """Return the post that a message in a chat came from."""
        where = "id = (SELECT post FROM deliveries WHERE chat = ? AND message = ?)"
        return await self._one(where, chat, message)

    async def delivered_after(self, chat: str, message: int) -> Post | None:
        """Return the post behind the first recorded message that follows this one in a chat."""
        following = "SELECT post FROM deliveries WHERE chat = ? AND message > ? ORDER BY message"
        return await self._one(f"id = ({following} LIMIT 1)", chat, message)

    async def last_message(self, post: int) -> int | None:
        [message] = await self._column("SELECT max(message) FROM deliveries WHERE post = ?", post)
        return None if message is None else int(message)


class Notices(Table[Notice]):
    name, row = "notices", Notice

    async def since(self, moment: float) -> list[Notice]:
        return await self._all("at > ? ORDER BY at", moment)
