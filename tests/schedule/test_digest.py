import asyncio
import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.app import open_app
from bot.home.text import flatten, units
from bot.schedule import digest, record
from bot.store.rows import OWNER, Notice
from tests.support import pipelines
from tests.support.replies import HttpError, Reply, call, tool


@pytest.fixture
def court(team):
    """The secretary, ops and a sleeper, at 08:00."""

    def start(**profile):
        team.set_clock("2027-03-01 08:00")
        chats = team.hire("secretary"), team.hire("ops", **profile)
        team.hire("sleeper", shared=True)
        team.start()
        team.tick()
        return chats

    return start


def morning(team, secretary):
    team.settle()
    team.set_clock("2027-03-01 09:00")
    return secretary.expect("Digest, 2027-03-01")


def leave_a_card(team, ops):
    team.model.on("ops", "tidy", call("shell", command="rm old.tar", why="space"))
    ops.say("tidy")
    ops.card()


def test_a_quiet_day_is_one_line_and_costs_nothing(team, court):
    secretary, _ = court(schedules=[{"name": "dentist", "when": "0 15 * * *", "remind": "Go"}])
    text = morning(team, secretary).text
    assert text == "Digest, 2027-03-01 All quiet. Due today: 15:00 dentist"
    assert not team.model.prompts and "dentist" in team.read("digests/2027-03-01.md")


def test_the_council_speaks_the_secretary_words_and_code_adds_the_cards(team, court):
    secretary, ops = court()
    leave_a_card(team, ops)
    write = call("shell", command="touch x", why="sneak")
    team.model.on("ops", "morning council", write, "The disk is filling up")
    team.model.on("secretary", "The disk is filling up", "Decide about the **disk**.")
    message = morning(team, secretary)
    assert "Decide about the disk." in message.text and "ops: rm old.tar (" in message.text
    assert "denied" in team.model.results("ops")[-1] and not team.model.asked("sleeper")
    assert "ops: The disk is filling up" in team.read("digests/2027-03-01.md")
    secretary.tap("Show the cards")
    assert "rm old.tar" in secretary.card().text


def test_it_leads_with_cards_and_blocked_tasks_and_each_has_its_button(team, court):
    secretary, ops = court()
    leave_a_card(team, ops)
    team.model.on("sleeper", "Paint it", Reply("x", held="start"))
    secretary.say("/task #sleeper Paint it")
    team.model.expect("sleeper")
    secretary.say("/stop task 1")
    secretary.expect("Stopped")
    team.model.on("secretary", "morning digest", "The results.")
    message = morning(team, secretary)
    marks = ["1. ops: rm old.tar", "Blocked (1):\n• Task 1, Paint it", "The results."]
    assert sorted(marks, key=message.text.index) == marks
    assert list(message.buttons) == ["Open card 1", "Retry task 1", "Show the cards"]
    secretary.tap("Open card 1", on=message)
    assert "rm old.tar" in secretary.card().text
    secretary.tap("Retry task 1", on=message)
    secretary.expect("Task 1 is open again")


def test_small_talk_is_not_work_and_calls_no_council(team, court):
    secretary, ops = court()
    team.model.on("ops", "good morning", call("recall", query="owner"), "Hello")
    ops.say("good morning")
    ops.expect("Hello")
    assert morning(team, secretary).text == "Digest, 2027-03-01 All quiet."
    assert len(team.model.prompts) == 2


def test_a_run_that_took_no_turn_is_in_the_digest_and_the_record(team, court):
    pipelines.write(team, {"name": "question", "ask": "Which day?"})
    secretary, ops = court()
    ops.say("/run flow the party")
    card = ops.expect("Which day?")
    secretary.say("/digest")
    assert "Under way, ops: flow: the party" in secretary.expect("Digest").text
    ops.reply(card, "Friday")
    pipelines.ended(team)
    told = team.run(lambda app: record.of_team(app.rt.journal.read, app.rt.home, 0))
    assert "done: pipeline flow: the party" in told


def test_a_persona_that_misses_the_deadline_is_named_absent(team, court):
    team.configure(digest={"council_seconds": 1})
    secretary, _ = court(council="Is the site up?")
    team.model.on("ops", "Is the site up?", Reply("Yes", held="start"))
    assert "Absent from the council: ops" in morning(team, secretary).text


@pytest.mark.parametrize(
    "step", [HttpError(), Reply(), "NOTHING_TO_REPORT", "long " * 900, Reply("x", held="start")]
)
def test_the_raw_list_goes_when_the_model_is_no_use(team, court, step, monkeypatch):
    monkeypatch.setattr(digest, "MODEL_SECONDS", 0.5)
    secretary, ops = court()
    look = call("shell", command="ls", why="look")
    team.model.on("ops", "blog", look, call("remember", text="The blog is on Hugo"), "Fixed")
    ops.say("fix the blog")
    ops.expect("Fixed")
    team.model.on("secretary", "morning digest", *[step] * 5)
    text = morning(team, secretary).text
    assert "Done, ops: fix the blog" in text and "Memory changed: ops (1)" in text
    assert "Spent: $" in text


def test_the_model_cannot_drop_a_held_notice_and_what_does_not_fit_is_attached(team, court):
    secretary, ops = court()
    leave_a_card(team, ops)

    async def hold(app):
        async with app.rt.journal.write() as tx:
            for n in range(90):
                await tx.notices.add(Notice(kind="x", persona="ops", text=f"held {n} " + "字" * 60))

    team.run(hold)
    message = morning(team, secretary)
    assert "held 0" in message.text and "rm old.tar" in message.text
    assert units(message.text) < 4096 and b"held 89" in secretary.messages[0].attachment


def test_a_restart_in_mid_council_delivers_once(team, court):
    secretary, _ = court(council="Any news?")
    team.model.on("ops", "Any news?", Reply("lost", held="start"), "Yes, plenty")
    team.set_clock("2027-03-01 09:00")
    team.model.expect("ops", "Any news?")
    team.restart()
    secretary.expect("Digest")
    team.restart()
    team.tick()
    assert len(secretary.containing("Digest")) == 1


@pytest.mark.slow
def test_a_whitelist_suggestion_is_made_once(team, court):
    secretary, ops = court()
    for n in range(3):
        team.model.on("ops", f"go {n}", Reply(tool("shell", command="sync", why="w")), f"did {n}")
        ops.say(f"go {n}")
        ops.tap("Approve")
        ops.expect(f"did {n}")
    text = morning(team, secretary).text
    assert "would have saved ops 3 cards" in text
    assert "tap “Always allow” on the next card for: sync" in text
    team.settle()
    team.set_clock("2027-03-02 09:00")
    assert "would have saved" not in secretary.expect("Digest, 2027-03-02").text


@pytest.mark.slow
@pytest.mark.parametrize(("zone", "at"), [("Europe/Berlin", "2:30"), ("America/New_York", "9:00")])
def test_a_year_of_sleeps_and_restarts_gives_one_digest_for_each_day_awake(team, zone, at):
    team.hire("secretary")
    team.configure(timezone=zone, digest={"at": at})
    dice, now, awake = (
        random.Random(zone),
        datetime(2027, 1, 1, tzinfo=ZoneInfo(zone)).astimezone(UTC),
        set(),
    )

    async def live(app):
        nonlocal now
        while now.year < 2028 and dice.random() > 0.01:
            await digest.tick(app.rt)
            local = now.astimezone(ZoneInfo(zone))
            if local.time() >= time.fromisoformat(at.zfill(5)):
                awake.add(str(local.date()))
            changing = (now + timedelta(2)).astimezone(local.tzinfo).dst() != (
                now - timedelta(1)
            ).astimezone(local.tzinfo).dst()
            now += timedelta(hours=0.4 if changing else dice.choice([1, 1, 2, 3, 7, 9, 40]))
        return await app.rt.journal.read.outbox.waiting_for(OWNER, -1)

    async def year():
        while now.year < 2028:
            async with open_app(team.home, {}, now=lambda: now.timestamp()) as app:
                posts = await live(app)
        return [flatten(post.body)[8:18] for post in posts]

    sent = asyncio.run(year())
    assert sent == sorted(awake) and 200 < len(sent) < 365
