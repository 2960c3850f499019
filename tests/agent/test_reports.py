"""A persona's chat knows the reports that its schedules have sent."""

import pytest

from bot.agent import reports
from tests.support.replies import call

REPORT = "1. Rain. 2. The ferry is cancelled."


@pytest.fixture
def reported(team):
    """Start ops, and have its schedule send a report at 08:00."""
    team.configure(timezone="UTC", digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")
    ops = team.hire("ops", schedules=[{"name": "news", "when": "0 8 * * *", "task": "Look out"}])
    team.model.on("ops", "Look out", REPORT)
    team.start()
    team.tick()
    team.set_clock("2027-03-01 08:00")
    team.tick()
    ops.expect("ferry")
    return ops


def heard_with(team, chat, text):
    """Say something, and return the message in which the model got it."""
    chat.say(text)
    prompt = team.model.expect("ops", text)
    team.settle()
    return prompt.latest


def note(team, *arguments):
    async def store(app):
        async with app.rt.journal.write() as tx:
            await reports.note(tx, "ops", *arguments)

    team.run(store)


def test_a_report_comes_once_and_as_data(team, reported):
    assert f"{REPORT}\n</data>" in heard_with(team, reported, "the second one?")
    assert REPORT not in heard_with(team, reported, "and then?")


def test_a_new_window_gets_the_days_reports_again(team, reported):
    heard_with(team, reported, "thanks")
    team.set_clock("2027-03-02 07:00")
    team.tick()
    assert REPORT in heard_with(team, reported, "the second one?")


def test_new_forgets_the_reports(team, reported):
    reported.say("/new")
    assert REPORT not in heard_with(team, reported, "hello")


def test_a_report_is_known_only_where_it_was_sent(team, ops):
    note(team, "telegram:7:-5:", "news", REPORT)
    assert REPORT not in heard_with(team, ops, "hello")


def test_a_frequent_report_does_not_push_out_a_rare_one(team, ops):
    note(team, "owner", "news", REPORT)
    for number in range(20):
        note(team, "owner", "load", f"Load is {number}.")
    heard = heard_with(team, ops, "hello")
    assert REPORT in heard
    assert "Load is 19." in heard


def test_what_is_remembered_from_a_report_names_its_outside_source(team, ops):
    note(team, "owner", "news", REPORT, ["ferries.example"])
    team.model.on("ops", "keep it", call("remember", text="No ferry on Monday"), "Kept")
    ops.say("keep it")
    ops.expect("Kept")
    assert "ferries.example" in team.read("memory/ops.md")


def test_a_report_does_not_make_the_owners_reminder_ask(team, ops):
    note(team, "owner", "news", REPORT, ["ferries.example"])
    booking = call("schedule", name="bus", when="2099-01-05 14:00", remind="Take the bus")
    team.model.on("ops", "remind me", booking, "Done")
    ops.say("remind me")
    assert ops.expect("Done")


def test_the_secretary_knows_its_digest(team, ops):
    ops.say("/digest")
    ops.expect("igest")
    assert 'you sent "digest"' in heard_with(team, ops, "what was that?")
