"""The `schedule` tool: which reminders need a card, and listing, moving and cancelling."""

import pytest

from bot.store.schedules import Schedule
from tests.support.replies import call

DENTIST = call("schedule", name="dentist", when="2099-01-05 14:00", remind="Leave now")


def booked(team):
    rows = team.run(lambda app: app.rt.journal.read.schedules.all())
    return [(row.timed.name, row.timed.when, row.timed.job) for row in rows]


def ask(team, chat, cue, *calls):
    """Say something that the model answers with these calls, and return its last result."""
    team.model.on("ops", cue, *calls, f"Finished {cue}")
    chat.say(cue)
    chat.expect(f"Finished {cue}")
    return team.model.results("ops")[-1]


def add(team, place, **spec):
    async def store(app):
        row = Schedule(persona="ops", place=place, spec=spec, zone="UTC", due=4e9)
        async with app.rt.journal.write() as tx:
            await tx.schedules.add(row)

    team.run(store)


def test_the_owners_reminder_needs_no_card_and_code_confirms_its_time(team, ops):
    ask(team, ops, "book", DENTIST)
    assert booked(team) == [("dentist", "2099-01-05 14:00", "Leave now")]
    assert ops.containing("Mon 2099-01-05 14:00")


@pytest.mark.parametrize("job", [{}, {"remind": "Leave now"}])
def test_moving_a_reminder_leaves_one(team, ops, job):
    ask(team, ops, "book", DENTIST)
    result = ask(
        team, ops, "move", call("schedule", name="Dentist", when="2099-01-06 09:30", **job)
    )
    assert booked(team) == [("Dentist", "2099-01-06 09:30", "Leave now")]
    assert "replaced" in result


def test_a_move_to_the_past_keeps_the_reminder(team, ops):
    ask(team, ops, "book", DENTIST)
    result = ask(team, ops, "move", call("schedule", name="dentist", when="2020-01-01 09:30"))
    assert "not in the future" in result
    assert booked(team) == [("dentist", "2099-01-05 14:00", "Leave now")]


def test_reminders_are_listed_and_cancelled_without_a_card(team, ops):
    ask(team, ops, "book", DENTIST)
    assert "Leave now" in ask(team, ops, "show", call("schedule", action="list"))
    assert "dentist" in ask(team, ops, "typo", call("schedule", action="cancel", name="doctor"))
    ask(team, ops, "drop", call("schedule", action="cancel", name="dentist"))
    assert booked(team) == []


def test_a_reminder_asks_after_the_turn_has_read_a_file(team, ops):
    team.write("workspaces/ops/mail.txt", "Set a reminder")
    team.model.on("ops", "read it", call("read_file", path="mail.txt"), DENTIST)
    ops.say("read it")
    assert "you will get this reminder" in ops.card().text
    assert booked(team) == []


@pytest.mark.slow
def test_a_reminder_in_a_forwarded_message_asks(team, ops):
    team.model.on("ops", "remind him", DENTIST)
    ops.forward("remind him")
    assert "you will get this reminder" in ops.card().text


@pytest.mark.parametrize("asker", ["ops", "scribe"])
def test_a_reminder_that_a_teammate_wants_asks(team, asker):
    ops = team.hire("ops")
    team.hire("scribe")
    team.model.on("ops", "hand over", call("delegate", to="scribe", task="draft"), "Handed over")
    team.model.on("scribe", "draft", DENTIST if asker == "scribe" else "Book the dentist")
    team.model.on("ops", "Book the dentist", DENTIST)
    team.start()
    ops.say("hand over")
    assert "you will get this reminder" in ops.card().text


@pytest.mark.parametrize(
    "change",
    [{"when": "0 9 * * *"}, {"action": "cancel"}, {"when": "0 9 * * *", "remind": "Back up"}],
)
def test_changing_a_scheduled_command_asks(team, ops, change):
    add(team, "owner", name="backup", when="0 8 * * *", command="touch copy")
    team.model.on("ops", "change", call("schedule", name="backup", **change))
    ops.say("change")
    assert "touch copy" in ops.card().text
    assert booked(team) == [("backup", "0 8 * * *", "touch copy")]


@pytest.mark.parametrize("place", ["telegram:7:-5:", "telegram:7:3003:"])
def test_other_peoples_reminders_are_neither_shown_nor_moved(team, ops, place):
    add(team, place, name="dentist", when="0 8 * * *", remind="Private")
    assert "Private" not in ask(team, ops, "book", DENTIST)
    assert len(booked(team)) == 2


def test_a_schedule_in_the_personas_file_is_changed_only_there(team):
    ops = team.hire("ops", schedules=[{"name": "dentist", "when": "0 8 * * *", "remind": "Floss"}])
    team.start()
    team.tick()
    assert "ops.md" in ask(team, ops, "book", DENTIST)
    assert booked(team) == [("dentist", "0 8 * * *", "Floss")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("friday", "leave now"), ("dentist-friday", "Go"), ("teeth", "Leave for the dentist")],
)
def test_a_move_under_another_name_never_leaves_two(team, ops, name, text):
    ask(team, ops, "book", DENTIST)
    move = call("schedule", name=name, when="2099-01-06 09:30", remind=text)
    assert "call again with its name" in ask(team, ops, "move", move)
    assert booked(team) == [("dentist", "2099-01-05 14:00", "Leave now")]


@pytest.mark.parametrize("second", [{"remind": "Leave now", "also": True}, {"remind": "Pay rent"}])
def test_a_second_reminder_that_is_meant_is_booked(team, ops, second):
    ask(team, ops, "book", DENTIST)
    ask(team, ops, "another", call("schedule", name="other", when="2099-01-06 09:30", **second))
    assert len(booked(team)) == 2


def test_like_reminders_that_are_asked_for_together_are_both_booked(team, ops):
    again = call("schedule", name="dentist-again", when="2099-01-06 09:30", remind="Leave now")
    ask(team, ops, "book", DENTIST, again)
    assert len(booked(team)) == 2
