"""Receipts and Undo."""

import pytest

from tests.gate.steps import begin, edit, put, read, results, shell, started, write


@pytest.fixture
def ops(team):
    return started(team, grants={"edits": True, "commands": ["touch", "mkdir"]})


def test_a_receipt_lists_files_commands_and_cost_but_no_reading(team, ops):
    begin(team, ops, [write("a"), shell("touch b"), shell("mkdir b"), shell("ls")])
    *lines, cost = ops.expect("Receipt").text.splitlines()
    assert lines == ["Receipt: ops", "✎ a", "$ touch b → exit 0", "$ mkdir b → exit 1"]
    assert cost.startswith("Cost: $0.0")


def test_a_turn_that_only_reads_has_no_receipt(team, ops):
    begin(team, ops, [shell("ls"), read("absent")])
    results(team, ops)
    ops.say("/grants")
    assert ops.expect("may always") and not ops.containing("Receipt")


def test_a_long_receipt_counts_what_it_leaves_out(team, ops):
    begin(team, ops, [write(f"f{n}") for n in range(11)])
    assert "(3 earlier; see /log)" in ops.expect("Receipt").text


def test_undo_restores_every_byte_once_and_tells_the_model(team, ops):
    path = put(team, "a", before := "\ufeffone\r\nkey = sk-ant-dummy-key-for-tests-0000")
    begin(team, ops, edit("a", "one", "two"), edit("a", "two", "three"), write("b"))
    receipt = ops.card("Undo")
    team.restart()
    ops.tap("Undo", receipt)
    assert "shell commands did is not covered" in ops.expect("Restored: a, b").text
    assert path.read_bytes() == before.encode() and not path.with_name("b").exists()
    ops.tap("Undo", receipt)
    ops.expect("nothing left to undo")
    ops.say("and now?")
    team.model.expect("ops", "undid your changes")


def test_undo_touches_nothing_if_one_file_changed_since(team, ops):
    begin(team, ops, [write("a"), write("b")])
    ops.card("Undo")
    changed = put(team, "b", "the owner's")
    ops.tap("Undo")
    assert str(changed) in ops.expect("Nothing was undone").text
    assert changed.read_text() == "the owner's" and changed.with_name("a").exists()


def test_a_whitelisted_writer_that_is_stopped_is_on_the_receipt(team):
    rule = "{command: sh job.sh, writes: true, pass: sh job.sh, ask: sh}"
    team.write("whitelist.yaml", f"commands: [{rule}]")
    ops = started(team)
    script = put(team, "job.sh", "touch begun; sleep 60")
    begin(team, ops, shell("sh job.sh"))
    team.wait(script.with_name("begun").exists)
    ops.say("/stop")
    assert "$ sh job.sh → did not finish" in ops.expect("Receipt").text
