"""Receipts and Undo."""

import pytest

from tests.gate.steps import begin, edit, put, read, results, shell, started, write


@pytest.fixture
def ops(team):
    return started(team, grants={"edits": True, "commands": ["touch", "mkdir"]})


def test_a_receipt_lists_files_commands_and_cost_but_no_reading(team, ops):
    begin(team, ops, [write("a"), shell("touch b"), shell("mkdir b"), shell("ls")])
    *lines, cost = ops.expect("Receipt").text.splitlines()
    assert lines == ["Receipt: ops", "✎ a", "✎ b", "$ touch b → exit 0", "$ mkdir b → exit 1"]
    assert cost.startswith("Cost: $0.0")


def test_a_turn_that_only_reads_has_no_receipt(team, ops):
    begin(team, ops, [shell("ls"), read("absent")])
    results(team, ops)
    ops.say("/grants")
    assert ops.expect("may always") and not ops.containing("Receipt")


def test_a_long_receipt_attaches_its_list_and_shows_warnings_first(team, ops):
    begin(team, ops, [write(f"f{n}") for n in range(10)], shell("touch Jenkinsfile"))
    lines = ops.expect("Receipt").text.splitlines()
    assert lines[1] == "✎ Jenkinsfile ⚠ runs later, outside any sandbox"
    assert "(all 11 are in the attached list)" in lines


def test_undo_restores_every_byte_once_and_tells_the_model(team, ops):
    path = put(team, "a", before := "\ufeffone\r\nkey = sk-ant-dummy-key-for-tests-0000")
    begin(team, ops, edit("a", "one", "two"), edit("a", "two", "three"), write("b"))
    receipt = ops.card("Undo")
    team.restart()
    ops.tap("Undo", receipt)
    ops.expect("Restored: a, b")
    assert path.read_bytes() == before.encode() and not path.with_name("b").exists()
    assert ops.expect("↩ Undone") is receipt and not receipt.buttons
    ops.tap("Undo", receipt)
    ops.expect("nothing left to undo")
    ops.say("and now?")
    team.model.expect("ops", "undid your changes")


def test_undo_leaves_and_names_a_file_that_changed_since(team, ops):
    begin(team, ops, [write("a"), write("b")])
    ops.card("Undo")
    changed = put(team, "b", "the owner's")
    ops.tap("Undo")
    assert "changed since: b." in ops.expect("Restored: a.").text
    assert changed.read_text() == "the owner's" and not changed.with_name("a").exists()
    receipt = ops.expect("Partly undone")
    changed.write_text("new\n")
    ops.tap("Undo the rest", receipt)
    assert ops.expect("↩ Undone") is receipt and "Partly" not in receipt.text
    assert not receipt.buttons and not changed.exists()


def test_a_whitelisted_writer_that_is_stopped_is_on_the_receipt(team):
    rule = "{command: sh job.sh, writes: true, pass: sh job.sh, ask: sh}"
    team.write("whitelist.yaml", f"commands: [{rule}]")
    ops = started(team)
    script = put(team, "job.sh", "touch begun; sleep 60")
    begin(team, ops, shell("sh job.sh"))
    team.wait(script.with_name("begun").exists)
    ops.say("/stop")
    assert "$ sh job.sh → did not finish" in ops.expect("Receipt").text


def approve(team, ops, *replies):
    begin(team, ops, *replies)
    ops.tap("Approve")


def test_undo_takes_back_a_command_and_a_write_to_the_same_file(team, ops):
    path, gone = put(team, "a", "one\n"), put(team, "gone", "keep me\n")
    line = "sed -i s/two/three/ a; rm gone; echo x > new"
    approve(team, ops, edit("a", "one", "two"), shell(line))
    assert "✎ a\n✕ gone\n✎ new\n" in ops.card("Undo").text
    ops.tap("Undo")
    ops.expect("Restored: a, gone, new")
    assert (path.read_text(), gone.read_text()) == ("one\n", "keep me\n")
    assert not path.with_name("new").exists()


def test_a_script_that_was_edited_and_then_deleted_comes_back_executable(team, ops):
    path = put(team, "a", "one\n")
    path.chmod(0o750)
    approve(team, ops, edit("a", "one", "two"), shell("true && find . -name a -delete"))
    ops.tap("Undo")
    ops.expect("Restored: a")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("one\n", 0o750)


def test_undo_merges_the_owners_later_edit_of_a_written_file(team, ops):
    path = put(team, "a", "one\n\n\nlast\n")
    begin(team, ops, edit("a", "one", "two"))
    ops.card("Undo")
    path.write_text("two\n\n\nthe owner's\n")
    ops.tap("Undo")
    ops.expect("keeping the other edits: a")
    assert path.read_text() == "one\n\n\nthe owner's\n"


def test_a_command_that_is_stopped_has_its_files_named_and_undone(team, ops):
    made = team.workspace("ops") / "made"
    approve(team, ops, shell("echo x > made; sleep 60"))
    team.wait(lambda: made.exists() and made.read_text())
    ops.say("/stop")
    assert "✎ made" in ops.card("Undo").text
    ops.tap("Undo")
    ops.expect("Restored: made")
    assert not made.exists()


def test_undo_waits_for_other_work_in_the_workspace(team, ops):
    begin(team, ops, write("a"), task="first")
    receipt = ops.card("Undo")
    begin(team, ops, shell("echo > begun; until [ -e go ]; do sleep 0.05; done"), task="second")
    ops.tap("Approve")
    team.wait((team.workspace("ops") / "begun").exists)
    ops.tap("Undo", receipt)
    ops.expect("second")
    assert (team.workspace("ops") / "a").exists()
    put(team, "go")
    ops.expect("Restored: a")


def test_a_failure_behind_a_pipe_is_on_the_receipt(team, ops):
    approve(team, ops, shell("sh -c 'exit 3' | tail -1"))
    assert "exit 3\n" in ops.expect("Receipt").text
