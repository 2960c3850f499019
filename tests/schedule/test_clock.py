"""A clock that is wrong for a while, in either direction, and is then put right."""

import pytest

from bot.store.rows import Notice
from tests.support.replies import call

TODAY = "2027-03-01"


def at(team, moment):
    team.set_clock(moment)
    team.tick()


def count(chat, text):
    return sum(message.text.startswith(text) for message in chat.messages)


@pytest.fixture
def ops(team):
    team.configure(timezone="Europe/Berlin", digest={"at": "off"})
    team.set_clock(f"{TODAY} 07:00")
    chat = team.hire("ops", schedules=[{"name": "pills", "when": "0 8 * * *", "remind": "Pills"}])
    team.start()
    team.tick()
    return chat


def test_a_schedule_goes_on_after_a_clock_that_was_ahead(team, ops):
    at(team, "2027-04-01 07:00")
    at(team, f"{TODAY} 07:05")
    ops.expect("clock went back")
    at(team, f"{TODAY} 08:00")
    assert count(ops, "⏰ Pills") == 2


def test_the_clock_may_be_put_right_while_the_service_is_off(team, ops):
    at(team, "2027-04-01 07:00")
    team.stop()
    team.set_clock(f"{TODAY} 07:05")
    team.start()
    team.tick()
    at(team, f"{TODAY} 08:00")
    assert count(ops, "⏰ Pills") == 2


def test_a_clock_that_was_behind_repeats_no_run(team, ops):
    at(team, f"{TODAY} 08:00")
    at(team, "2020-01-01 00:00")
    at(team, f"{TODAY} 08:10")
    assert count(ops, "⏰ Pills") == 1
    at(team, "2027-03-02 08:00")
    assert count(ops, "⏰ Pills") == 2


def test_a_small_correction_repeats_no_run(team, ops):
    at(team, f"{TODAY} 08:00")
    at(team, f"{TODAY} 07:50")
    at(team, f"{TODAY} 08:01")
    assert count(ops, "⏰ Pills") == 1


def test_a_single_reminder_that_came_early_comes_again_at_its_time(team, ops):
    booking = call("schedule", name="dentist", when=f"{TODAY} 14:00", remind="Leave")
    team.model.on("ops", "book", booking, "Set")
    ops.say("book")
    ops.expect("Set")
    at(team, "2027-04-01 07:00")
    at(team, f"{TODAY} 07:05")
    at(team, f"{TODAY} 14:00")
    assert count(ops, "⏰ Leave") == 2


def test_the_digest_and_a_models_rest_follow_the_clock_back(team, ops):
    team.configure(digest={"at": "9:00"})
    team.wait(lambda: team.service.app.rt.home.settings.digest.at, "the new settings")
    at(team, "2027-04-01 10:00")

    async def rest(app):
        async with app.rt.journal.write() as tx:
            await tx.key_values.set("down:a/b", tx.now() + 600)

    team.run(rest)
    at(team, f"{TODAY} 07:05")
    until = team.run(lambda app: app.rt.journal.read.key_values.get("down:a/b"))
    assert until < team.now() + 700
    at(team, f"{TODAY} 09:00")
    assert (team.home / "digests" / f"{TODAY}.md").exists()


def test_a_clock_that_is_years_ahead_prunes_nothing(team, ops):
    async def note(app):
        async with app.rt.journal.write() as tx:
            await tx.notices.add(Notice(kind="test", persona="ops", text="kept"))

    team.run(note)
    at(team, "2037-03-01 07:00")
    notices = team.run(lambda app: app.rt.journal.read.notices.since(0))
    assert "kept" in [notice.text for notice in notices]
