"""The reads of one reply share their commits, and each is still judged alone."""

from tests.gate.steps import begin, put, read, results, started, write


def test_each_read_passes_the_owners_hooks_and_gets_its_own_result(team):
    script = "#!/bin/sh\nif tee -a seen | grep -q c.txt; then echo no >&2; exit 2; fi\n"
    team.write("hooks/pre_tool/check", script, 0o755)
    team.write("hooks/post_tool/count", "#!/bin/sh\necho ran >> ended\n", 0o755)
    ops = started(team)
    for name in "acd":
        put(team, f"{name}.txt", f"text of {name}")
    begin(team, ops, [read(f"{name}.txt") for name in "abcd"])
    first, missing, denied, last = results(team, ops)
    assert "text of a" in first
    assert "does not exist" in missing
    assert "denied" in denied
    assert "text of d" in last
    assert all(f"{name}.txt" in team.read("seen") for name in "abcd")
    assert team.read("ended") == "ran\n" * 3


def test_a_read_that_needs_a_card_waits_for_it(team):
    ops = started(team)
    put(team, "a.txt")
    put(team, ".env", "PASSWORD=hunter2")
    begin(team, ops, [read("a.txt"), read(".env"), read("a.txt")])
    ops.tap("Deny", ops.card())
    assert "hunter2" not in "".join(results(team, ops))


def test_a_read_after_a_write_sees_it(team):
    ops = started(team, grants={"edits": True})
    put(team, "a.txt", "old\n")
    begin(team, ops, [read("a.txt"), write("a.txt", "new\n"), read("a.txt")])
    before, _, after = results(team, ops)
    assert "old" in before
    assert "new" in after
