"""Slow effects run once, in order and outside the write transaction. Undo is the example."""

import threading

import pytest

from bot.snapshots import revert
from tests.gate.steps import begin, edit, put, started, write


@pytest.fixture
def ops(team):
    return started(team, grants={"edits": True})


class SlowDisk:
    """Holds each of Undo's writes, after making it, until it is released."""

    def __init__(self, write_file):
        self.write_file = write_file
        self.written = []
        self.crashed = False
        self.released = threading.Event()

    def write(self, path, data, mode):
        self.write_file(path, data, mode)
        self.written.append(path.name)
        self.released.wait(60)
        if self.crashed:
            raise OSError("the process is gone")


@pytest.fixture
def disk(monkeypatch):
    disk = SlowDisk(revert.write_atomically)
    monkeypatch.setattr(revert, "write_atomically", disk.write)
    yield disk
    disk.released.set()


def test_a_slow_undo_holds_up_nothing_and_a_second_press_does_not_repeat_it(team, ops, disk):
    put(team, "a")
    begin(team, ops, edit("a", "old", "new"))
    receipt = ops.card("Undo")
    ops.tap("Undo", receipt)
    team.wait(lambda: disk.written)
    ops.say(receipt.buttons["Undo"])
    ops.expect("already being undone")
    team.model.on("ops", "still there", "Still here")
    ops.say("still there?")
    ops.expect("Still here")

    disk.released.set()
    ops.expect("Restored: a")
    assert disk.written == ["a"]
    assert not team.run(lambda app: app.rt.journal.read.conversations.unfinished())


def test_undos_run_in_the_order_pressed(team, ops, disk):
    path = put(team, "a", "one")
    begin(team, ops, edit("a", "one", "two"), task="first")
    first = ops.card("Undo")
    begin(team, ops, edit("a", "two", "three"), task="second")
    second = ops.expect("Receipt", 2)
    ops.tap("Undo", second)
    ops.tap("Undo", first)
    ops.say("/grants")
    ops.expect("may always")
    team.wait(lambda: disk.written)
    assert path.read_text() == "two"

    disk.released.set()
    ops.expect("Restored: a", 2)
    assert path.read_text() == "one"


def test_an_undo_cut_short_is_reported_and_only_the_owner_repeats_it(team, ops, disk):
    first, second = put(team, "a"), put(team, "b")
    begin(team, ops, edit("a", "old", "new"), edit("b", "old", "new"))
    receipt = ops.card("Undo")
    ops.tap("Undo", receipt)
    team.wait(lambda: disk.written)

    async def let_the_thread_die_with_the_service(app):
        async with app.rt.journal.write() as tx:
            [operation] = await tx.conversations.unfinished()
        app._engine._running = False
        app._engine._interrupt(operation.id)

    team.run(let_the_thread_die_with_the_service)
    disk.crashed = True
    disk.released.set()
    team.restart()
    assert "Undo: a, b" in ops.expect("outcome is unknown").text
    ops.expect("Press Undo again")
    assert first.read_text() == "old\n"
    assert second.read_text() == "new\n"

    disk.crashed = False
    ops.tap("Undo", receipt)
    ops.expect("Restored: a, b")
    assert second.read_text() == "old\n"


def test_a_failed_write_is_reported_and_leaves_undo_available(team, ops, disk):
    put(team, "a")
    begin(team, ops, edit("a", "old", "new"))
    receipt = ops.card("Undo")
    disk.crashed = True
    disk.released.set()
    ops.tap("Undo", receipt)
    assert "could not finish" in ops.expect("press Undo again").text

    disk.crashed = False
    ops.tap("Undo", receipt)
    ops.expect("Restored: a")


def test_a_hook_for_personas_does_not_refuse_the_owners_undo(team, ops):
    begin(team, ops, write("a"))
    receipt = ops.card("Undo")
    team.write("hooks/pre_tool/freeze.py", "raise SystemExit(2)")
    ops.tap("Undo", receipt)
    ops.expect("Restored: a")
    assert not (team.workspace("ops") / "a").exists()
