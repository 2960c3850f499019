"""After one of a reply's calls has failed, the later ones run only if they just read."""

import pytest

from tests.gate.steps import begin, results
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
