"""A new channel needs its own class and one entry in the registry, and nothing else."""

import asyncio

import pytest

from bot.channels import registry
from bot.channels.base import SendOutcome, ServiceChannel, UndeliverableError
from bot.home.message_limits import MessageLimits
from bot.home.text import flatten, units
from bot.store.rows import OWNER, Event, Extra
from tests.support.replies import call

PLACE = "pager:1"


class Pager(ServiceChannel):
    """A whole channel, with a queue and a list for its network."""

    name = "pager"
    limits = MessageLimits(units=2000)
    running = None

    def __init__(self, rt):
        self.rt = rt
        self.started = asyncio.Event()
        self.incoming = asyncio.Queue()
        self.screen = []
        self.failures = []
        Pager.running = self

    @staticmethod
    def is_set_up(home):
        return True

    def owner_place(self, persona):
        return PLACE

    async def run(self):
        self.started.set()
        while True:
            text, extra = await self.incoming.get()
            async with self.rt.journal.write() as tx:
                event = Event(place=PLACE, persona="ops", sender="1", text=text, extra=extra)
                await tx.inbox.receive(event)

    async def send(self, post, following):
        if "unprintable" in flatten(post.body):
            raise UndeliverableError("no such letters")
        if self.failures:
            return self.failures.pop()
        self.screen.append(post)
        return SendOutcome.SENT


class Owner:
    """The person who holds the pager."""

    def __init__(self, team):
        self.team = team

    @property
    def pager(self):
        return self.team.wait(lambda: Pager.running, "the channel to start")

    def say(self, text, **extra):
        incoming = self.pager.incoming
        self.team.run(lambda _: incoming.put((text, Extra(**extra))))

    def tap(self, post, label):
        [button] = [button for button in post.buttons if button["label"] == label]
        self.say(button["command"], shown=post.at)

    def expect(self, text):
        def find():
            return next((p for p in self.pager.screen if text in flatten(p.body)), None)

        return self.team.wait(find, text)


@pytest.fixture
def owner(team, monkeypatch):
    monkeypatch.setattr(registry, "SERVICE_CHANNELS", [*registry.SERVICE_CHANNELS, Pager])
    monkeypatch.setattr(Pager, "running", None)
    team.write("personas/ops.md", "---\nrole: Runs things\n---\nCreed.\n")
    return Owner(team)


def tell_owner(team, text):
    team.run(
        lambda app: app.rt.journal.write_with_retry(lambda tx: tx.outbox.say(OWNER, "ops", text))
    )


def test_a_message_a_reply_a_card_and_a_tap_go_through_it(team, owner):
    team.model.on("ops", "hello", "Hello, pager")
    team.model.on("ops", "tidy", call("shell", command="touch x", why="asked"), "Tidied")
    team.start()

    owner.say("hello")
    owner.expect("Hello, pager")
    owner.say("tidy")
    card = owner.expect("touch x")
    assert not (team.workspace("ops") / "x").exists()

    owner.tap(card, "Approve")
    owner.expect("Tidied")
    assert (team.workspace("ops") / "x").exists()
    [closed] = [post for post in owner.pager.screen if post.replaces == card.id]
    assert not closed.buttons


def test_it_carries_posts_for_the_owner_in_order_through_failures(team, owner):
    team.start()
    owner.pager.failures = [SendOutcome.RETRY, SendOutcome.RETRY]
    tell_owner(team, "first")
    tell_owner(team, "second")
    owner.expect("second")
    assert [flatten(post.body) for post in owner.pager.screen] == ["first", "second"]


def test_a_post_that_it_cannot_send_is_reported(team, owner):
    team.start()
    tell_owner(team, "unprintable")
    owner.expect("could not be delivered (no such letters)")


def test_it_takes_over_when_telegram_cannot_reach_the_owner(team, owner):
    chat = team.hire("scribe")
    team.start()
    tell_owner(team, "by Telegram")
    chat.expect("by Telegram")
    assert not owner.pager.screen

    chat.bot.blocked = True
    tell_owner(team, "by pager")
    owner.expect("by pager")


def test_a_card_is_cut_to_its_limits_with_the_whole_request_attached(team, owner):
    command = "touch " + "x" * 2500
    team.model.on("ops", "tidy", call("shell", command=command, why="asked"))
    team.start()
    owner.say("tidy")
    card = owner.expect("touch x")
    assert units(flatten(card.body)) < Pager.limits.units
    assert command in card.attachment["text"]
