"""After one of a reply's calls has failed, the later ones run only if they just read."""

import pytest

from tests.gate.steps import begin, put, results, shell, started, write
from tests.support.replies import tool


def reply(*commands, **first):
    head, *rest = commands
    uses = [tool("shell", command=command, why="asked") for command in rest]
    return [tool("shell", command=head, why="asked", **first), *uses]


@pytest.mark.parametrize(
    ("copy", "keys"),
    [("cp ledger missing/ledger", {}), ("sleep 30; cp ledger kept", {"background": True})],
)
def test_a_copy_that_has_not_succeeded_is_not_followed_by_the_delete(team, ops, copy, keys):
    team.write("workspaces/ops/ledger", "the only copy")
    begin(team, ops, reply(copy, "rm ledger", "cat ledger", **keys))
    ops.tap("Approve")
    _, delete, read = results(team, ops)
    assert delete.startswith("Not run") and copy in delete
    assert read == "the only copy"


def test_a_failed_check_raises_no_card_for_the_delete(team, ops):
    team.write("workspaces/ops/ledger", "the only copy")
    begin(team, ops, reply("ls archive/ledger", "rm ledger"))
    assert results(team, ops)[1].startswith("Not run")
    assert team.read("workspaces/ops/ledger") == "the only copy"


def test_a_denied_copy_is_not_followed_by_a_granted_overwrite(team):
    ops = started(team, grants={"edits": True})
    ledger = put(team, "ledger", "the only copy")
    begin(team, ops, [shell("cp ledger kept"), write("ledger", "")])
    ops.tap("Deny")
    assert results(team, ops)[1].startswith("Not run")
    assert ledger.read_text() == "the only copy"


@pytest.mark.slow
def test_a_copy_that_a_crash_cut_short_is_not_followed_by_the_delete(team):
    ops = team.hire("ops")
    ledger = put(team, "ledger", "the only copy")
    team.spawn()
    begin(team, ops, reply("echo begun > kept; sleep 60; cp ledger kept", "rm ledger"))
    ops.tap("Approve")
    team.wait(lambda: team.read("workspaces/ops/kept"), "the copy's start")
    team.kill()
    team.start()
    copy, delete = results(team, ops)
    assert copy.startswith("Interrupted") and delete.startswith("Not run")
    assert ledger.read_text() == "the only copy"
