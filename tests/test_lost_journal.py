"""A home or a journal that is moved, deleted, replaced or damaged."""

import sqlite3
from contextlib import closing

import pytest

from bot import watchdog
from bot.store import migrate
from tests.support.replies import call


def book(team, ops):
    booking = call("schedule", name="dentist", when="2099-01-05 14:00", remind="Leave")
    team.model.on("ops", "book", booking, "Booked")
    ops.say("book")
    ops.expect("Booked")
    team.tick()


def delete_journal(team):
    for file in team.home.glob("state.db*"):
        file.unlink()


def test_a_renamed_home_stops_all_work_and_is_not_made_anew(team, ops):
    team.tick()
    home = team.service.app.rt.home
    moved = team.home.rename(team.home.with_name("moved"))
    ops.say("hello")
    ops.expect("moved, renamed or unmounted")
    assert "moved" in str(watchdog.troubles(home, team.now())["service"])
    assert not team.home.exists()
    assert not team.model.prompts
    moved.rename(team.home)
    team.model.expect("ops", "hello")


def test_a_journal_deleted_under_the_service_is_back_after_a_restart(team, ops):
    book(team, ops)
    delete_journal(team)
    ops.expect("deleted or replaced")
    assert "journal" in watchdog.troubles(team.service.app.rt.home, team.now())
    team.restart()
    ops.say("/schedules")
    ops.expect("2099")


def test_a_journal_deleted_between_runs_is_reported(team, ops):
    book(team, ops)
    team.stop()
    delete_journal(team)
    with pytest.raises(migrate.StoreError, match="deleted"):
        migrate.check(team.home / "state.db")
    team.start()
    ops.expect("a new one has begun")


def test_an_older_journal_put_back_by_hand_is_reported(team, ops, tmp_path):
    book(team, ops)
    migrate.copy(team.home / "state.db", tmp_path / "old.db")
    ops.say("hello")
    ops.expect("ok")
    team.tick()
    team.stop()
    delete_journal(team)
    (tmp_path / "old.db").rename(team.home / "state.db")
    team.start()
    ops.expect("replaced by an older one")


@pytest.mark.slow
def test_a_journal_that_stops_the_start_is_reported_once(team):
    ops = team.hire("ops")
    team.write("state.db", "rubbish" * 1000)
    assert team.cli("run").returncode == 1
    assert team.cli("run").returncode == 1
    assert ["state.db" in message.text for message in ops.messages] == [True]


def test_damage_that_no_query_meets_is_reported(team, ops, monkeypatch):
    monkeypatch.setattr("bot.schedule.integrity.FIRST_CHECK_SECONDS", 0)
    team.stop()
    with closing(sqlite3.connect(team.home / "state.db")) as db:
        [[page]] = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'deliveries_by_post'"
        )
        [[size]] = db.execute("PRAGMA page_size")
    with (team.home / "state.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    team.start()
    ops.expect("is damaged")
    team.tick()
    assert "journal" in watchdog.troubles(team.service.app.rt.home, team.now())


@pytest.mark.parametrize("link", ["hooks", "hooks/pre_tool", "hooks/pre_tool/freeze"])
def test_hooks_that_cannot_be_seen_raise_a_card(team, ops, link):
    (team.home / link).parent.mkdir(parents=True, exist_ok=True)
    (team.home / link).symlink_to(team.home.parent / "unmounted")
    team.model.on("ops", "look", call("recall", query="x"))
    ops.say("look")
    assert "the hooks cannot be read" in ops.card().text
