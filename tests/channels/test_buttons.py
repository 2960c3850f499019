"""An old button never acts on other work."""

from dataclasses import replace

import pytest

from bot.channels import buttons
from bot.channels.telegram import intake
from bot.channels.telegram.account import Address
from bot.store.kinds import DelegationState
from bot.store.rows import OWNER, Chain, ChainState, Conversation, Event
from bot.store.schedules import Schedule
from bot.team import limits
from bot.work.board import tasks
from tests.support.botapi import LOST_ANSWER
from tests.support.replies import call
from tests.work.test_unattended import within


def press(command, shown):
    return Event(place=OWNER, persona="ops", sender="1", text=command, extra={"shown": shown})


def book(team, name):
    spec = {"name": name, "when": "2999-01-01 08:00", "remind": name}
    row = Schedule(persona="ops", place=OWNER, spec=spec, zone="UTC", due=3e10)
    return within(team, lambda rt, tx: tx.schedules.add(row))


def test_a_second_press_of_delete_spares_the_schedule_that_took_the_number(team, ops):
    first = book(team, "first")
    ops.say("/schedules")
    listing = ops.expect("first")
    ops.tap("Delete", listing)
    ops.expect("first", 2)
    within(team, lambda rt, tx: tx.session.run("DELETE FROM sqlite_sequence"))  # as a restore does
    assert book(team, "second").id == first.id
    ops.tap("Delete", listing)
    ops.expect("out of date")
    assert within(team, lambda rt, tx: tx.schedules.find(first.id))


def test_a_button_on_a_message_that_the_journal_never_sent_does_nothing(team, ops):
    team.model.on("ops", "Draft", call("write_file", path="x.txt", content="x", why="asked"))
    ops.say("Draft")
    ops.tap("Approve")
    receipt = ops.card("Undo")
    team.settle()
    within(team, lambda rt, tx: tx.session.run("DELETE FROM deliveries"))  # as a restore leaves it
    ops.tap("Undo", receipt)
    ops.expect("out of date")
    assert team.read("workspaces/ops/x.txt") == "x"


def test_the_first_copy_of_a_repeated_message_has_working_buttons(team, ops):
    team.model.on("ops", "Draft", call("write_file", path="x.txt", content="x", why="asked"))
    ops.bot.fail("sendMessage", LOST_ANSWER, containing="Receipt")
    ops.say("Draft")
    ops.tap("Approve")
    ops.expect("Receipt", 2)
    team.settle()
    ops.tap("Undo", ops.containing("Receipt")[0])
    ops.expect("Restored")


def test_a_tap_ahead_of_its_message_s_record_counts_though_a_verdict_goes_first(team, ops):
    team.model.on("ops", "Draft", call("write_file", path="x.txt", content="x", why="asked"))
    ops.say("Draft")
    ops.card("Approve")
    team.settle()

    async def shown_and_posted(rt, tx):
        [card] = await tx.outbox.copies(1)
        undo = [{"label": "Undo", "command": "/undo 1"}]
        receipt = await tx.outbox.say(card.place, "ops", "Receipt", buttons=undo)
        await tx.outbox.say(card.place, "ops", "Approved", card=1, replaces=card.id)
        place = Address.parse(card.place)
        return await intake._being_sent(tx, place, {"message_id": 99}, "/undo 1"), receipt.at

    shown, posted = within(team, shown_and_posted)
    assert shown == posted


@pytest.mark.parametrize("command", ["/stop 1", "/continue 1", "/task 1 cancel", "/task 1 retry"])
def test_a_button_counts_only_for_a_row_that_existed_when_it_was_shown(team, ops, command):
    async def staleness(rt, tx):
        before = tx.now() - 1
        await tx.chains.add(Chain(place=OWNER, persona="ops", task="new"))
        await tasks.post(tx, rt.home, "new")
        return [await buttons.is_stale(tx, press(command, at)) for at in (before, tx.now())]

    assert within(team, staleness) == [True, False]


def test_continue_does_not_lift_a_limit_that_was_met_after_its_first_press(team, ops):
    async def pressed_again(rt, tx):
        refused = ChainState(refused=Conversation(persona="ops", state=DelegationState()))
        chain = Chain(at=1, place=OWNER, persona="ops", task="loop", state=refused)
        await limits.lift(tx, await tx.chains.add(chain))
        lifted = await tx.chains.get(1)
        await tx.chains.set_state(lifted, replace(lifted.state, refused=refused.refused))
        return await buttons.is_stale(tx, press("/continue 1", shown=2))

    assert within(team, pressed_again)
