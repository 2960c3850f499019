"""Nothing that a backup holds as unfinished goes on by itself."""

import asyncio

import pytest

from bot.cli.backup import backup, restore
from bot.store.journal import open_journal
from bot.store.rows import Event
from bot.work.board import tasks
from tests.support.replies import call

COUNT = "echo ran >> tally"


@pytest.fixture
def move(team, tmp_path, monkeypatch):
    """Backs up the stopped home, and restores it in another folder."""

    def act():
        monkeypatch.setenv("RETINUE_HOME", str(team.home))
        backup(tmp_path / "b.zip", secrets=True)
        team.home = tmp_path / "elsewhere"
        monkeypatch.setenv("RETINUE_HOME", str(team.home))
        restore(tmp_path / "b.zip")

    return act


def change(team, work):
    """Writes to the journal of a stopped home."""

    async def write():
        async with open_journal(team.home) as journal, journal.write() as tx:
            await work(tx)

    asyncio.run(write())


@pytest.mark.parametrize("when", ["0 8 * * *", "2027-03-01 08:00"])
def test_a_scheduled_command_whose_time_has_passed_does_not_run(team, move, when):
    team.configure(timezone="Europe/Berlin", digest={"at": "off"})
    team.set_clock("2027-03-01 07:00")
    ops = team.hire("ops", schedules=[{"name": "pay", "when": when, "command": COUNT}])
    team.start()
    ops.tap("Approve")
    team.settle()
    team.stop()
    move()
    team.set_clock("2027-03-01 09:00")
    team.start()
    assert "pay" in ops.expect("restored from a backup").text
    team.tick()
    assert not team.read("workspaces/ops/tally")


@pytest.mark.parametrize(("button", "tally"), [("Go on", "ran\n"), ("Drop it", "")])
def test_an_approved_call_waits_for_the_owner_again(team, ops, move, button, tally):
    team.model.on("ops", "count", call("shell", command=COUNT, why="asked"), "Counted")
    ops.say("count")
    ops.card()
    team.settle()
    team.stop()

    async def approve(tx):
        [card] = await tx.cards.waiting()
        [asked] = await tx.calls.on_card(card.id)
        await tx.cards.change(card, choice="approve")
        await tx.calls.change(asked, state="approved", verdict="approved")

    change(team, approve)
    move()
    team.start()
    card = ops.expect("may have finished it since")
    team.tick()
    assert not team.read("workspaces/ops/tally")
    ops.tap(button, on=card)
    team.settle(ended=True)
    assert team.read("workspaces/ops/tally") == tally


def test_unread_messages_waiting_tasks_and_mail_are_held_and_named(team, ops, move):
    home = team.service.app.rt.home
    team.stop()
    team.write("mailbox/ops/deploy.md", "Deploy")

    async def leave_work(tx):
        await tx.inbox.receive(Event(place="terminal:ops", persona="ops", sender="", text="Pay Al"))
        await tasks.post(tx, home, "Send the invoices", labels=["ops"])

    change(team, leave_work)
    move()
    team.advance(hours=1)
    team.start()
    notice = ops.expect("restored from a backup").text
    team.tick()
    assert "Pay Al" in notice
    assert "Send the invoices" in notice
    assert "mailbox/ops/blocked/deploy.md" in notice
    assert not team.model.prompts
