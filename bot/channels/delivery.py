"""Hands the outbox's posts to channels, and decides where `OWNER` is.

Each process delivers for the channels that it has: the service for those in the registry,
`retinue chat` for its terminal, and the dashboard's server for the dashboard.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bot.agent.runtime import Runtime
from bot.channels import registry
from bot.channels.base import Channel, SendOutcome, UndeliverableError
from bot.channels.send_queue import SendQueues
from bot.gate import cards
from bot.home.home import Home
from bot.home.text import clip
from bot.store.journal import Tx
from bot.store.rows import OWNER, Post
from bot.team.notices import notify

log = logging.getLogger(__name__)

LOOKAHEAD = 20
"""How many of a place's posts a channel is shown at once."""


def service_reaches_owner(home: Home) -> bool:
    """Return whether any channel is set up to reach an owner who is away."""
    return any(channel.is_set_up(home) for channel in registry.SERVICE_CHANNELS)


class Delivery:
    """Sends each place's posts in order, through the channel that owns the place."""

    def __init__(self, rt: Runtime, channels: Sequence[Channel]) -> None:
        self._rt = rt
        self._journal = rt.journal
        self._channels = channels
        self._flushing = asyncio.Lock()

    async def run(self) -> None:
        """Send posts as they are added, until cancelled. No place holds up another."""
        await SendQueues(self._journal, self.handles, self._send_or_give_up).run()

    async def flush(self) -> None:
        """Send what is waiting now, for a channel that is polled. Errors reach the caller."""
        async with self._flushing:
            places = await self._journal.read.outbox.waiting_places()
            for place in sorted(filter(self.handles, places), key=lambda place: place != OWNER):
                while posts := await self._journal.read.outbox.waiting_for(place, LOOKAHEAD):
                    if await self._flush_first(posts) is not SendOutcome.RECORDED:
                        break

    def handles(self, place: str) -> bool:
        """Return whether the posts for a place are this process's to send."""
        if place == OWNER:
            return bool(self._owner_channels())
        return self._channel_of(place) is not None

    def _channel_of(self, place: str) -> Channel | None:
        return next((channel for channel in self._channels if channel.owns(place)), None)

    def _owner_channels(self) -> list[Channel]:
        """Return those of our channels that may carry a post for `OWNER`.

        The terminal and the dashboard may only in a home with no other way to the owner. Otherwise
        a forgotten window would swallow what should ring the owner's phone.
        """
        set_up = {kind.name: kind.is_set_up(self._rt.home) for kind in registry.SERVICE_CHANNELS}
        as_last_resort = not any(set_up.values())
        return [channel for channel in self._channels if set_up.get(channel.name, as_last_resort)]

    def _owner_place(self, persona: str) -> str | None:
        """Return where `OWNER` is now for a persona, or None if the owner cannot be reached."""
        places = (channel.owner_place(persona) for channel in self._owner_channels())
        return next(filter(None, places), None)

    async def _send_or_give_up(self, place: str) -> SendOutcome | None:
        """Try a place's first post, and return None if it has none."""
        posts = await self._journal.read.outbox.waiting_for(place, LOOKAHEAD)
        if not posts:
            return None
        try:
            return await self._send_first(posts)
        except UndeliverableError as error:
            await self._give_up(posts[0], str(error))
        except Exception as error:
            log.exception("A message could not be sent")
            await self._give_up(posts[0], f"{type(error).__name__}: {error}")
        return SendOutcome.RECORDED

    async def _flush_first(self, posts: list[Post]) -> SendOutcome:
        """Try the first post. One for `OWNER` gets its place only once it has been shown.

        A terminal that is closed halfway thus leaves the rest for whichever screen is next.
        """
        post = posts[0]
        if post.place == OWNER and not post.replaces and (place := self._owner_place(post.persona)):
            return await self._send(replace(post, place=place), [])
        return await self._send_first(posts)

    async def _send_first(self, posts: list[Post]) -> SendOutcome:
        """Move the first post to where it belongs, or else send it."""
        post, *following = posts
        if destination := await self._new_place(post):
            await self._journal.write_with_retry(lambda tx: tx.outbox.readdress(post, destination))
            return SendOutcome.RECORDED
        outcome = await self._send(post, following)
        is_closed = outcome in (SendOutcome.UNREACHABLE, SendOutcome.GONE)
        if is_closed and await self._reroute(post.place, everything=outcome is SendOutcome.GONE):
            return SendOutcome.RECORDED
        return outcome

    async def _send(self, post: Post, following: list[Post]) -> SendOutcome:
        """Give a post to its channel, and record its arrival. A decided card goes out closed."""
        if not (channel := self._channel_of(post.place)):
            return SendOutcome.UNREACHABLE
        if post.card and post.buttons and (card := await self._journal.read.cards.find(post.card)):
            post = cards.render_into(card, post)
        outcome = await channel.send(post, following)
        if outcome is not SendOutcome.SENT:
            return outcome
        await self._journal.write_with_retry(
            lambda tx: tx.outbox.change(post, state="sent", place=post.place)
        )
        return SendOutcome.RECORDED

    async def _new_place(self, post: Post) -> str | None:
        """Return the place that a post must move to, if any. An edit follows its original."""
        original = await self._journal.read.outbox.get(post.replaces) if post.replaces else post
        if original.place != post.place:
            return original.place
        return self._owner_place(post.persona) if post.place == OWNER else None

    async def _reroute(self, place: str, *, everything: bool) -> bool:
        """Move a closed chat's posts to wherever the owner is, and return whether any moved.

        Unless the chat is gone for good, only those that were addressed to `OWNER` move.
        """
        moved = False
        for post in await self._journal.read.outbox.waiting_for(place, -1):
            if not everything and (post.replaces or not post.roving):
                continue
            destination = self._owner_place(post.persona)
            if destination is None or destination == place:
                continue
            if await self._new_place(post):  # the message that it changes has just moved
                return True
            await self._journal.write_with_retry(partial(_move, post, destination))
            moved = True
        return moved

    async def _give_up(self, post: Post, why: str) -> None:
        """Mark a post as failed and tell the owner, without its text, which may be the cause."""
        home = self._rt.home
        text = home.say("chat.undeliverable", persona=post.persona, error=clip(why, 200))
        channel_name = post.place.partition(":")[0]

        async def record(tx: Tx) -> None:
            await tx.outbox.change(post, state="failed")
            urgent = post.tone != "urgent"  # or each failed report would cause another
            told = await notify(tx, home, channel_name, post.persona, text, urgent=urgent)
            if not told and _is_awaited(post):
                await tx.outbox.say(post.place, post.persona, text)

        await self._journal.write_with_retry(record)


async def _move(post: Post, place: str, tx: Tx) -> None:
    await tx.outbox.restart_at(post, place)


def _is_awaited(post: Post) -> bool:
    """Return whether a post is a reply, a file or a card, whose loss is always reported."""
    asks = post.card and not post.replaces
    return bool(asks or post.file) or any(span.style == "markdown" for span in post.body)
